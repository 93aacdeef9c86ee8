import { required } from "../../common/assert.js";
import { type StreamJobGraph, streamVerticesOf } from "../../planner/job-graph.js";
import type { StreamVertex } from "../../planner/stream-vertex.js";
import { ratesBetween, type VertexMetrics } from "../cluster/stream/stream-metrics.js";
import type { PolicyInput, VertexLoad } from "./policy.js";

interface Sample {
  readonly atMs: number;
  readonly vertices: ReadonlyMap<number, VertexMetrics>;
}

/** Turns the tasks' running totals into the load of the last while. It starts afresh when any task does. */
export class LoadWindow {
  private samples: Sample[] = [];
  private attempts = "";
  private stableFromMs = Infinity;

  constructor(
    private readonly lengthMs: number,
    private readonly stabilizationMs: number,
  ) {}

  add(atMs: number, metrics: readonly VertexMetrics[]): void {
    const isWhole = metrics.every(({ subtasks, parallelism }) => subtasks.length === parallelism);
    const attempts = isWhole ? metrics.map(({ subtasks }) => subtasks.map(({ attempt }) => attempt)).join(";") : "";
    if (attempts !== this.attempts || attempts === "") {
      this.attempts = attempts;
      this.samples = [];
      this.stableFromMs = attempts === "" ? Infinity : atMs + this.stabilizationMs;
    }
    if (atMs < this.stableFromMs) return;
    this.samples.push({ atMs, vertices: new Map(metrics.map((vertex) => [vertex.id, vertex])) });
    while (this.samples.length > 2 && atMs - this.samples[1].atMs >= this.lengthMs) this.samples.shift();
  }

  /** `null` until there are two samples to compare. */
  input(graph: StreamJobGraph, wanted: ReadonlyMap<number, number>): PolicyInput | null {
    if (this.samples.length < 2) return null;
    const [first, last] = [this.samples[0], this.samples[this.samples.length - 1]];
    const vertices = streamVerticesOf(graph).map((vertex) => ({
      ...describe(vertex, graph),
      wantedParallelism: wanted.get(vertex.id) ?? vertex.parallelism,
      ...this.loadOf(vertex.id),
    }));
    return { nowMs: last.atMs, windowMs: last.atMs - first.atMs, vertices };
  }

  private loadOf(id: number): Omit<VertexLoad, keyof Description | "wantedParallelism"> {
    const history = this.samples.map(({ atMs, vertices }) => ({ atMs, ...required(vertices, id) }));
    const [first, last] = [history[0], history[history.length - 1]];
    const tasks = last.subtasks.map((task, subtask) => ratesBetween(first.subtasks[subtask], task));
    const known = history.find(({ lag }) => lag !== null) ?? last;
    const seconds = (last.atMs - known.atMs) / 1000;
    return {
      splits: last.splits,
      busy: Math.max(...tasks.map((task) => task.busyMsPerSecond)) / 1000,
      backPressured: Math.max(...tasks.map((task) => task.backPressuredMsPerSecond)) / 1000,
      recordsInPerSecond: tasks.reduce((sum, task) => sum + task.recordsInPerSecond, 0),
      recordsOutPerSecond: tasks.reduce((sum, task) => sum + task.recordsOutPerSecond, 0),
      lag: last.lag,
      lagGrowthPerSecond: last.lag === null ? null : seconds > 0 ? (last.lag - known.lag!) / seconds : 0,
      watermark: last.watermark,
    };
  }
}

type Description = Pick<
  VertexLoad,
  "id" | "name" | "slotSharingGroup" | "inputs" | "parallelism" | "maxParallelism" | "keyGroups"
>;

function describe(vertex: StreamVertex, graph: StreamJobGraph): Description {
  const { id, name, slotSharingGroup, parallelism, maxParallelism } = vertex;
  const edges = graph.edges.filter(({ to, exchange }) => to === id && exchange === "pipelined");
  const isKeyed = edges.some(({ distribution, whenUnequal }) => (whenUnequal ?? distribution).kind === "key-group");
  const inputs = edges.map(({ from }) => from);
  return {
    id,
    name,
    slotSharingGroup,
    inputs,
    parallelism,
    maxParallelism,
    keyGroups: isKeyed ? graph.keyGroups : null,
  };
}
