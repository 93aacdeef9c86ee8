/** What a stream's tasks are doing now. Counts and times are totals since the task's current attempt began. */
export interface SubtaskMetrics extends Activity {
  readonly subtask: number;
  /** Changes whenever the totals start again from zero. */
  readonly attempt: number;
}

/** Counts, times and rates of records are summed over the tasks. Times per second are those of the highest task. */
export interface VertexMetrics extends Activity {
  readonly id: number;
  readonly name: string;
  readonly parallelism: number;
  /** Those that run and have reported, in order. */
  readonly subtasks: readonly SubtaskMetrics[];
}

export interface Activity {
  readonly recordsIn: number;
  readonly recordsOut: number;
  /** Working, waiting for its turn in the slot, or waiting for its sink. The three times add up to the task's age. */
  readonly busyMs: number;
  /** Waiting for another task, or the client, to take its rows. */
  readonly backPressuredMs: number;
  /** Waiting for input. */
  readonly idleMs: number;
  /** These five are of the last few seconds. */
  readonly recordsInPerSecond: number;
  readonly recordsOutPerSecond: number;
  readonly busyMsPerSecond: number;
  readonly backPressuredMsPerSecond: number;
  readonly idleMsPerSecond: number;
  /** Records that a source has yet to read, if it knows. */
  readonly lag: number | null;
  /** A source's unfinished partitions or files. */
  readonly splits: number | null;
  /** The last that was sent on, in milliseconds since 1970. A vertex has the lowest of its tasks'. */
  readonly watermark: number | null;
}
