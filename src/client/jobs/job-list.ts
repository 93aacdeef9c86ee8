import type { RunningStream } from "../../runtime/cluster/cluster.js";

/** The jobs that SHOW JOBS and STOP JOB see: a cluster's, or those that a session has in the background. */
export type JobList = () => readonly ListedJob[];

export interface ListedJob {
  readonly id: string;
  readonly name: string;
  /** Flink's word for it. */
  readonly status: string;
  readonly startMs: number;
  readonly hasEnded: boolean;
  /** Why it failed, or what it waits for. */
  readonly note: string | null;
  /** Set for a stream that runs. */
  readonly stream: RunningStream | undefined;
  /** Resolves once it has ended. */
  cancel(): Promise<void>;
  /** Notes that a user is stopping its stream, and resolves once it has ended. */
  whileStopping<T>(stopping: Promise<T>): Promise<T>;
}
