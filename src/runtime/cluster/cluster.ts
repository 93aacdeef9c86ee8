import type { StreamSink } from "../../connectors/stream-connector.js";
import type { Batch } from "../../data/batch.js";
import type { JobGraph, StreamJobGraph } from "../../planner/job-graph.js";
import type { RescalingPolicy } from "../autoscaler/policy.js";
import type { CheckpointStore } from "../checkpoint/checkpoint-store.js";
import type { FailureReport, JobReport, StreamProgress } from "./report.js";
import type { Requirements, StreamControls } from "./stream-controls.js";

/** Where a client runs its jobs. Several may run at once. */
export interface Cluster {
  submit(graph: JobGraph, submission?: Submission): RunningJob;
  /** Rejects if the state in `submission.checkpoints` does not fit the graph. */
  submitStream(graph: StreamJobGraph, submission?: StreamSubmission): Promise<RunningStream>;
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
  /** A sentence about the slots that it lacks, while none of its tasks runs. */
  waitingFor(): string | null;
}

export interface JobResult {
  /** The client sink's rows in order, with no empty batch. Large results are read from disk a batch at a time. */
  batches(): Iterable<Batch>;
  /** The argument for `commit` of the table sink with this index. */
  prepared(sink: number): unknown[];
  /** Deletes what `batches` reads from. Call it when done with the rows; batches already read stay valid. */
  release(): void;
}

export interface StreamSubmission extends Submission {
  /** By the `index` that the graph gives them. The job commits and discards. The caller closes them after it. */
  readonly sinks?: readonly StreamSink[];
  /** Without it there are no checkpoints. The caller closes it once `result` has settled. */
  readonly checkpoints?: CheckpointStore | null;
  /** Bounds to start with, in place of those that the graph gives. */
  readonly requirements?: Requirements;
  /** Takes the place of `job.autoscaler.policy`. */
  readonly policy?: RescalingPolicy;
  /** Called a few times a second while a figure changes, and once at the end. */
  readonly onStreamProgress?: (progress: StreamProgress) => void;
}

export interface RunningStream extends StreamControls {
  /** Settles when every task has stopped and the sinks are committed or cleaned up. It rejects as a batch's does. */
  readonly result: Promise<StreamResult>;
  /**
   * The client sink's rows as they are produced, with no empty batch. The job stalls while they are not read. They end
   * when the job does, however it does, so look at `result` then. Leaving the loop early drops all further rows.
   */
  readonly batches: AsyncIterable<Batch>;
  /** Stops reading, takes a last checkpoint and commits it. Open windows stay open. `result` tells how that went. */
  stop(): void;
  /** Gives the path of a new savepoint inside `directory`, by default `execution.checkpointing.savepoint-dir`. */
  savepoint(directory?: string): Promise<string>;
  /** Stops at once, and drops the output that no checkpoint holds. Does nothing once the job has ended. */
  cancel(): void;
  progress(): StreamProgress;
  report(): JobReport;
}

export interface StreamResult {
  /** `finished` if the input ended or a LIMIT was reached. */
  readonly kind: "finished" | "stopped";
  /** The path of the last checkpoint, if the job takes any. */
  readonly checkpoint: string | null;
}
