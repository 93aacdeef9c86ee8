import { JobError } from "../../common/errors.js";
import { conceal } from "../../options/variables.js";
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

/** The job with this name, or else with an id that starts so. `listing` is how the user can see the jobs. */
export function findActiveJob<Job extends Pick<ListedJob, "id" | "name">>(
  active: readonly Job[],
  given: string,
  listing: string,
): Job {
  const named = active.filter(({ name }) => name === given || name === conceal(given));
  const found = named.length > 0 ? named : active.filter(({ id }) => startsId(given, id));
  if (found.length === 1) return found[0];
  throw new JobError(
    found.length === 0
      ? `No running job has the name or id '${given}'. ${listing} lists those that there are.`
      : `'${given}' could mean any of ${found.map(({ id }) => id).join(", ")}. Give one of these.`,
  );
}

export function startsId(given: string, id: string): boolean {
  return given.length >= 4 && id.startsWith(given);
}
