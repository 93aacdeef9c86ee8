import { required } from "../../../src/common/assert.js";
import type { AnyJobGraph, JobEdge } from "../../../src/planner/job-graph.js";
import type { TaskManagerRequest } from "../../../src/runtime/cluster/protocol.js";
import type { BlockingInput, TaskDescriptor, TaskEnd, TaskError } from "../../../src/runtime/tasks/protocol.js";
import type { SimulatedTaskManager } from "./task-manager.js";
import { world } from "./world.js";

/** A batch task's blocking output. */
export interface StoredResult {
  readonly holder: SimulatedTaskManager;
  readonly job: number;
  readonly parts: readonly { readonly edge: number; readonly index: number; readonly rows: number }[];
  /** By a fault. */
  isLost: boolean;
  /** At the job manager's request. */
  isDeleted: boolean;
}

export function resultPath(leader: string, job: string, { slot, attempt }: { slot: number; attempt: number }): string {
  return `/${leader}/${job}/slot-${slot}/attempt-${attempt}`;
}

/** The pipelined channels of one run of a region. They hold what is sent until its reader is there. */
export class RegionRun {
  readonly tasks = new Map<number, SimulatedTask>();
  private readonly channels = new Map<number, unknown[]>();

  channel<Element>(edge: JobEdge, producer: number, consumer: number): Element[] {
    const key = keyOf(keyOf(edge.id, producer), consumer);
    if (!this.channels.has(key)) this.channels.set(key, []);
    return this.channels.get(key) as Element[];
  }

  /** The others may notice before the job manager does, after it, or never. */
  breakLinks() {
    for (const task of this.tasks.values()) {
      if (world.chance(0.3)) task.after(world.between(0, 30), () => task.fail("task", "A link failed."));
    }
  }
}

function keyOf(id: number, subtask: number): number {
  return id * 16 + subtask;
}

/** What the models of batch and stream tasks share. */
export abstract class SimulatedTask {
  private isEnded = false;
  private isAwake = false;

  constructor(
    readonly host: SimulatedTaskManager,
    readonly job: number,
    readonly graph: AnyJobGraph,
    readonly descriptor: TaskDescriptor,
    readonly region: RegionRun,
  ) {}

  abstract receive(request: TaskManagerRequest & { kind: "input-complete" | "stream-command" }): void;

  /** Does what its input allows. */
  protected abstract work(): void;

  begin() {
    const { vertex, subtask, attempt } = this.descriptor;
    this.host.tasks.add(this);
    this.region.tasks.set(keyOf(vertex, subtask), this);
    if (world.chance(0.2)) this.host.report(this.job, { kind: "running", attempt });
    this.wake();
  }

  after(delayMs: number, action: () => void) {
    world.clock.after(delayMs, () => this.isEnded || action(), this.host);
  }

  /** It works on meanwhile, and so may finish or fail instead. */
  cancel() {
    this.after(world.pick([0, 2, 10, 80]), () => this.end({ kind: "cancelled" }));
  }

  fail(kind: "task" | "slot" | "data", message: string) {
    this.end({ kind: "failed", error: { kind, message, injected: false } as TaskError });
  }

  protected wake() {
    if (this.isAwake) return;
    this.isAwake = true;
    this.after(world.strikes("stalled task") ? world.between(50, 500) : world.between(0, 8), () => {
      this.isAwake = false;
      this.work();
    });
  }

  protected end(end: TaskEnd) {
    if (this.isEnded) return;
    this.isEnded = true;
    this.host.tasks.delete(this);
    this.host.report(this.job, { kind: "ended", attempt: this.descriptor.attempt, end });
  }

  /** The subtasks at one end of an edge that this task, at the other, is connected to. */
  protected peersOn(edge: JobEdge, end: "from" | "to"): number[] {
    if (edge.distribution.kind === "forward") return [this.descriptor.subtask];
    const peers: number[] = [];
    while (peers.length < this.graph.vertices[edge[end]].parallelism) peers.push(peers.length);
    return peers;
  }

  protected send(edge: JobEdge, consumer: number, element: unknown) {
    this.region.channel(edge, this.descriptor.subtask, consumer).push(element);
    this.region.tasks.get(keyOf(edge.to, consumer))?.wake();
  }

  /** The number of rows, or `null` if the task has failed for want of them. */
  protected read({ edge, index, count = 1, files }: BlockingInput): number | null {
    let rows = 0;
    for (const { path } of files) {
      const { holder, job, parts, isLost, isDeleted } = required(world.results, path);
      if (isLost || isDeleted || holder.isGone || !holder.jobs.has(job)) {
        this.end({ kind: "failed", error: { kind: "result", path, message: `${path} is missing.` } });
        return null;
      }
      for (const part of parts)
        if (part.edge === edge && part.index >= index && part.index < index + count) rows += part.rows;
    }
    return rows;
  }
}
