import { onAbort, throwIfCancelled } from "../common/abort.js";
import { JobError, messageOf } from "../common/errors.js";
import type { ConnectorTable, PlanningContext, TableSink, TableSource } from "../connectors/connector.js";
import { needsStream as tableNeedsStream, openSink, openSource } from "../connectors/registry.js";
import type { UserFunctions } from "../functions/user/user-function.js";
import { RUNTIME_MODE } from "../options/session-options.js";
import { describeRegions } from "../planner/explain.js";
import type { VertexSink } from "../planner/job-graph.js";
import { planJob, type PlannedJob, type PlanRequest } from "../planner/plan-job.js";
import { tablesOf } from "../planner/tables.js";
import { type PlannedSet, planStatementSet } from "../planner/plan-statement-set.js";
import { tableName } from "../planner/print/names.js";
import { needsStream } from "../planner/stream/tables.js";
import type { RescalingPolicy } from "../runtime/autoscaler/policy.js";
import type { Cluster, JobResult, StreamSubmission } from "../runtime/cluster/cluster.js";
import type { JobReport } from "../runtime/cluster/report.js";
import type { BoundInsert } from "../sql/bound-statement.js";
import type { BoundQuery } from "../sql/logical-plan.js";
import type { ResultSet } from "./outcome.js";

export interface JobObserver extends Omit<StreamSubmission, "handles" | "sinks" | "checkpoints" | "policy"> {
  /** Describes the regions of a batch that is about to run. */
  readonly onPlan?: (regions: string) => void;
  /** Tells what a stream guarantees, where it resumes and where it stopped, and which statements are skipped. */
  readonly onNotice?: (message: string) => void;
  /** A stream that writes a table is under way, and has given its notices. */
  readonly onStarted?: () => void;
  /** A stream has begun to stop in good order. `cancel` ends it at once instead. */
  readonly onStopping?: (cancel: () => void) => void;
  /** Called however the job ends. */
  readonly onEnd?: (report: JobReport) => void;
}

/** How many tasks of a job can make progress at once. */
export interface Cores {
  readonly batch: number;
  readonly stream: number;
}

/** What one statement needs to plan and run its job. */
export interface JobContext {
  readonly cluster: Cluster;
  readonly cores: Cores;
  readonly policy?: RescalingPolicy;
  readonly planning: PlanningContext;
  readonly observer: JobObserver;
  /** Aborted by the caller, or by closing the session. */
  readonly signal: AbortSignal;
  /** Aborted only by closing the session. */
  readonly closing: AbortSignal;
  /** A later statement of the script is an INSERT, which waits for this one. */
  readonly precedesInsert?: boolean;
  readonly userFunctions?: UserFunctions;
  /** The statement is an INSERT whose caller waits only for `onStarted`, even if it is a batch. */
  readonly isInBackground?: boolean;
}

export async function runsAsStream(queries: readonly BoundQuery[], { planning }: JobContext): Promise<boolean> {
  const mode = RUNTIME_MODE.read(planning.settings);
  if (mode !== "automatic") return mode === "streaming";
  for (const table of queries.flatMap(tablesOf)) if (await tableNeedsStream(table)) return true;
  return queries.some(needsStream);
}

export async function runQuery(query: BoundQuery, context: JobContext): Promise<ResultSet> {
  const result = await run(await planQuery(query, context), context);
  return {
    columns: query.output.map(({ name, type }) => ({ name, type })),
    timeZone: context.planning.timeZone,
    batches: result.batches(),
    release: () => result.release(),
  };
}

/** Each table of a STATEMENT SET commits by itself, so one may fail after others have their rows. */
export class PartlyCommittedError extends JobError {
  constructor(committed: readonly BoundInsert[], failed: BoundInsert, cause: unknown) {
    const tables = committed.map(({ sink }) => tableName(sink)).join(", ");
    super(`The rows for ${tables} are published, but those for ${tableName(failed.sink)} failed: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** Nothing becomes visible unless the whole job succeeds. `beforeCommit` is called just before anything does. */
export function runInserts(
  inserts: readonly BoundInsert[],
  context: JobContext,
  beforeCommit?: () => Promise<void>,
): Promise<void> {
  return withPlannedInserts(inserts, context, async (planned, sinks) => {
    for (const sink of sinks) await sink.begin?.();
    const result = await run(planned, context);
    try {
      throwIfCancelled(context.signal);
      await beforeCommit?.();
      for (const [index, sink] of sinks.entries()) {
        try {
          await sink.commit(result.prepared(index));
        } catch (error) {
          throw index === 0 ? error : new PartlyCommittedError(inserts.slice(0, index), inserts[index], error);
        }
      }
    } finally {
      result.release();
    }
  });
}

export async function planQuery(query: BoundQuery, context: JobContext): Promise<PlannedJob> {
  return planJob(await requestFor(query, { kind: "client" }, context));
}

export async function withPlannedInserts<T>(
  inserts: readonly BoundInsert[],
  context: JobContext,
  use: (planned: PlannedSet, sinks: readonly TableSink[]) => Promise<T> | T,
): Promise<T> {
  const sinks: TableSink[] = [];
  try {
    const requests: PlanRequest[] = [];
    for (const [index, { query, sink: table, overwrite }] of inserts.entries()) {
      const sink = await openSink(table, context.planning, overwrite);
      sinks.push(sink);
      const request = await requestFor(
        query,
        { kind: "table", index, connector: sink.connector, spec: sink.spec },
        context,
      );
      requests.push({
        ...request,
        sinkOptions: table.options,
        sinkKey: sink.keyColumns,
        name: `insert-into_${table.name}`,
      });
    }
    return await use(planStatementSet(requests), sinks);
  } finally {
    for (const sink of sinks) await sink.cleanUp();
  }
}

/** Slots need the functions' modules. The planner does not. */
export function withFunctions<Graph extends Pick<PlannedJob["graph"], "context">>(
  graph: Graph,
  userFunctions?: UserFunctions,
): Graph {
  return userFunctions === undefined ? graph : { ...graph, context: { ...graph.context, userFunctions } };
}

/** What the planner is told in either mode. */
export function plannerInput({
  planning: { settings, timeZone, startMs },
  cores,
  observer,
}: JobContext): Pick<PlanRequest, "settings" | "context" | "cores" | "warn"> {
  return {
    settings,
    context: { timeZone, startMs },
    cores: cores.batch,
    warn: (message) => observer.onWarning?.(message),
  };
}

async function requestFor(query: BoundQuery, sink: VertexSink, context: JobContext): Promise<PlanRequest> {
  const sources = new Map<ConnectorTable, TableSource>();
  for (const table of tablesOf(query)) sources.set(table, await openSource(table, context.planning));
  return { query, sources, sink, ...plannerInput(context) };
}

async function run(
  { graph, handles }: Pick<PlannedJob, "graph" | "handles">,
  { cluster, observer, signal, isInBackground, userFunctions }: JobContext,
): Promise<JobResult> {
  throwIfCancelled(signal);
  const { onPlan, onEnd, onProgress, onFailure, onWarning } = observer;
  onPlan?.(describeRegions(graph));
  const job = cluster.submit(withFunctions(graph, userFunctions), { handles, onProgress, onFailure, onWarning });
  const stopListening = onAbort(signal, () => job.cancel());
  if (isInBackground) observer.onStarted?.();
  try {
    return await job.result;
  } finally {
    stopListening();
    onEnd?.(job.report());
  }
}
