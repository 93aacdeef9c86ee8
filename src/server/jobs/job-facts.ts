import type { AnyJobGraph } from "../../planner/job-graph.js";
import { JOB_GRAPH_VERSION } from "../../planner/job-graph.js";
import type { RunningJob, RunningStream } from "../../runtime/cluster/cluster.js";
import type { JobReport } from "../../runtime/cluster/report.js";

/** All that the routes know of a job at one moment. An ended job keeps only this, and lets go of its data. */
export interface JobFacts {
  readonly graph: AnyJobGraph;
  readonly report: JobReport;
  readonly waitingFor: string | null;
}

export function factsOf(running: RunningJob | RunningStream, graph: AnyJobGraph): JobFacts {
  return { graph, report: running.report(), waitingFor: null };
}

/** For a job that is yet to be planned again after a restart of the job manager. */
export function factsBeforePlanning(name: string, waitingFor: string | null): JobFacts {
  const context = { timeZone: "UTC", startMs: 0 };
  const counts = { durationMs: 0, regions: 0, tasks: 0, taskAttempts: 0, failures: 0, slotsNeeded: 0, peakSlots: 0 };
  const details = { vertices: [], regionDetails: [], attemptDetails: [], failureDetails: [] };
  return {
    graph: { version: JOB_GRAPH_VERSION, name, context, settings: {}, vertices: [], edges: [], keyGroups: 0 },
    report: { name, state: "RUNNING", failoverStrategy: "region", ...counts, ...details },
    waitingFor,
  };
}
