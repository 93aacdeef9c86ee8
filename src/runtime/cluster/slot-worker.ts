import type { Worker } from "node:worker_threads";
import { messageOf } from "../../common/errors.js";
import { startTimer } from "../../common/timer.js";
import type { MemoryPool } from "../../data/memory.js";
import type { AttemptId, SlotId } from "../scheduler/events.js";
import {
  type Deployment,
  type JobDescriptor,
  NO_ATTEMPT,
  SIGNAL,
  type ResultRead,
  type SlotReport,
  type SlotRequest,
  type SlotThreadData,
  type TaskError,
  type TaskReport,
} from "../tasks/protocol.js";
import { describeError, FULL_HEAP } from "../tasks/task-error.js";
import type { TaskManagerReport } from "./protocol.js";
import { takeSlotThread } from "./slot-threads.js";
import type { Network } from "./task-manager.js";

export interface SlotWorkerOwner {
  readonly entry?: string;
  readonly memory: MemoryPool;
  readonly network?: Network;
  report(report: TaskManagerReport): void;
  /** Called before the tasks that died with the thread are reported. */
  forget(worker: SlotWorker): void;
}

/** A slot's thread, as its task manager sees it. It keeps the process alive only while it has tasks. */
export class SlotWorker {
  readonly exited: Promise<void>;
  private readonly thread: Worker;
  private readonly signals = new Int32Array(new SharedArrayBuffer(8));
  private readonly openJobs = new Set<number>();
  private readonly attempts = new Set<AttemptId>();
  /** The slot that is being warmed up, by job. */
  private readonly warming = new Map<number, SlotId>();
  private job = 0;
  private isReady = false;
  private graceTimer: NodeJS.Timeout | undefined;
  /** Why the thread is going down. Nothing that it says after that counts. */
  private death: TaskError | null = null;

  constructor(
    readonly threadNumber: number,
    private readonly owner: SlotWorkerOwner,
  ) {
    this.clearSignals();
    const data: SlotThreadData = { memoryCounters: owner.memory.counters, threadNumber, signals: this.signals };
    this.thread = takeSlotThread(owner.entry);
    this.thread.postMessage(data);
    this.thread.on("message", (report: SlotReport) => this.receive(report));
    this.thread.on("messageerror", (error) => this.terminate(`sent an unreadable message (${error.message})`));
    this.thread.on("error", (error) => (this.death ??= causeOfDeath(error)));
    this.exited = new Promise((resolve) => this.thread.once("exit", (code) => resolve(this.bury(code))));
    this.thread.unref();
  }

  get isIdle(): boolean {
    return this.attempts.size === 0;
  }

  deploy(descriptor: JobDescriptor, deployment: Deployment): void {
    this.job = descriptor.job;
    for (const task of deployment.tasks) this.attempts.add(task.attempt);
    this.thread.ref();
    try {
      this.openJob(descriptor);
      this.thread.postMessage({ kind: "deploy", deployment } satisfies SlotRequest, [...deployment.links.values()]);
      if (this.isReady) this.reportRunning();
    } catch (error) {
      this.death ??= describeError(error);
      void this.thread.terminate();
    }
  }

  warmUp(descriptor: JobDescriptor, slot: SlotId): void {
    this.openJob(descriptor);
    this.warming.set(descriptor.job, slot);
    this.send({ kind: "warm-up", job: descriptor.job, slot });
  }

  closeJob(job: number): void {
    if (this.openJobs.delete(job)) this.send({ kind: "close-job", job });
  }

  send(request: SlotRequest): void {
    this.thread.postMessage(request);
  }

  cancel(graceMs: number): void {
    if (this.isIdle) return;
    Atomics.store(this.signals, SIGNAL.cancelled, 1);
    this.send({ kind: "wake" });
    if (graceMs > 0) this.graceTimer ??= startTimer(graceMs, () => this.terminate("did not stop when cancelled"));
  }

  injectFault(attempt: AttemptId): void {
    Atomics.store(this.signals, SIGNAL.faultyAttempt, attempt);
  }

  /** `reason` completes "The slot's thread …". */
  terminate(reason: string, injected = false): void {
    this.death ??= slotError(reason, injected);
    this.thread.ref();
    void this.thread.terminate();
  }

  private openJob(descriptor: JobDescriptor): void {
    if (!this.openJobs.has(descriptor.job)) this.send({ kind: "open-job", descriptor });
    this.openJobs.add(descriptor.job);
  }

  private reportWarm(job: number, slot: SlotId): void {
    this.warming.delete(job);
    this.owner.report({ job, report: { kind: "warm", slot } });
  }

  private receive(report: SlotReport): void {
    if (this.death !== null) return;
    if (report.kind === "read-result") return void this.readFor(report.id, report.read);
    if (report.kind === "warm") return this.reportWarm(report.job, report.slot);
    if (report.kind === "ended" && report.end.kind === "failed" && report.end.error.kind === "heap") {
      // A user's module may hold on to what filled the heap, which would fail the slot's next job too.
      this.death = report.end.error;
      return this.terminate("ran out of heap");
    }
    if (report.kind !== "ready") return this.forward(report);
    this.isReady = true;
    this.reportRunning();
  }

  private async readFor(id: number, read: ResultRead): Promise<void> {
    this.send({ kind: "result-read", id, answer: await this.owner.network!.read(read) });
  }

  private reportRunning(): void {
    for (const attempt of this.attempts) this.owner.report({ job: this.job, report: { kind: "running", attempt } });
  }

  private forward(report: TaskReport): void {
    if (report.kind === "ended" && this.attempts.delete(report.attempt) && this.isIdle) {
      clearTimeout(this.graceTimer);
      this.graceTimer = undefined;
      this.clearSignals();
      this.thread.unref();
    }
    this.owner.report({ job: this.job, report });
  }

  private bury(exitCode: number): void {
    const error = this.death ?? slotError(`exited with code ${exitCode}`, false);
    this.owner.memory.reclaim(this.threadNumber);
    this.owner.forget(this);
    for (const [job, slot] of this.warming) this.reportWarm(job, slot);
    for (const attempt of [...this.attempts]) this.forward({ kind: "ended", attempt, end: { kind: "failed", error } });
  }

  private clearSignals(): void {
    Atomics.store(this.signals, SIGNAL.cancelled, 0);
    Atomics.store(this.signals, SIGNAL.faultyAttempt, NO_ATTEMPT);
  }
}

function causeOfDeath(error: NodeJS.ErrnoException): TaskError {
  if (error.code === "ERR_WORKER_OUT_OF_MEMORY") return FULL_HEAP;
  return slotError(`died (${messageOf(error)})`, false, error.stack);
}

function slotError(reason: string, injected: boolean, stack?: string): TaskError {
  return { kind: "slot", message: `The slot's thread ${reason}.`, injected, stack };
}
