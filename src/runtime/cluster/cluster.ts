import type { Batch } from "../../data/batch.js";
import type { JobGraph } from "../../planner/job-graph.js";
import type { FailureReport, JobReport } from "./report.js";

/** Where a client runs its jobs. Several may run at once. */
export interface Cluster {
  submit(graph: JobGraph, submission?: Submission): RunningJob;
  /** Cancels the jobs that still run, releases their results and stops the threads. */
  close(): Promise<void>;
}

export interface Submission {
  /** The `handles` of every scan in the job. */
  readonly handles?: Readonly<Record<string, unknown>>;
  /** Called whenever a count changes. */
  readonly onProgress?: (progress: JobProgress) => void;
  /** Called for each failure, with what it restarts. */
  readonly onFailure?: (failure: FailureReport) => void;
  /** Called once for each distinct text. */
  readonly onWarning?: (message: string) => void;
}

/** Finished work that a failure undoes is taken off the counts again. */
export interface JobProgress {
  readonly regions: number;
  readonly finishedRegions: number;
  readonly tasks: number;
  readonly runningTasks: number;
  readonly finishedTasks: number;
  readonly failures: number;
}

export interface RunningJob {
  /**
   * Settles only when every task has really stopped, so that sinks can then be committed or cleaned up. It rejects with
   * a task's `SqlError` or `DataError`, a `JobError` or a `CancelledError`.
   */
  readonly result: Promise<JobResult>;
  /** Does nothing once the job has ended. */
  cancel(): void;
  /** What has happened so far. It is complete once `result` has settled, either way. */
  report(): JobReport;
}

export interface JobResult {
  /** The client sink's rows in order, with no empty batch. Large results are read from disk a batch at a time. */
  batches(): Iterable<Batch>;
  /** The argument for `commit` of the table sink with this index. */
  prepared(sink: number): unknown[];
  /** Deletes what `batches` reads from. Call it when done with the rows; batches already read stay valid. */
  release(): void;
}
