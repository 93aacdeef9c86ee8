import { required } from "../../../common/assert.js";
import { type StreamJobGraph, streamVerticesOf } from "../../../planner/job-graph.js";
import { streamSlotsOf } from "../../../planner/stream/slot-groups.js";
import type { StreamVertex } from "../../../planner/stream-vertex.js";
import { buildTopology, type Task, type Topology } from "../../scheduler/topology.js";
import { type GroupSizes, sizesOf } from "../resources/place-groups.js";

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

  /** What the batches that feed lookup joins need beyond the stream's own slots is counted to the first group. */
  get slotSizes(): GroupSizes {
    const groups = this.topology.regions.flatMap(({ tasks, slotGroups }) => (this.has(tasks[0]) ? slotGroups : []));
    return sizesOf(Array.from({ length: streamSlotsOf(this.graph) }, (_, index) => groups.at(index) ?? groups[0]));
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
