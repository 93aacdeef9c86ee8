import { createReadStream } from "node:fs";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { required } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import { type Lease, processMemory } from "../../../data/memory.js";
import { memoryBudgetOf } from "../../../options/memory-options.js";
import type { Settings } from "../../../options/option.js";
import { deleteQuietly, ResultDirectory } from "../../exchange/result-directory.js";
import type { JobDescriptor, TaskReport } from "../../tasks/protocol.js";
import { describeError } from "../../tasks/task-error.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import { TaskManager } from "../task-manager.js";
import { Connection, type Pulse } from "./connection.js";
import type { FromJobManager, FromTaskManager, Registration } from "./messages.js";
import { PeerNetwork } from "./peer-network.js";
import type { Security } from "./security.js";
import { inSharedMemory } from "./wire.js";

const ROWS_PART_BYTES = 2 ** 20;
/** How much of ended jobs' tables may wait for the garbage collector. */
const MAX_DROPPED_BYTES = 64 * 2 ** 20;

export interface Parting {
  readonly reason: string;
  readonly wasRegistered: boolean;
  /** The job manager wants the process to exit. */
  readonly isReleased: boolean;
}

export interface RegistrationOptions {
  readonly self: Registration;
  readonly pulse: Pulse;
  readonly security: Security;
  /** The process's own, which say where its files go. */
  readonly settings: Settings;
  readonly onRegistered: () => void;
}

interface OpenJob {
  readonly handles: JobDescriptor["handles"];
  /** For the copies of its in-memory tables. */
  readonly memory: Lease;
  readonly directory: ResultDirectory;
}

/** A task manager for as long as one connection to the job manager lasts. No task, thread or file outlives that. */
export class RegisteredTaskManager {
  readonly network: PeerNetwork;
  /** Settles when nothing of it is left. */
  readonly parted: Promise<Parting>;
  private readonly connection: Connection<FromTaskManager>;
  private readonly taskManager: TaskManager;
  private readonly jobs = new Map<number, OpenJob>();
  private droppedBytes = 0;
  private isRegistered = false;
  private isReleased = false;
  private isLeaving = false;

  constructor(
    socket: Socket,
    private readonly options: RegistrationOptions,
  ) {
    const { self, pulse, security } = options;
    const network = (this.network = new PeerNetwork(self.registration, pulse, security, (path) => this.isResult(path)));
    const memory = processMemory();
    this.taskManager = new TaskManager({ memory, network, warmSlots: Infinity }, (report) => this.report(report));
    let closed!: (reason: string) => void;
    this.parted = new Promise<string>((resolve) => (closed = resolve)).then((reason) => this.cleanUp(reason));
    const message = (value: unknown): void => this.receive(value as FromJobManager);
    this.connection = new Connection(socket, pulse, { message, closed });
    this.connection.send(self);
  }

  /** The job manager is told last, so that no task still runs here when it starts again elsewhere. */
  async leave(): Promise<void> {
    this.isLeaving = true;
    await this.taskManager.close();
    this.connection.send({ kind: "leaving" });
    this.connection.end();
  }

  private receive(message: FromJobManager): void {
    if (this.isLeaving) return;
    switch (message.kind) {
      case "peers":
        if (!this.isRegistered) this.options.onRegistered();
        this.isRegistered = true;
        return this.network.update(message.peers);
      case "request":
        return this.handle(message.request);
      case "handle-item":
        return this.addToHandle(message);
      case "not-now":
        return this.connection.close(message.reason);
      case "exit":
        this.isReleased = true;
        return this.connection.close("it has no more use for this task manager");
    }
  }

  private handle(request: TaskManagerRequest): void {
    if (request.kind === "open-job") return this.openJob(request.descriptor);
    if (request.kind === "close-job") return this.closeJob(request.job);
    if (request.kind !== "delete-result" || this.isResult(request.file.path)) this.taskManager.handle(request);
  }

  private openJob(descriptor: JobDescriptor): void {
    const { job, graph, handles } = descriptor;
    const { settings, self } = this.options;
    const directory = new ResultDirectory({ ...graph.settings, ...settings });
    this.jobs.set(job, { handles, memory: processMemory().lease(), directory });
    const memoryBudgetBytes = memoryBudgetOf(graph.settings, settings);
    const here = { resultDirectory: directory.path, holder: self.registration, memoryBudgetBytes };
    this.taskManager.handle({ kind: "open-job", descriptor: { ...descriptor, ...here } });
  }

  private addToHandle({ job, name, item }: FromJobManager & { kind: "handle-item" }): void {
    const open = required(this.jobs, job);
    const { copy, bytes } = inSharedMemory(item);
    (open.handles[name] as unknown[]).push(copy);
    open.memory.hold(bytes);
  }

  private closeJob(job: number): void {
    const { directory, memory } = required(this.jobs, job);
    this.jobs.delete(job);
    this.taskManager.handle({ kind: "close-job", job });
    this.network.closeJob(job);
    void directory.delete();
    this.droppedBytes += memory.heldBytes;
    memory.release();
    if (this.droppedBytes < MAX_DROPPED_BYTES) return;
    this.droppedBytes = 0;
    setImmediate(() => this.taskManager.collectGarbage());
  }

  private isResult(path: string): boolean {
    const name = basename(path);
    return (
      name.endsWith(".result") && [...this.jobs.values()].some(({ directory }) => path === join(directory.path, name))
    );
  }

  private report({ job, report }: TaskManagerReport): void {
    if (this.isLeaving) return;
    if (report.kind === "ended") return void this.reportEnd(job, report);
    try {
      this.connection.send({ kind: "report", job, report });
    } catch (error) {
      // The job would wait for it for ever.
      this.connection.close(`a report could not be sent to it (${messageOf(error)})`);
    }
  }

  private async reportEnd(job: number, report: TaskReport & { kind: "ended" }): Promise<void> {
    const { connection } = this;
    const { attempt, end } = report;
    try {
      if (end.kind === "finished" && end.output.clientRows?.kind === "file") {
        const { path } = end.output.clientRows.file;
        for await (const bytes of createReadStream(path, { highWaterMark: ROWS_PART_BYTES })) {
          connection.send({ kind: "rows", job, attempt, bytes: bytes as Buffer });
          await connection.flushed();
        }
        void deleteQuietly(path);
      }
      connection.send({ kind: "report", job, report });
    } catch (error) {
      const failure = { kind: "failed", error: describeError(error) } as const;
      connection.send({ kind: "report", job, report: { ...report, end: failure } });
    }
  }

  /** The threads are ended and not asked to stop: their tasks may be running elsewhere, and must touch nothing more. */
  private async cleanUp(reason: string): Promise<Parting> {
    this.isLeaving = true;
    const stopped = this.taskManager.close();
    this.network.close();
    await stopped;
    for (const { memory } of this.jobs.values()) memory.release();
    await Promise.all([...this.jobs.values()].map(({ directory }) => directory.delete()));
    return { reason, wasRegistered: this.isRegistered, isReleased: this.isReleased };
  }
}
