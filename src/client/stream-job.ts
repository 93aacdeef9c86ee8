import { SqlError } from "../common/errors.js";
import type { ConnectorTable, TableSource } from "../connectors/connector.js";
import { openSource, openStreamSink, openStreamSource } from "../connectors/registry.js";
import type { StreamSink, StreamSource } from "../connectors/stream-connector.js";
import type { Batch } from "../data/batch.js";
import { autoscaler, withPolicyPath } from "../options/autoscaler-options.js";
import { checkpointing } from "../options/runtime-options.js";
import { tableName } from "../planner/print/names.js";
import { type PlannedStream, planStreamJob, type StreamOutput } from "../planner/stream/plan-stream-job.js";
import { streamTablesOf } from "../planner/stream/tables.js";
import type { CheckpointStore } from "../runtime/checkpoint/checkpoint-store.js";
import type { RunningStream, StreamSubmission } from "../runtime/cluster/cluster.js";
import type { BoundInsert } from "../sql/bound-statement.js";
import type { BoundQuery } from "../sql/logical-plan.js";
import { describeDelivery, QUERY_DELIVERY } from "./delivery.js";
import { onAbort, throwIfCancelled } from "../common/abort.js";
import { type JobContext, plannerInput, withFunctions } from "./job.js";
import { withLocations } from "./locations.js";
import type { ResultSet } from "./outcome.js";
import { hasLimit, readsOnlyFirstRows, resultOrderOf, fillsUp, sampleSizeOf } from "./result-shape.js";
import { runUntilStopped } from "./stop-stream.js";

interface Planned extends PlannedStream {
  readonly bounded: boolean;
  readonly sources: readonly StreamSource[];
}

type Output = StreamOutput & { readonly query: BoundQuery };

const LATER_INSERTS_WAIT =
  "This INSERT reads a table that has no end, and the script's later INSERTs do not start until it finishes. " +
  "To run them together, put them between EXECUTE STATEMENT SET BEGIN and END.";

/** Where a stream keeps its checkpoints, and whom to tell once they are its own. */
export interface Checkpoints {
  readonly store: CheckpointStore;
  started(): Promise<void>;
}

/** Starts the job, which runs on while its rows are read. A new reader needs every row, so it takes no checkpoints. */
export async function runStreamQuery(query: BoundQuery, context: JobContext): Promise<ResultSet> {
  const planned = await planStreamQuery(query, context);
  const job = await submit(planned, {}, context);
  context.observer.onNotice?.(QUERY_DELIVERY);
  const stopListening = onAbort(context.signal, () => job.cancel());
  const ended = Promise.allSettled([job.result]).then(() => {
    stopListening();
    context.observer.onEnd?.(job.report());
  });
  const sampleSize = planned.updating && !planned.bounded ? sampleSizeOf(query) : null;
  const isFull = sampleSize === null ? null : fillsUp(sampleSize, query.output.length);
  async function* batches(): AsyncGenerator<Batch> {
    try {
      for await (const batch of job.batches) {
        yield batch;
        if (isFull?.(batch)) return;
      }
      await job.result;
    } finally {
      job.cancel();
      await ended;
    }
  }
  return {
    columns: query.output.map(({ name, type }) => ({ name, type })),
    timeZone: context.planning.timeZone,
    stream: {
      updating: planned.updating,
      order: resultOrderOf(query),
      bounded: planned.bounded || sampleSize !== null || (!planned.updating && hasLimit(query)),
      ended,
    },
    batches: batches(),
    release: () => job.cancel(),
  };
}

export function planStreamQuery(query: BoundQuery, context: JobContext): Promise<Planned> {
  return plan([{ query, sink: { kind: "client" } }], context);
}

/** Returns once the input has ended. The signal stops the job in good order, after which this throws. */
export function runStreamInserts(
  inserts: readonly BoundInsert[],
  context: JobContext,
  checkpoints: Checkpoints | null,
): Promise<void> {
  return withPlannedStreamInserts(inserts, context, async (planned, sinks) => {
    const store = checkpoints?.store ?? null;
    const job = await submit(planned, { sinks, checkpoints: store }, context);
    try {
      await checkpoints?.started();
      const guarantees = sinks.map(({ guarantee }, at) => ({ table: tableName(inserts[at].sink), guarantee }));
      for (const line of describeDelivery(planned.graph, guarantees, store)) context.observer.onNotice?.(line);
      if (context.precedesInsert && !planned.bounded) context.observer.onWarning?.(LATER_INSERTS_WAIT);
      context.observer.onStarted?.();
      await runUntilStopped(job, planned.graph.name, (store?.directory ?? null) !== null, context);
    } finally {
      job.cancel();
      await Promise.allSettled([job.result]);
      context.observer.onEnd?.(job.report());
    }
  });
}

export async function withPlannedStreamInserts<T>(
  inserts: readonly BoundInsert[],
  context: JobContext,
  use: (planned: Planned, sinks: readonly StreamSink[]) => Promise<T> | T,
): Promise<T> {
  if (inserts.some(({ overwrite }) => overwrite !== null)) {
    throw new SqlError("A stream cannot INSERT OVERWRITE. Use INSERT INTO, or run it in batch mode.");
  }
  const sinks: StreamSink[] = [];
  try {
    for (const { sink } of inserts) sinks.push(await openStreamSink(sink, context.planning));
    const outputs = inserts.map(({ query, sink: table }, at): Output => ({
      query,
      sink: { kind: "table", table, sink: sinks[at] },
    }));
    return await use(await plan(outputs, context), sinks);
  } finally {
    await Promise.all(sinks.map((sink) => sink.close()));
  }
}

async function plan(outputs: readonly Output[], context: JobContext): Promise<Planned> {
  const { streamed, lookedUp } = streamTablesOf(outputs.map(({ query }) => query));
  const sources = new Map<ConnectorTable, StreamSource>();
  const lookups = new Map<ConnectorTable, TableSource>();
  for (const table of streamed) sources.set(table, await openStreamSource(table, context.planning));
  for (const table of lookedUp) lookups.set(table, await openSource(table, context.planning));
  const { settings: given, directory } = context.planning;
  const settings = withLocations(withPolicyPath(given, directory), [checkpointing.savepointDirectory], directory);
  const planned = planStreamJob({
    outputs,
    sources,
    lookups,
    ...plannerInput(context),
    settings,
    cores: context.cores.stream,
  });
  const opened = [...sources.values()];
  const bounded =
    opened.every((source) => source.bounded) || outputs.every(({ query }) => readsOnlyFirstRows(query, sources));
  return { ...planned, sources: opened, bounded };
}

async function submit(
  { graph, handles, sources }: Planned,
  resources: Pick<StreamSubmission, "sinks" | "checkpoints">,
  { cluster, observer: { onStreamProgress, onFailure, onWarning }, signal, policy: own, userFunctions }: JobContext,
): Promise<RunningStream> {
  throwIfCancelled(signal);
  const policy = autoscaler.policy.read(graph.settings) === "client" ? own : undefined;
  const served: ((() => void) | undefined)[] = [];
  const stopServing = (): void => served.forEach((stop) => stop?.());
  try {
    for (const source of sources) served.push(source.serve?.());
    const job = await cluster.submitStream(withFunctions(graph, userFunctions), {
      handles,
      ...resources,
      policy,
      onStreamProgress,
      onFailure,
      onWarning,
    });
    job.result.then(stopServing, stopServing);
    return job;
  } catch (error) {
    stopServing();
    throw error;
  }
}
