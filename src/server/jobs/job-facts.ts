import { type AnyJobGraph, JOB_GRAPH_VERSION } from "../../planner/job-graph.js";
import type { ScalingDecision } from "../../runtime/autoscaler/policy.js";
import type { RunningJob, RunningStream } from "../../runtime/cluster/cluster.js";
import { concealReport } from "../../runtime/cluster/conceal-report.js";
import type { JobReport } from "../../runtime/cluster/report.js";
import type {
  CheckpointHistory,
  Requirements,
  RescaleRecord,
  StreamStatus,
} from "../../runtime/cluster/stream-controls.js";
import type { VertexMetrics } from "../../runtime/cluster/stream/stream-metrics.js";

/** All that the routes know of a job at one moment. An ended job keeps only this, and lets go of its data. */
export interface JobFacts {
  readonly graph: AnyJobGraph;
  readonly report: JobReport;
  readonly waitingFor: string | null;
  /** Missing for a batch, and for a stream that is yet to be planned. */
  readonly stream?: StreamFacts;
}

export interface StreamFacts {
  readonly status: StreamStatus;
  readonly requirements: Requirements;
  readonly checkpoints: CheckpointHistory;
  readonly metrics: readonly VertexMetrics[];
  readonly rescales: readonly RescaleRecord[];
  readonly decisions: readonly ScalingDecision[];
}

export function factsOf(running: RunningJob | RunningStream, submitted: AnyJobGraph): JobFacts {
  const report = concealReport(running.report());
  if (!("stop" in running)) return { graph: submitted, report, waitingFor: running.waitingFor() };
  const stream = {
    status: running.status(),
    requirements: running.requirements(),
    checkpoints: running.checkpointHistory(),
    metrics: running.metrics(),
    rescales: running.rescales(),
    decisions: running.scalingDecisions(),
  };
  return { graph: running.currentGraph(), report, waitingFor: stream.status.waitingFor, stream };
}

/** For a stream that is yet to be planned again after a restart of the job manager. */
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
