import { required } from "../../../common/assert.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import { slotsNeeded } from "../../../planner/regions.js";
import type { StreamVertex } from "../../../planner/stream-vertex.js";
import { streamVerticesOf } from "../../checkpoint/graph-state.js";
import { buildTopology, type Task, type Topology } from "../../scheduler/topology.js";

/** A stream job's tasks, told apart from the batch tasks that feed its lookup joins. */
export class StreamLayout {
  readonly topology: Topology;
  readonly tasks: readonly Task[];
  private readonly vertices: ReadonlyMap<number, StreamVertex>;

  constructor(readonly graph: StreamJobGraph) {
    this.topology = buildTopology(graph);
    this.vertices = new Map(streamVerticesOf(graph).map((vertex) => [vertex.id, vertex]));
    this.tasks = this.topology.tasks.filter((task) => this.has(task));
  }

  /** Batch regions use the slots of a stream region that waits for them, and may need more than it has. */
  get slots(): number {
    const streams = this.topology.regions.filter(({ tasks }) => this.has(tasks[0]));
    const batches = this.topology.regions.filter(({ tasks }) => !this.has(tasks[0]));
    const lent = Math.min(...streams.filter(({ inputs }) => inputs.length > 0).map(({ slots }) => slots));
    return streams.reduce((sum, { slots }) => sum + slots, 0) + Math.max(0, slotsNeeded(batches) - lent);
  }

  has(task: Task): boolean {
    return this.vertices.has(task.vertex);
  }

  vertexOf(task: Task): StreamVertex {
    return required(this.vertices, task.vertex);
  }

  tasksOf(region: number): Task[] {
    return this.topology.regions[region].tasks.filter((task) => this.has(task));
  }
}
