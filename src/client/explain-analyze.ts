import { SqlError } from "../common/errors.js";
import type { AnyJobGraph } from "../planner/job-graph.js";
import type { Cluster } from "../runtime/cluster/cluster.js";
import type { JobReport } from "../runtime/cluster/report.js";
import type { JobContext } from "./job.js";
import type { ResultSet } from "./outcome.js";
import { printAnalysis } from "./print-analysis.js";

/** Runs a query with its operators measured, drops its rows, and gives the figures as text. */
export async function explainAnalyze(
  context: JobContext,
  run: (context: JobContext) => Promise<ResultSet>,
): Promise<string> {
  let graph: AnyJobGraph | undefined;
  let report: JobReport | undefined;
  const cluster: Cluster = {
    submit: (planned, submission) => context.cluster.submit((graph = { ...planned, profiled: true }), submission),
    submitStream: (planned, submission) =>
      context.cluster.submitStream((graph = { ...planned, profiled: true }), submission),
    close: () => context.cluster.close(),
  };
  const onEnd = (ended: JobReport): void => {
    report = ended;
    context.observer.onEnd?.(ended);
  };
  const result = await run({ ...context, cluster, observer: { ...context.observer, onNotice: undefined, onEnd } });
  try {
    if (result.stream?.bounded === false) {
      throw new SqlError("EXPLAIN ANALYZE needs a query that ends. Add a LIMIT, or give its tables an end.");
    }
    if (result.stream !== undefined) for await (const batch of result.batches) void batch;
  } finally {
    result.release();
    await result.stream?.ended;
  }
  return printAnalysis(graph!, report!);
}
