import { appendFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { assert, required } from "../../../common/assert.js";
import { counted } from "../../../common/counted.js";
import { JobError, messageOf } from "../../../common/errors.js";
import { makeFolderNow, withPath } from "../../../common/local-files.js";
import type { AttemptId } from "../../scheduler/events.js";
import type { JobDescriptor, TaskEnd } from "../../tasks/protocol.js";
import { describeError } from "../../tasks/task-error.js";
import type { JobManager, ManagedTaskManager, TaskManagerDetails } from "../job-manager.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import { checkMessage } from "./check-messages.js";
import { Connection, type Pulse } from "./connection.js";
import { openingInItems } from "./handles.js";
import { HANDSHAKE_MS } from "./handshake.js";
import type { FromJobManager, FromTaskManager, Peer, Registration } from "./messages.js";

const MAX_REGISTRATION_BYTES = 4096;

/** What the connections to one job manager share. */
export interface Roster {
  readonly jobManager: JobManager;
  readonly log: (line: string) => void;
  readonly connected: Set<RemoteTaskManager>;
}

/** The job manager's end of one task manager's connection. The registration lasts exactly as long as the connection. */
export class RemoteTaskManager implements ManagedTaskManager {
  private readonly connection: Connection<FromJobManager>;
  private readonly deadline = setTimeout(() => this.drop("it did not register"), HANDSHAKE_MS);
  private self!: Registration;
  /** Set while it is registered. */
  private peer: Peer | null = null;
  /** The job manager's own folder for each open job. */
  private readonly directories = new Map<number, string>();
  /** By path, why a file of rows could not be stored. */
  private readonly unstored = new Map<string, string>();

  constructor(
    socket: Socket,
    pulse: Pulse,
    private readonly roster: Roster,
  ) {
    const message = (value: unknown): void => this.receive(checkMessage(value));
    const closed = (reason: string): void => {
      clearTimeout(this.deadline);
      roster.connected.delete(this);
      this.unregister(reason);
    };
    this.connection = new Connection(socket, pulse, { message, closed }, { receivedBytes: MAX_REGISTRATION_BYTES });
  }

  get id(): string {
    return this.self.id;
  }

  get registration(): string {
    return this.self.registration;
  }

  details(): TaskManagerDetails {
    const { host, dataPort, cores, memoryBytes } = this.self;
    return { host, dataPort, cores, memoryBytes, lastHeardMs: this.connection.lastHeardMs };
  }

  handle(request: TaskManagerRequest): void {
    if (request.kind === "open-job") return this.openJob(request.descriptor);
    if (request.kind === "close-job") this.directories.delete(request.job);
    this.connection.send({ kind: "request", request });
  }

  release(): void {
    this.dismiss({ kind: "exit" });
    this.unregister("it was released");
  }

  drop(reason: string): void {
    this.connection.close(reason);
  }

  private openJob(descriptor: JobDescriptor): void {
    this.directories.set(descriptor.job, descriptor.resultDirectory);
    for (const message of openingInItems(descriptor)) this.connection.send(message);
  }

  private receive(message: FromTaskManager): void {
    if (message.kind === "register") return this.register(message);
    if (this.peer === null) return this.drop("it is not registered");
    switch (message.kind) {
      case "rows":
        return this.storeRows(message.job, message.attempt, message.bytes);
      case "report":
        return this.roster.jobManager.receive(this, this.localised(message));
      case "leaving":
        return this.drop("it was shut down");
    }
  }

  private register(self: Registration): void {
    assert(this.self === undefined, "a task manager registers once on each connection");
    const { jobManager, log, connected } = this.roster;
    const { id, registration, host, dataPort, fingerprint } = (this.self = self);
    if ([...connected].some(({ peer }) => peer?.id === id || peer?.registration === registration)) {
      return this.dismiss({ kind: "not-now", reason: `A task manager named ${id} is registered already.` });
    }
    clearTimeout(this.deadline);
    this.connection.liftLimit();
    log(`Task manager ${id} registered with ${counted(self.slots, "slot")}.`);
    jobManager.register(this, self.slots, (slots) => {
      this.peer = { id, registration, host, dataPort, fingerprint, slots };
      this.announcePeers();
    });
  }

  private unregister(reason: string): void {
    if (this.peer === null) return;
    this.peer = null;
    this.roster.log(`Task manager ${this.id} is gone: ${reason}.`);
    this.announcePeers();
    this.roster.jobManager.unregister(this, reason);
  }

  private dismiss(lastWord: FromJobManager): void {
    this.connection.send(lastWord);
    this.connection.end();
  }

  private announcePeers(): void {
    const registered = [...this.roster.connected].filter(({ peer }) => peer !== null);
    const peers = registered.map(({ peer }) => peer!);
    for (const { connection } of registered) connection.send({ kind: "peers", peers });
  }

  /** The client's rows are kept here, so that they outlive the task manager and need no shared disk. */
  private storeRows(job: number, attempt: AttemptId, bytes: Uint8Array): void {
    const path = this.rowsPath(job, attempt);
    try {
      makeFolderNow(required(this.directories, job), 0o700);
      appendFileSync(path, bytes);
    } catch (error) {
      this.unstored.set(path, messageOf(withPath(error, path)));
    }
  }

  private rowsPath(job: number, attempt: AttemptId): string {
    return join(required(this.directories, job), `${attempt}.rows`);
  }

  /** Says where a finished attempt's files are, as seen from here. */
  private localised({ job, report }: TaskManagerReport): TaskManagerReport {
    if (report.kind !== "ended" || report.end.kind !== "finished") return { job, report };
    const path = this.rowsPath(job, report.attempt);
    const problem = this.unstored.get(path);
    const { file, clientRows: rows } = report.end.output;
    const output = {
      ...report.end.output,
      file: file && { ...file, holder: this.registration },
      clientRows: rows?.kind === "file" ? { ...rows, file: { ...rows.file, path } } : rows,
    };
    const end: TaskEnd = this.unstored.delete(path)
      ? { kind: "failed", error: describeError(new JobError(`The job manager cannot store the rows (${problem}).`)) }
      : { kind: "finished", output };
    return { job, report: { ...report, end } };
  }
}
