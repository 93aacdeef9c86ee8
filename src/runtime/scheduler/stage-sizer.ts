import { autoParallelism } from "../../options/adaptive-batch-options.js";
import { isSet, type Settings } from "../../options/option.js";
import { type AnyJobGraph, isStreamVertex, type JobVertex } from "../../planner/job-graph.js";
import type { Subtask } from "../../planner/regions.js";

/** With less, a task costs more to start than it saves. */
const MIN_BYTES_PER_TASK = 256 * 2 ** 10;

/** The subpartitions from `index` on. */
export interface SubpartitionRange {
  readonly index: number;
  readonly count: number;
}

export interface StageSize {
  /** What its inputs had produced for it, without those that are broadcast. */
  readonly inputBytes: number;
  /** One for each task. They hold for all of its shuffled inputs, so the sides of a join stay together. */
  readonly ranges: readonly SubpartitionRange[];
}

/**
 * Decides how many of an adaptive vertex's tasks run, and what each reads. It does so once, when the inputs are first
 * complete. Inputs that are made again after a failure have the same subpartitions, so the decision still covers them.
 */
export class StageSizer {
  private readonly adaptive = new Map<number, NonNullable<JobVertex["adaptive"]> & { readonly most: number }>();
  private readonly sizes = new Map<number, StageSize>();

  constructor(
    private readonly graph: AnyJobGraph,
    /** The size of each subpartition with rows that a complete edge has, for each of its producers. */
    private readonly partsOf: (edge: number) => Iterable<{ readonly index: number; readonly bytes: number }>,
  ) {
    for (const vertex of graph.vertices) {
      if (!isStreamVertex(vertex) && vertex.adaptive)
        this.adaptive.set(vertex.id, { ...vertex.adaptive, most: vertex.parallelism });
    }
  }

  /** For a vertex whose inputs are complete. */
  decide(vertex: number): void {
    const stage = this.adaptive.get(vertex);
    if (stage === undefined || this.sizes.has(stage.leader)) return;
    const { edges, settings } = this.graph;
    const bytes = new Array<number>(stage.most).fill(0);
    for (const { id, to, distribution } of edges) {
      if (to !== stage.leader || distribution.kind === "broadcast") continue;
      for (const part of this.partsOf(id)) bytes[part.index] += part.bytes;
    }
    const inputBytes = bytes.reduce((sum, amount) => sum + amount);
    const least = Math.min(autoParallelism.min.read(settings), stage.most);
    const tasks = Math.max(least, tasksFor(inputBytes, stage.cores, settings));
    this.sizes.set(stage.leader, { inputBytes, ranges: balancedRanges(bytes, least, tasks) });
  }

  /** Unless the vertex is adaptive and decided, it runs as planned. */
  sizeOf(vertex: number): StageSize | undefined {
    return this.sizes.get(this.adaptive.get(vertex)?.leader ?? -1);
  }

  isNeeded({ vertex, subtask }: Subtask): boolean {
    return subtask < (this.sizeOf(vertex)?.ranges.length ?? Infinity);
  }

  /** How many of the graph's tasks it has been decided not to run. */
  get spareTasks(): number {
    return [...this.adaptive].reduce((sum, [id, { most }]) => sum + most - (this.sizeOf(id)?.ranges.length ?? most), 0);
  }

  rangeOf({ vertex, subtask }: Subtask): SubpartitionRange {
    return this.sizeOf(vertex)?.ranges[subtask] ?? { index: subtask, count: 1 };
  }
}

/** A volume that the user has set is taken as it is. The default fills the cores first, and then whole rounds of them. */
function tasksFor(bytes: number, cores: number, settings: Settings): number {
  const byVolume = Math.ceil(bytes / autoParallelism.volume.read(settings));
  if (isSet(autoParallelism.volume, settings)) return byVolume;
  return Math.min(Math.ceil(byVolume / cores) * cores, Math.floor(bytes / MIN_BYTES_PER_TASK));
}

/** Cuts the subpartitions into `least` to `most` runs, so that the largest run has as few bytes as it can. */
export function balancedRanges(bytes: readonly number[], least: number, most: number): SubpartitionRange[] {
  const cut = (limit: number): SubpartitionRange[] => {
    const starts = [0];
    let filled = bytes[0];
    for (let index = 1; index < bytes.length; index++) {
      const isFull = filled + bytes[index] > limit || bytes.length - index <= least - starts.length;
      if (isFull) starts.push(index);
      filled = (isFull ? 0 : filled) + bytes[index];
    }
    return starts.map((index, at) => ({ index, count: (starts.at(at + 1) ?? bytes.length) - index }));
  };
  let [low, high] = [Math.max(...bytes), bytes.reduce((sum, amount) => sum + amount)];
  while (low < high) {
    const limit = Math.floor((low + high) / 2);
    if (cut(limit).length <= most) high = limit;
    else low = limit + 1;
  }
  return cut(low);
}
