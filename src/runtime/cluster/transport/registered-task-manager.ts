import { createReadStream } from "node:fs";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { required } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import { processMemory } from "../../../data/memory.js";
import { memoryBudgetOf } from "../../../options/memory-options.js";
import type { Settings } from "../../../options/option.js";
import { deleteQuietly, ResultDirectory } from "../../exchange/result-directory.js";
import type { JobDescriptor, TaskReport } from "../../tasks/protocol.js";
import { describeError } from "../../tasks/task-error.js";
import { IsolatingTaskManager } from "../isolation/isolating-task-manager.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import { Connection, type Pulse } from "./connection.js";
import { HandleCopies } from "./handles.js";
import type { FromJobManager, FromTaskManager, Registration } from "./messages.js";
import { PeerNetwork } from "./peer-network.js";
import type { Security } from "./security.js";

const ROWS_PART_BYTES = 2 ** 20;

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

/** A task manager for as long as one connection to the job manager lasts. No task, thread or file outlives that. */
export class RegisteredTaskManager {
  readonly network: PeerNetwork;
  /** Settles when nothing of it is left. */
  readonly parted: Promise<Parting>;
  private readonly connection: Connection<FromTaskManager>;
  private readonly taskManager: IsolatingTaskManager;
  private readonly directories = new Map<number, ResultDirectory>();
  private readonly copies = new HandleCopies(() => this.taskManager.threads.collectGarbage());
  private isRegistered = false;
  private isReleased = false;
  private isLeaving = false;

  constructor(
    socket: Socket,
    private readonly options: RegistrationOptions,
  ) {
    const { self, pulse, security } = options;
    const network = (this.network = new PeerNetwork(self.registration, pulse, security, (path) => this.isResult(path)));
    const slots = { memory: processMemory(), network, warmSlots: Infinity };
    this.taskManager = new IsolatingTaskManager(slots, (report) => this.report(report));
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
        return this.copies.add(message);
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
    const { job, graph } = descriptor;
    const { settings, self } = this.options;
    const directory = new ResultDirectory({ ...graph.settings, ...settings });
    this.directories.set(job, directory);
    this.copies.open(descriptor);
    const memoryBudgetBytes = memoryBudgetOf(graph.settings, settings);
    const here = { resultDirectory: directory.path, holder: self.registration, memoryBudgetBytes };
    this.taskManager.handle({ kind: "open-job", descriptor: { ...descriptor, ...here } });
  }

  private closeJob(job: number): void {
    const directory = required(this.directories, job);
    this.directories.delete(job);
    this.taskManager.handle({ kind: "close-job", job });
    this.network.closeJob(job);
    this.copies.close(job);
    void directory.delete();
  }

  private isResult(path: string): boolean {
    const name = basename(path);
    return (
      name.endsWith(".result") &&
      [...this.directories.values()].some((directory) => path === join(directory.path, name))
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
    this.copies.closeAll();
    await Promise.all([...this.directories.values()].map((directory) => directory.delete()));
    return { reason, wasRegistered: this.isRegistered, isReleased: this.isReleased };
  }
}
