import type { AnyJobGraph } from "../../../src/planner/job-graph.js";

/** A set of tasks, with a bit for each. A simulated job has at most 24. */
export type Tasks = number;

/**
 * A job's regions, from their definition and by brute force, over every pair of connected tasks. It shares no code with
 * the planner or the scheduler.
 */
export class RegionOracle {
  /** By task: its region, the producers of its blocking inputs, and the consumers of its blocking outputs. */
  readonly regions: Tasks[];
  readonly producers: Tasks[];
  readonly consumers: Tasks[];
  private readonly firstOfVertex: number[] = [];
  private readonly vertexOf: number[] = [];

  /** `parallelisms` are by vertex, and differ from the graph's after a rescale. */
  constructor(
    private readonly graph: AnyJobGraph,
    parallelisms = graph.vertices.map(({ parallelism }) => parallelism),
  ) {
    parallelisms.forEach((parallelism, vertex) => {
      this.firstOfVertex.push(this.vertexOf.length);
      for (let subtask = 0; subtask < parallelism; subtask++) this.vertexOf.push(vertex);
    });
    this.producers = this.vertexOf.map(() => 0);
    this.consumers = this.vertexOf.map(() => 0);
    const waitsFor = this.vertexOf.map((_, task) => 1 << task);
    for (const { from, to, exchange, distribution, whenUnequal } of graph.edges) {
      const isPairwise = whenUnequal ? parallelisms[from] === parallelisms[to] : distribution.kind === "forward";
      for (let i = 0; i < parallelisms[from]; i++) {
        for (let j = 0; j < parallelisms[to]; j++) {
          if (isPairwise && i !== j) continue;
          const [producer, consumer] = [this.firstOfVertex[from] + i, this.firstOfVertex[to] + j];
          waitsFor[consumer] |= 1 << producer;
          if (exchange === "pipelined") waitsFor[producer] |= 1 << consumer;
          else {
            this.producers[consumer] |= 1 << producer;
            this.consumers[producer] |= 1 << consumer;
          }
        }
      }
    }
    for (let via = 0; via < waitsFor.length; via++) {
      for (let task = 0; task < waitsFor.length; task++) if (has(waitsFor[task], via)) waitsFor[task] |= waitsFor[via];
    }
    this.regions = waitsFor.map((own, task) =>
      waitsFor.reduce(
        (region, theirs, other) => (has(own, other) && has(theirs, task) ? region | (1 << other) : region),
        0,
      ),
    );
  }

  bitOf({ vertex, subtask }: { vertex: number; subtask: number }): Tasks {
    return 1 << (this.firstOfVertex[vertex] + subtask);
  }

  /** The union of what `table` has for each of the tasks. */
  over(table: readonly Tasks[], tasks: Tasks): Tasks {
    return table.reduce((union, entry, task) => (has(tasks, task) ? union | entry : union), 0);
  }

  /** Each distinct region's need: for each sharing group, as many slots as its widest vertex has tasks there. */
  slotsOfRegions(): { slots: number; isStreaming: boolean }[] {
    return [...new Set(this.regions)].map((region) => {
      const widest = new Map<string, number>();
      let isStreaming = false;
      for (const vertex of this.graph.vertices) {
        const tasks = this.vertexOf.filter((id, task) => id === vertex.id && has(region, task)).length;
        widest.set(vertex.slotSharingGroup, Math.max(tasks, widest.get(vertex.slotSharingGroup) ?? 0));
        isStreaming ||= tasks > 0 && "streaming" in vertex;
      }
      return { slots: [...widest.values()].reduce((sum, slots) => sum + slots), isStreaming };
    });
  }

  describe(tasks: Tasks): string {
    const names = this.vertexOf.map((vertex, task) => `v${vertex}/${task - this.firstOfVertex[vertex]}`);
    return `[${names.filter((_, task) => has(tasks, task)).join(" ")}]`;
  }
}

function has(tasks: Tasks, task: number): boolean {
  return (tasks & (1 << task)) !== 0;
}
