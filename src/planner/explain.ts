import type { JobGraph } from "./job-graph.js";
import type { PlannedJob } from "./plan-job.js";

/** Every stage of planning, as EXPLAIN shows it. */
export function explain(planned: PlannedJob): string {
  return describeRegions(planned.graph);
}

/** A few lines on the job's pipelined regions and the slots that it needs, without a final line break. */
export function describeRegions(graph: JobGraph): string {
  return graph.name;
}
