import { MessageChannel, type MessagePort } from "node:worker_threads";
import { required } from "../../common/assert.js";
import { startTimer } from "../../common/timer.js";
import type { MemoryPool } from "../../data/memory.js";
import { isStreamGraph } from "../../planner/job-graph.js";
import { deleteQuietly } from "../exchange/result-directory.js";
import type { SlotId } from "../scheduler/events.js";
import { collectGarbage } from "../../common/collect-garbage.js";
import type { JobDescriptor, ResultAnswer, ResultRead, TaskDescriptor } from "../tasks/protocol.js";
import { describeError } from "../tasks/task-error.js";
import { noteBatchJob, noteStreams, noteThreadStart } from "./compiler-pace.js";
import type { SpreadRegion, TaskManagerReport, TaskManagerRequest } from "./protocol.js";
import { SlotWorker, type SlotWorkerOwner } from "./slot-worker.js";

const IDLE_THREAD_MS = 10_000;

/** The end, in the main thread, of a link from one of this task manager's slots to another's. */
export interface RemoteLink {
  readonly from: SlotId;
  readonly to: SlotId;
  readonly port: MessagePort;
}

/** The way to the other task managers. */
export interface Network {
  carry(job: number, region: number, links: readonly RemoteLink[]): void;
  read(request: ResultRead): Promise<ResultAnswer>;
}

export interface TaskManagerOptions {
  /** Another file for the slots' threads to run. */
  readonly entry?: string;
  readonly network?: Network;
  readonly memory: MemoryPool;
  /** The threads of slots below this number stay, with their compiled code. Others end when no job has run a while. */
  readonly warmSlots: number;
}

interface SlotShare {
  readonly tasks: TaskDescriptor[];
  readonly links: Map<SlotId, MessagePort>;
}

/** Runs tasks in slots. A slot's thread starts when it is first needed, and again after it has died. */
export class TaskManager {
  private readonly jobs = new Map<number, JobDescriptor>();
  private readonly workerOfSlot = new Map<SlotId, SlotWorker>();
  /** By thread number, including those that are still shutting down. */
  private readonly workers = new Map<number, SlotWorker>();
  private readonly owner: SlotWorkerOwner;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: TaskManagerOptions,
    report: (report: TaskManagerReport) => void,
  ) {
    this.owner = { ...options, report, forget: (worker) => this.forget(worker) };
  }

  handle(request: TaskManagerRequest): void {
    switch (request.kind) {
      case "open-job":
        this.jobs.set(request.descriptor.job, request.descriptor);
        if (!isStreamGraph(request.descriptor.graph)) noteBatchJob();
        return clearTimeout(this.idleTimer);
      case "close-job":
        return this.closeJob(request.job);
      case "warm-up":
        return this.warmUp(required(this.jobs, request.job), request.slot);
      case "deploy":
        return this.deploy(required(this.jobs, request.job), request.tasks, request.spread);
      case "delete-result":
        return void deleteQuietly(request.file.path);
      case "input-complete":
      case "stream-command":
        return this.workerOfSlot.get(request.slot)?.send(request);
      case "cancel":
        return this.workerOfSlot.get(request.slot)?.cancel(request.graceMs);
      case "inject-fault":
        return this.start(request.slot).injectFault(request.attempt);
      case "kill-slot":
        return this.workerOfSlot.get(request.slot)?.terminate("was killed by the chaos options", true);
    }
  }

  runs(slot: SlotId): boolean {
    return this.workerOfSlot.get(slot)?.isIdle === false;
  }

  start(slot: SlotId): SlotWorker {
    let worker = this.workerOfSlot.get(slot);
    if (worker === undefined) {
      const threadNumber = this.options.memory.numberThread();
      noteThreadStart();
      worker = new SlotWorker(threadNumber, this.owner);
      this.workers.set(threadNumber, worker);
      this.workerOfSlot.set(slot, worker);
    }
    return worker;
  }

  /** Frees the shared buffers of closed jobs, which takes a collection in every thread that has seen them. */
  collectGarbage(): void {
    for (const worker of this.workerOfSlot.values()) worker.send({ kind: "collect-garbage" });
    collectGarbage();
  }

  async close(): Promise<void> {
    clearTimeout(this.idleTimer);
    this.retireFrom(0);
    await Promise.all([...this.workers.values()].map((worker) => worker.exited));
  }

  private warmUp(descriptor: JobDescriptor, slot: SlotId): void {
    try {
      this.start(slot).warmUp(descriptor, slot);
    } catch {
      // The deployment meets the same problem, and reports it.
      this.owner.report({ job: descriptor.job, report: { kind: "warm", slot } });
    }
  }

  /** Each pair of the region's slots gets a link of its own, so only rows for other processes pass through this thread. */
  private deploy(descriptor: JobDescriptor, tasks: readonly TaskDescriptor[], spread?: SpreadRegion): void {
    if (isStreamGraph(descriptor.graph)) noteStreams(true);
    const shares = new Map<SlotId, SlotShare>();
    for (const task of tasks) {
      if (!shares.has(task.slot)) {
        const links = new Map<SlotId, MessagePort>();
        for (const [otherSlot, other] of shares) {
          const { port1, port2 } = new MessageChannel();
          links.set(otherSlot, port1);
          other.links.set(task.slot, port2);
        }
        shares.set(task.slot, { tasks: [], links });
      }
      required(shares, task.slot).tasks.push(task);
    }
    const placement = spread?.placement ?? tasks.map(({ vertex, subtask, slot }) => ({ vertex, subtask, slot }));
    const { job } = descriptor;
    if (spread !== undefined) this.linkToOthers(job, spread, shares);
    for (const [slot, share] of shares) {
      try {
        this.start(slot).deploy(descriptor, { job, placement, ...share });
      } catch (error) {
        // The system has no thread to give.
        const end = { kind: "failed", error: describeError(error) } as const;
        for (const { attempt } of share.tasks) {
          setImmediate(() => this.owner.report({ job, report: { kind: "ended", attempt, end } }));
        }
      }
    }
  }

  private linkToOthers(job: number, { id, placement }: SpreadRegion, shares: ReadonlyMap<SlotId, SlotShare>): void {
    const remote: RemoteLink[] = [];
    for (const { slot: to } of placement) {
      for (const [from, { links }] of shares) {
        if (shares.has(to) || links.has(to)) continue;
        const { port1, port2 } = new MessageChannel();
        links.set(to, port1);
        remote.push({ from, to, port: port2 });
      }
    }
    this.options.network!.carry(job, id, remote);
  }

  private closeJob(job: number): void {
    // A stream may end before it is opened.
    if (!this.jobs.delete(job)) return;
    for (const worker of this.workerOfSlot.values()) worker.closeJob(job);
    if (![...this.jobs.values()].some(({ graph }) => isStreamGraph(graph))) noteStreams(false);
    const { warmSlots } = this.options;
    if (this.jobs.size > 0 || this.workerOfSlot.size <= warmSlots) return;
    this.idleTimer = startTimer(IDLE_THREAD_MS, () => this.retireFrom(warmSlots)).unref();
  }

  private retireFrom(firstSlot: SlotId): void {
    for (const [slot, worker] of this.workerOfSlot) {
      if (slot < firstSlot) continue;
      this.workerOfSlot.delete(slot);
      worker.terminate("was shut down");
    }
  }

  private forget(dead: SlotWorker): void {
    this.workers.delete(dead.threadNumber);
    for (const [slot, worker] of this.workerOfSlot) if (worker === dead) this.workerOfSlot.delete(slot);
  }
}
