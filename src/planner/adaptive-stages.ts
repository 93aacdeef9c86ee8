import { SqlError } from "../common/errors.js";
import { autoParallelism } from "../options/adaptive-batch-options.js";
import { isSet, type Settings } from "../options/option.js";
import { DEFAULT_PARALLELISM } from "../options/planner-options.js";
import type { JobGraph, JobVertex } from "./job-graph.js";
import type { Sizing } from "./physical/sizing.js";

/** Leaves the last word on a shuffled stage's parallelism to the scheduler, which will know its inputs' real size. */

/** By default a stage can grow to this many times its estimate. Every spare subpartition makes its producers' frames smaller. */
const HEADROOM = 4;
/** An aggregate holds one subpartition at a time, and is much faster while that stays in the processor's cache. */
const GROUPS_PER_SUBPARTITION = 64_000;
const MAX_SUBPARTITIONS_FOR_GROUPS = 32;

type Parts = Pick<JobGraph, "vertices" | "edges">;

/** A stage that is estimated to need one task is fused with the one before, unless the user has bounds of their own. */
export function keepingShuffles(sizing: Sizing, settings: Settings): Sizing {
  if (!isOn(settings) || !isTuned(settings)) return sizing;
  return { ...sizing, tasksFor: (rows, bytes) => Math.max(2, sizing.tasksFor(rows, bytes)) };
}

/** Widens each such stage to the most tasks that it may get, which is how many subpartitions its inputs write. */
export function withAdaptiveStages({ vertices, edges }: Parts, settings: Settings, cores: number): Parts {
  if (!isOn(settings) || edges.some(({ exchange }) => exchange === "pipelined")) return { vertices, edges };
  const [min, max] = [autoParallelism.min.read(settings), autoParallelism.max.read(settings)];
  if (min > max)
    throw new SqlError(`Option '${autoParallelism.min.key}' must not be above '${autoParallelism.max.key}'.`);

  // Vertices that forward edges join must have the same tasks. Each comes after those that it reads.
  const leaders: JobVertex[] = [];
  for (const vertex of vertices) {
    const forward = edges.find(({ to, distribution }) => to === vertex.id && distribution.kind === "forward");
    leaders[vertex.id] = forward === undefined ? vertex : leaders[forward.from];
  }
  const pinned = new Set(vertices.filter(({ isPinned }) => isPinned).map(({ id }) => leaders[id]));
  const adapt = (vertex: JobVertex): JobVertex => {
    const leader = leaders[vertex.id];
    const { input, parallelism: planned } = leader;
    if (input.kind !== "edges" || planned === 1 || pinned.has(leader)) return vertex;
    const room = Math.min(Math.max(roomForTasks(planned, cores), roomForGroups(leader)), max);
    const parallelism = isTuned(settings) ? max : Math.max(planned, room);
    return { ...vertex, parallelism, adaptive: { leader: leader.id, cores } };
  };
  return { vertices: vertices.map(adapt), edges };
}

/** Tasks beyond the cores make nothing faster, so a stage that is thought to be small does not pay for that room. */
function roomForTasks(planned: number, cores: number): number {
  return Math.min(planned * HEADROOM, planned > cores ? Infinity : cores);
}

function roomForGroups({ operators: [first] }: JobVertex): number {
  const groups = first?.kind === "aggregate" ? (first.expectedGroups ?? 0) : 0;
  return Math.min(Math.floor(groups / GROUPS_PER_SUBPARTITION), MAX_SUBPARTITIONS_FOR_GROUPS);
}

function isOn(settings: Settings): boolean {
  return autoParallelism.enabled.read(settings) && DEFAULT_PARALLELISM.read(settings) === undefined;
}

function isTuned(settings: Settings): boolean {
  return [autoParallelism.min, autoParallelism.max, autoParallelism.volume].some((option) => isSet(option, settings));
}
