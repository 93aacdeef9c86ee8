import { availableParallelism } from "node:os";
import { CancelledError, SqlError } from "../common/errors.js";
import type { ConnectorTable, PlanningContext, TableSink, TableSource } from "../connectors/connector.js";
import { openSink, openSource } from "../connectors/registry.js";
import { RUNTIME_MODE } from "../options/session-options.js";
import type { JobGraph } from "../planner/job-graph.js";
import { planJob, type PlannedJob, tablesOf } from "../planner/plan-job.js";
import type { Cluster, JobResult, Submission } from "../runtime/cluster/cluster.js";
import type { JobReport } from "../runtime/cluster/report.js";
import type { BoundInsert, BoundJob } from "../sql/bound-statement.js";
import type { BoundQuery } from "../sql/logical-plan.js";
import type { ResultSet } from "./outcome.js";

export interface JobObserver extends Omit<Submission, "handles"> {
  readonly onPlan?: (graph: JobGraph) => void;
  /** Called however the job ends. */
  readonly onEnd?: (report: JobReport) => void;
}

/** What one statement needs to plan and run its job. */
export interface JobContext {
  readonly cluster: Cluster;
  readonly slots: number | undefined;
  readonly planning: PlanningContext;
  readonly observer: JobObserver;
  /** Aborted by the caller, or by closing the session. */
  readonly signal: AbortSignal;
}

export async function runQuery(query: BoundQuery, context: JobContext): Promise<ResultSet> {
  const result = await run(await plan(query, null, context), context);
  return {
    columns: query.output.map(({ name, type }) => ({ name, type })),
    timeZone: context.planning.timeZone,
    batches: result.batches(),
    release: () => result.release(),
  };
}

/** Nothing becomes visible unless the whole job succeeds. */
export function runInsert(insert: BoundInsert, context: JobContext): Promise<void> {
  return withSink(insert, context, async (output) => {
    const result = await run(await plan(insert.query, output, context), context);
    try {
      throwIfCancelled(context.signal);
      await output.sink.commit(result.prepared(0));
    } finally {
      result.release();
    }
  });
}

export function planOnly(job: BoundJob, context: JobContext): Promise<PlannedJob> {
  if (job.kind === "query") return plan(job.query, null, context);
  return withSink(job, context, (output) => plan(job.query, output, context));
}

export function throwIfCancelled(signal: AbortSignal): void {
  if (signal.aborted) throw new CancelledError();
}

interface Output {
  readonly table: ConnectorTable;
  readonly sink: TableSink;
}

async function withSink<T>(
  { sink: table, overwrite }: BoundInsert,
  context: JobContext,
  use: (output: Output) => Promise<T>,
): Promise<T> {
  const sink = await openSink(table, context.planning, overwrite);
  try {
    return await use({ table, sink });
  } finally {
    await sink.cleanUp();
  }
}

async function plan(
  query: BoundQuery,
  output: Output | null,
  { planning, slots, observer }: JobContext,
): Promise<PlannedJob> {
  const { settings, timeZone, startMs } = planning;
  if (RUNTIME_MODE.read(settings) === "streaming") {
    throw new SqlError(`Streaming is not supported yet. Set '${RUNTIME_MODE.key}' to 'batch' to run this as a batch.`);
  }
  const sources = new Map<ConnectorTable, TableSource>();
  for (const table of tablesOf(query)) sources.set(table, await openSource(table, planning));
  return planJob({
    query,
    sources,
    sink:
      output === null
        ? { kind: "client" }
        : { kind: "table", index: 0, connector: output.sink.connector, spec: output.sink.spec },
    sinkOptions: output?.table.options,
    name: output === null ? "query" : `insert-into_${output.table.name}`,
    settings,
    context: { timeZone, startMs },
    cores: Math.min(availableParallelism(), slots ?? Infinity),
    warn: (message) => observer.onWarning?.(message),
  });
}

async function run({ graph, handles }: PlannedJob, { cluster, observer, signal }: JobContext): Promise<JobResult> {
  throwIfCancelled(signal);
  const { onPlan, onEnd, ...callbacks } = observer;
  onPlan?.(graph);
  const job = cluster.submit(graph, { handles, ...callbacks });
  const cancel = (): void => job.cancel();
  signal.addEventListener("abort", cancel);
  try {
    return await job.result;
  } finally {
    signal.removeEventListener("abort", cancel);
    onEnd?.(job.report());
  }
}
