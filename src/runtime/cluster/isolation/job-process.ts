import type { Socket } from "node:net";
import { MessageChannel } from "node:worker_threads";
import { required } from "../../../common/assert.js";
import { type ProcessEnd, SideProcess } from "../../../common/side-process.js";
import { startTimer } from "../../../common/timer.js";
import type { AttemptId, SlotId } from "../../scheduler/events.js";
import type { JobDescriptor, TaskError } from "../../tasks/protocol.js";
import { FULL_HEAP } from "../../tasks/task-error.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import type { TaskManagerOptions } from "../task-manager.js";
import { Connection } from "../transport/connection.js";
import { openingInItems } from "../transport/handles.js";
import { inSharedMemory } from "../transport/wire.js";
import { MemoryMirror } from "./memory-mirror.js";
import {
  type FromJobProcess,
  type JobProcessSetup,
  MAX_MESSAGE_BYTES,
  NO_PULSE,
  PIPE_FD,
  PIPE_LIMITS,
  type ToJobProcess,
} from "./messages.js";
import { PortRelay } from "./port-relay.js";

/** How much longer than its threads a process has to stop. One that is held in a system call cannot be terminated. */
const STOPPING_MS = 2000;

export interface JobProcessOwner {
  report(report: TaskManagerReport): void;
  /** Called before the tasks that died with the process are reported. */
  forget(process: JobProcess): void;
}

/** A process that runs one job's tasks at a time, as its task manager sees it. */
export class JobProcess {
  readonly exited: Promise<void>;
  /** The one that is open. Only then does the process keep this one alive. */
  job: number | undefined;
  private readonly child: SideProcess;
  private readonly connection: Connection<ToJobProcess>;
  private readonly mirror: MemoryMirror;
  private readonly relay = new PortRelay((message) => this.connection.send(message));
  private readonly slotOfAttempt = new Map<AttemptId, SlotId>();
  private readonly attemptsInSlot = new Map<SlotId, number>();
  private readonly warming = new Set<SlotId>();
  /** By the slot that has been cancelled. */
  private readonly killTimers = new Map<SlotId, NodeJS.Timeout>();

  constructor(
    private readonly options: TaskManagerOptions,
    private readonly owner: JobProcessOwner,
  ) {
    // JSON has no Infinity.
    const setup: JobProcessSetup = { entry: options.entry, warmSlots: Math.min(options.warmSlots, Number.MAX_VALUE) };
    this.child = new SideProcess("job-process", [JSON.stringify(setup)], "pipe");
    this.mirror = new MemoryMirror(options.memory);
    const listener = {
      message: (message: unknown) => this.receive(message as FromJobProcess),
      closed: () => this.child.kill(),
    };
    const pipe = this.child.process.stdio[PIPE_FD] as Socket;
    this.connection = new Connection(pipe, NO_PULSE, listener, PIPE_LIMITS);
    this.exited = this.child.ended.then((end) => this.bury(end));
  }

  runs(slot: SlotId): boolean {
    return this.attemptsInSlot.has(slot);
  }

  open(descriptor: JobDescriptor): void {
    this.job = descriptor.job;
    this.child.keepAlive(true);
    this.relay.joinBroadcastsOf(descriptor);
    this.connection.send({ kind: "directory", path: process.cwd() });
    this.connection.send({ kind: "holdings", holdings: this.mirror.here });
    for (const message of openingInItems(descriptor)) this.connection.send(message);
  }

  handle(request: TaskManagerRequest): void {
    this.connection.send({ kind: "request", request });
    if (request.kind === "warm-up") this.warming.add(request.slot);
    if (request.kind === "deploy") for (const { attempt, slot } of request.tasks) this.noteStart(attempt, slot);
    if (request.kind === "cancel") this.expectStop(request.slot, request.graceMs);
    if (request.kind === "close-job") this.vacate();
  }

  /** Its tasks are not asked to stop, but what they have printed is written. */
  close(): void {
    this.child.keepAlive(true);
    this.connection.send({ kind: "close" });
    startTimer(STOPPING_MS, () => this.child.kill()).unref();
  }

  private vacate(): void {
    this.job = undefined;
    this.warming.clear();
    this.child.keepAlive(false);
    this.relay.closeAll();
    this.mirror.clear();
  }

  private expectStop(slot: SlotId, graceMs: number): void {
    if (graceMs === 0 || !this.runs(slot) || this.killTimers.has(slot)) return;
    const killIfRunning = (): void => {
      if (this.killTimers.get(slot) === timer) this.child.kill();
    };
    // If this thread was held up, the report that the tasks have stopped is waiting in the pipe, and is read first.
    const timer = startTimer(graceMs + STOPPING_MS, () => setImmediate(killIfRunning)).unref();
    this.killTimers.set(slot, timer);
  }

  private receive(message: FromJobProcess): void {
    switch (message.kind) {
      case "report":
        return this.forward(message.job, message.sharesPrepared ? sharingPrepared(message.report) : message.report);
      case "port-message":
      case "port-closed":
        return this.relay.receive(message);
      case "carry":
        return this.carry(message);
      case "read-result":
        return void this.options
          .network!.read(message.read)
          .then((answer) => this.connection.send({ kind: "result-read", id: message.id, answer }));
      case "holdings":
        if (this.job === undefined) return;
        this.mirror.show(message.holdings);
        return this.connection.send({ kind: "holdings", holdings: this.mirror.here });
      case "write": {
        const { output, bytes } = message;
        return void process[output].write(bytes, () =>
          this.connection.send({ kind: "written", output, bytes: bytes.length }),
        );
      }
    }
  }

  private carry({ job, region, links }: FromJobProcess & { kind: "carry" }): void {
    const remoteLinks = links.map(({ from, to, port: name }) => {
      const { port1, port2 } = new MessageChannel();
      this.relay.join(name, port1);
      return { from, to, port: port2 };
    });
    this.options.network!.carry(job, region, remoteLinks);
  }

  private forward(job: number, report: TaskManagerReport["report"]): void {
    if (report.kind === "warm") this.warming.delete(report.slot);
    if (report.kind === "ended") this.noteEnd(report.attempt);
    this.owner.report({ job, report });
  }

  private noteStart(attempt: AttemptId, slot: SlotId): void {
    this.slotOfAttempt.set(attempt, slot);
    this.attemptsInSlot.set(slot, (this.attemptsInSlot.get(slot) ?? 0) + 1);
  }

  private noteEnd(attempt: AttemptId): void {
    const slot = required(this.slotOfAttempt, attempt);
    this.slotOfAttempt.delete(attempt);
    const left = required(this.attemptsInSlot, slot) - 1;
    if (left > 0) return void this.attemptsInSlot.set(slot, left);
    this.attemptsInSlot.delete(slot);
    clearTimeout(this.killTimers.get(slot));
    this.killTimers.delete(slot);
  }

  private bury({ isOutOfMemory, how }: ProcessEnd): void {
    const error: TaskError = isOutOfMemory
      ? FULL_HEAP
      : { kind: "slot", message: `The process of the job's JavaScript functions ${how}.`, injected: false };
    this.relay.closeAll();
    this.mirror.close();
    this.owner.forget(this);
    const { job } = this;
    if (job === undefined) return;
    for (const slot of [...this.warming]) this.forward(job, { kind: "warm", slot });
    for (const attempt of [...this.slotOfAttempt.keys()]) {
      this.forward(job, { kind: "ended", attempt, end: { kind: "failed", error } });
    }
  }
}

function sharingPrepared(report: TaskManagerReport["report"]): TaskManagerReport["report"] {
  if (report.kind !== "ended" || report.end.kind !== "finished") return report;
  const { output } = report.end;
  const prepared = inSharedMemory(output.prepared, MAX_MESSAGE_BYTES).copy;
  return { ...report, end: { kind: "finished", output: { ...output, prepared } } };
}
