import { renumberAfter } from "./build-job-graph.js";
import { explainJobs } from "./explain.js";
import type { JobGraph } from "./job-graph.js";
import { planJob, type PlannedJob, type PlanRequest } from "./plan-job.js";

export interface PlannedSet extends Pick<PlannedJob, "graph" | "handles"> {
  explain(): string;
}

/** Plans the INSERTs of a STATEMENT SET as one batch job. Each request's sink has an `index` of its own. */
export function planStatementSet(requests: readonly PlanRequest[]): PlannedSet {
  const jobs = requests.map(planJob);
  const [first, ...others] = jobs.map((job) => job.graph);
  const name = [...new Set(jobs.map((job) => job.graph.name))].join(",");
  const graph = others.reduce(
    (all, next): JobGraph => {
      const { vertices, edges } = renumberAfter(all, next);
      return { ...all, vertices: all.vertices.concat(vertices), edges: all.edges.concat(edges) };
    },
    { ...first, name },
  );
  const handles = Object.fromEntries(jobs.flatMap((job) => Object.entries(job.handles)));
  return { graph, handles, explain: () => explainJobs(jobs, graph) };
}
