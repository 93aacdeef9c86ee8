import { required } from "../../src/common/assert.js";
import { type AnyJobGraph, isStreamVertex } from "../../src/planner/job-graph.js";
import { operatorsOf } from "../../src/runtime/checkpoint/graph-state.js";
import type { TaskState } from "../../src/runtime/checkpoint/stored-state.js";
import { JobManager, type ManagedTaskManager } from "../../src/runtime/cluster/job-manager.js";
import type { TaskManagerReport, TaskManagerRequest } from "../../src/runtime/cluster/protocol.js";
import { hasOneSubpartition } from "../../src/runtime/exchange/result-file.js";
import type { TaskDescriptor, TaskEnd } from "../../src/runtime/tasks/protocol.js";
import type { StreamCommand } from "../../src/runtime/tasks/stream/stream-protocol.js";

const SLOTS_OF_A_TASK_MANAGER = 10;
/** Of a shuffle's consumers, those that a producer has rows for. With all of them, the lists of files alone are quadratic. */
const FILLED_SUBPARTITIONS = 4;

interface Running {
  readonly job: number;
  readonly task: TaskDescriptor;
}

/** The production job manager, with task managers whose tasks take no time and end in the order of their deployment. */
export class InstantCluster {
  readonly jobManager = new JobManager();
  attempts = 0;
  private readonly graphs = new Map<number, AnyJobGraph>();
  /** By registration. */
  private readonly alive = new Map<string | undefined, ManagedTaskManager>();
  private readonly answers: (() => void)[] = [];
  private registrations = 0;

  constructor(
    slots: number,
    private readonly hasFailures: boolean,
  ) {
    for (let added = 0; added < slots; added += SLOTS_OF_A_TASK_MANAGER) this.addTaskManager();
  }

  private addTaskManager(): void {
    const id = `${this.registrations++}`;
    const running = new Map<number, Running>();
    const taskManager: ManagedTaskManager = {
      id,
      registration: id,
      details: () => ({ host: "localhost", dataPort: -1, cores: 1, memoryBytes: 0, lastHeardMs: 0 }),
      handle: (request) => this.handle(taskManager, running, request),
    };
    this.alive.set(id, taskManager);
    this.jobManager.register(taskManager, SLOTS_OF_A_TASK_MANAGER);
  }

  private handle(host: ManagedTaskManager, running: Map<number, Running>, request: TaskManagerRequest): void {
    if (request.kind === "open-job") this.graphs.set(request.descriptor.job, request.descriptor.graph);
    if (request.kind === "warm-up") this.answer(host, request.job, () => ({ kind: "warm", slot: request.slot }));
    if (request.kind === "stream-command") this.obey(host, required(running, request.attempt), request.command);
    if (request.kind !== "deploy") return;
    const { job } = request;
    for (const task of request.tasks) {
      const serial = ++this.attempts;
      if (isStreamVertex(required(this.graphs, job).vertices[task.vertex])) running.set(task.attempt, { job, task });
      else if (this.hasFailures && serial % 10_000 === 5000) this.later(() => this.replace(host));
      else
        this.answer(host, job, () => ({
          kind: "ended",
          attempt: task.attempt,
          end: this.endOf({ job, task }, serial),
        }));
    }
  }

  private replace(host: ManagedTaskManager): void {
    if (!this.alive.delete(host.registration)) return;
    this.jobManager.unregister(host, "it was replaced");
    this.addTaskManager();
  }

  private endOf({ job, task }: Running, serial: number): TaskEnd {
    const lost = task.inputs.flatMap(({ files }) => files).find(({ holder }) => !this.alive.has(holder));
    if (lost !== undefined)
      return { kind: "failed", error: { kind: "result", path: lost.path, message: "It is lost." } };
    if (this.hasFailures && serial % 100 === 0)
      return { kind: "failed", error: { kind: "task", injected: true, message: "It threw." } };
    const { edges, vertices } = required(this.graphs, job);
    const filled = edges
      .filter(({ from, exchange }) => from === task.vertex && exchange === "blocking")
      .flatMap((edge) =>
        Array.from({ length: hasOneSubpartition(edge) ? 1 : FILLED_SUBPARTITIONS }, (_, offset) => {
          const index = hasOneSubpartition(edge) ? 0 : (task.subtask + offset) % vertices[edge.to].parallelism;
          return { edge: edge.id, index, bytes: 1 };
        }),
      );
    const holder = this.jobManager.resources.locate(task.slot)?.taskManager;
    const file = filled.length === 0 ? null : { path: `${serial}`, index: { offset: 0, length: 0, crc: 0 }, holder };
    return { kind: "finished", output: { file, filled, clientRows: null, prepared: undefined } };
  }

  private obey(host: ManagedTaskManager, { job, task }: Running, command: StreamCommand): void {
    const { attempt } = task;
    if (command.kind === "start") {
      this.answer(host, job, () => ({ kind: "stream-notice", attempt, notice: { kind: "ready" } }));
    } else if (command.kind === "barrier") {
      const notice = {
        kind: "acknowledged",
        checkpoint: command.checkpoint,
        prepared: attempt,
        state: this.stateOf({ job, task }),
      } as const;
      this.answer(host, job, () => ({ kind: "stream-notice", attempt, notice }));
    } else if (command.kind === "close") {
      this.answer(host, job, () => ({ kind: "ended", attempt, end: this.endOf({ job, task }, 0) }));
    }
  }

  /** A split for each source task, and a key group for each task with state. */
  private stateOf({ job, task: { vertex: id, subtask } }: Running): TaskState {
    const graph = required(this.graphs, job);
    const vertex = graph.vertices[id];
    const group = "keyGroups" in graph ? Math.ceil((subtask * graph.keyGroups) / vertex.parallelism) : 0;
    const parts = [{ file: `${id}-${subtask}`, keyGroups: [[group, 0, 0, 0] as const] }];
    return {
      source: id === 0 ? { isEnded: false, splits: [{ id: `${subtask}`, position: 0, watermark: "0" }] } : null,
      operators: isStreamVertex(vertex) ? operatorsOf(vertex).map(({ uid }) => ({ uid, watermark: "0", parts })) : [],
      files: [],
    };
  }

  private answer(host: ManagedTaskManager, job: number, report: () => TaskManagerReport["report"]): void {
    this.later(() => this.alive.has(host.registration) && this.jobManager.receive(host, { job, report: report() }));
  }

  private later(action: () => void): void {
    if (this.answers.push(action) === 1) setImmediate(() => this.answers.splice(0).forEach((answer) => answer()));
  }
}
