import type { TaskTotals } from "../../tasks/stream/stream-protocol.js";

/** What a stream's tasks are doing now. Counts and times are totals since the task's current attempt began. */
export interface SubtaskMetrics extends Activity {
  readonly subtask: number;
  /** Changes whenever the totals start again from zero. */
  readonly attempt: number;
}

/**
 * Counts, times and rates of records are summed over the tasks. Times per second are those of the highest task,
 * and the watermark is that of the lowest.
 */
export interface VertexMetrics extends Activity {
  readonly id: number;
  readonly name: string;
  readonly parallelism: number;
  /** Those that run and have reported, in order. */
  readonly subtasks: readonly SubtaskMetrics[];
}

export interface Activity extends TaskTotals, Rates {
  /** Records that a source has yet to read, if it knows. */
  readonly lag: number | null;
  /** A source's unfinished partitions or files. */
  readonly splits: number | null;
}

/** In `Activity`, these are of the last few seconds. */
export interface Rates {
  readonly recordsInPerSecond: number;
  readonly recordsOutPerSecond: number;
  readonly busyMsPerSecond: number;
  readonly backPressuredMsPerSecond: number;
  readonly idleMsPerSecond: number;
}

/** By the task's own clock, so that a report that was slow to arrive distorts nothing. */
export function ageMsOf({ busyMs, backPressuredMs, idleMs }: TaskTotals): number {
  return busyMs + backPressuredMs + idleMs;
}

export function ratesBetween(earlier: TaskTotals, later: TaskTotals): Rates {
  const seconds = (ageMsOf(later) - ageMsOf(earlier)) / 1000;
  const rate = (total: Exclude<keyof TaskTotals, "watermark">): number =>
    seconds > 0 ? Math.max(0, later[total] - earlier[total]) / seconds : 0;
  return {
    recordsInPerSecond: rate("recordsIn"),
    recordsOutPerSecond: rate("recordsOut"),
    busyMsPerSecond: rate("busyMs"),
    backPressuredMsPerSecond: rate("backPressuredMs"),
    idleMsPerSecond: rate("idleMs"),
  };
}
