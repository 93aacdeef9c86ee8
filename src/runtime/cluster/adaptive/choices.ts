import { required } from "../../../common/assert.js";
import { highestThatFits } from "../../../common/numbers.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import { slotGroupsOf, streamSlotsOf } from "../../../planner/stream/slot-groups.js";
import { withParallelism } from "../../../planner/stream/with-parallelism.js";
import type { Requirements } from "../stream-controls.js";

/** One way to run a stream. */
export interface Scale {
  /** By vertex id. */
  readonly parallelism: ReadonlyMap<number, number>;
  readonly slots: number;
}

/** The ways to run a stream that its requirements allow. */
export interface Choices {
  readonly least: Scale;
  readonly most: Scale;
  /** The most that fits into so many slots, or `null` if nothing does. */
  best(slots: number): Scale | null;
}

/**
 * 1. A vertex runs at its sharing group's level, within its own bounds.
 * 2. All groups rise to the highest common level that fits.
 * 3. What is left raises groups by one more, in the graph's order.
 */
export function choicesOf(graph: StreamJobGraph, requirements: Requirements): Choices {
  const groups = slotGroupsOf(graph);
  const scaleAt = (levels: readonly number[]): Scale => {
    const parallelism = new Map(graph.vertices.map((vertex) => [vertex.id, vertex.parallelism]));
    for (const [index, { vertices }] of groups.entries()) {
      for (const id of vertices) {
        const { lowerBound, upperBound } = required(requirements, id);
        parallelism.set(id, Math.max(lowerBound, Math.min(upperBound, levels[index])));
      }
    }
    return { parallelism, slots: streamSlotsOf(withParallelism(graph, parallelism)) };
  };
  const allAt = (level: number): number[] => groups.map(() => level);
  const [least, most] = [scaleAt(allAt(1)), scaleAt(allAt(Infinity))];
  const best = (slots: number): Scale | null => {
    if (slots < least.slots) return null;
    if (slots >= most.slots) return most;
    const level = highestThatFits(1, slots, (candidate) => scaleAt(allAt(candidate)).slots <= slots);
    let levels = allAt(level);
    for (const index of groups.keys()) {
      const raised = levels.with(index, level + 1);
      if (scaleAt(raised).slots <= slots) levels = raised;
    }
    return scaleAt(levels);
  };
  return { least, most, best };
}

export function isSameScale(a: Scale, b: Scale): boolean {
  return [...a.parallelism].every(([vertex, tasks]) => b.parallelism.get(vertex) === tasks);
}
