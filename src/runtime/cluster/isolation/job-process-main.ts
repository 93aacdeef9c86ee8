// The entry point of a job process: a task manager for one job at a time, which answers to the one that started it.
import { Socket } from "node:net";
import { processMemory } from "../../../data/memory.js";
import type { ResultAnswer } from "../../tasks/protocol.js";
import { describeError } from "../../tasks/task-error.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import { startSpareThread } from "../slot-threads.js";
import { type Network, TaskManager } from "../task-manager.js";
import { Connection } from "../transport/connection.js";
import { HandleCopies } from "../transport/handles.js";
import { MemoryMirror } from "./memory-mirror.js";
import {
  type FromJobProcess,
  type JobProcessSetup,
  PIPE_LIMITS,
  NO_PULSE,
  type OutputName,
  PIPE_FD,
  type ToJobProcess,
} from "./messages.js";
import { PortRelay } from "./port-relay.js";
import { RelayedOutput } from "./relayed-output.js";

const HOLDINGS_INTERVAL_MS = 20;

class GuestTaskManager {
  private readonly connection: Connection<FromJobProcess>;
  private readonly taskManager: TaskManager;
  private readonly relay = new PortRelay((message) => this.connection.send(message));
  private readonly mirror = new MemoryMirror(processMemory());
  private readonly copies = new HandleCopies(() => this.taskManager.collectGarbage());
  private readonly outputs = { stdout: this.takeOver("stdout"), stderr: this.takeOver("stderr") };
  private readonly reads = new Map<number, (answer: ResultAnswer) => void>();
  private lastRead = 0;
  private holdingsTimer: NodeJS.Timeout | undefined;

  constructor(setup: JobProcessSetup, pipe: Socket) {
    const options = { ...setup, memory: processMemory(), network: this.network() };
    this.taskManager = new TaskManager(options, (report) => this.report(report));
    const listener = {
      message: (message: unknown) => this.receive(message as ToJobProcess),
      // An orphan's tasks may be running elsewhere, and must touch nothing more.
      closed: () => void process.kill(process.pid, "SIGKILL"),
    };
    this.connection = new Connection(pipe, NO_PULSE, listener, PIPE_LIMITS);
  }

  private receive(message: ToJobProcess): void {
    switch (message.kind) {
      case "request":
        return this.handle(message.request);
      case "handle-item":
        return this.copies.add(message);
      case "port-message":
      case "port-closed":
        return this.relay.receive(message);
      case "result-read":
        this.reads.get(message.id)?.(message.answer);
        return void this.reads.delete(message.id);
      case "holdings":
        return this.mirror.show(message.holdings);
      case "written":
        return this.outputs[message.output].makeRoom(message.bytes);
      case "directory":
        return process.chdir(message.path);
      case "close":
        return void this.close();
    }
  }

  private handle(request: TaskManagerRequest): void {
    this.taskManager.handle(request);
    if (request.kind === "open-job") {
      this.copies.open(request.descriptor);
      this.relay.joinBroadcastsOf(request.descriptor);
      const tellHoldings = (): void => this.connection.send({ kind: "holdings", holdings: this.mirror.here });
      this.holdingsTimer = setInterval(tellHoldings, HOLDINGS_INTERVAL_MS);
    } else if (request.kind === "close-job") {
      this.copies.close(request.job);
      this.relay.closeAll();
      clearInterval(this.holdingsTimer);
    }
  }

  private report({ job, report }: TaskManagerReport): void {
    const prepared = report.kind === "ended" && report.end.kind === "finished" && report.end.output.prepared;
    try {
      this.connection.send({ kind: "report", job, report, sharesPrepared: hasSharedMemory(prepared) });
    } catch (error) {
      if (report.kind !== "ended") throw error;
      this.report({ job, report: { ...report, end: { kind: "failed", error: describeError(error) } } });
    }
  }

  private network(): Network {
    return {
      carry: (job, region, remoteLinks) => {
        const links = remoteLinks.map(({ from, to, port }) => {
          const name = `${region}/${from}/${to}`;
          this.relay.join(name, port);
          return { from, to, port: name };
        });
        this.connection.send({ kind: "carry", job, region, links });
      },
      read: (read) =>
        new Promise((resolve) => {
          this.reads.set(++this.lastRead, resolve);
          this.connection.send({ kind: "read-result", id: this.lastRead, read });
        }),
    };
  }

  /** Node pipes what a thread writes into the process's stream of the same name. */
  private takeOver(output: OutputName): RelayedOutput {
    const value = new RelayedOutput((bytes) => this.connection.send({ kind: "write", output, bytes }));
    Object.defineProperty(process, output, { value });
    return value;
  }

  private async close(): Promise<void> {
    for (const output of Object.values(this.outputs)) output.makeRoom(Infinity);
    await this.taskManager.close();
    this.connection.end();
  }
}

function hasSharedMemory(value: unknown): boolean {
  if (ArrayBuffer.isView(value)) return value.buffer instanceof SharedArrayBuffer;
  return typeof value === "object" && value !== null && Object.values(value).some(hasSharedMemory);
}

// These reach every process of a terminal or a service. It is for the task manager to wind the job down.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => undefined);

const setup = JSON.parse(process.argv[2]) as JobProcessSetup;
new GuestTaskManager(setup, new Socket({ fd: PIPE_FD }));
if (setup.entry === undefined) startSpareThread();
