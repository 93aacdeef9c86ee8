import type { JobList } from "../../client/jobs/job-list.js";
import type { JobRegistry } from "../jobs/job-registry.js";
import { JobView } from "../jobs/job-view.js";

/** Every session sees all of the cluster's jobs, as in Flink. */
export function jobListOf(registry: JobRegistry): JobList {
  return () =>
    registry.jobs().map((job) => {
      const { id, name, startMs, ending } = job;
      const { state, type, facts } = new JobView(job);
      const isRunningStream = type === "STREAMING" && ending === undefined && job.submittedMs !== undefined;
      return {
        id,
        name,
        startMs,
        status: state,
        hasEnded: ending !== undefined,
        note: ending?.error?.message ?? facts.waitingFor,
        stream: isRunningStream ? job.stream() : undefined,
        cancel: () => job.cancel().then(() => job.ended),
        whileStopping: (stopping) => job.whileStopping(stopping),
      };
    });
}
