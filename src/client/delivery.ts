import type { DeliveryGuarantee } from "../connectors/stream-connector.js";
import { checkpointing } from "../options/runtime-options.js";
import { isStreamVertex, type StreamJobGraph } from "../planner/job-graph.js";
import type { CheckpointStore } from "../runtime/checkpoint/checkpoint-store.js";

export const QUERY_DELIVERY = "Delivery guarantee: none beyond this run, as a query takes no checkpoints.";

export interface SinkGuarantee {
  readonly table: string;
  readonly guarantee: DeliveryGuarantee;
}

/** What a stream says at its start: what each sink can count on, and where the job starts from. */
export function describeDelivery(
  graph: StreamJobGraph,
  sinks: readonly SinkGuarantee[],
  store: CheckpointStore | null,
): string[] {
  const from = store?.resumesFrom;
  const start = from ? [`Resuming '${graph.name}' from ${from.kind} ${from.path}`] : [];
  return [`Delivery guarantee: ${describeGuarantee(graph, sinks, store?.directory ?? null)}`, ...start];
}

function describeGuarantee(
  { vertices, settings }: StreamJobGraph,
  sinks: readonly SinkGuarantee[],
  directory: string | null,
): string {
  if (directory === null && checkpointing.directory.read(settings) !== undefined) {
    return "none beyond this run, as each run fills a table in memory from the start.";
  }
  if (directory === null) {
    return `none, as there are no checkpoints. Another run starts over unless '${checkpointing.directory.key}' is set.`;
  }
  const interval = settings[checkpointing.interval.key] ?? checkpointing.interval.defaultText;
  const checkpoints = `Checkpoints go to ${directory} every ${interval}.`;
  const isReplayable = vertices
    .filter(isStreamVertex)
    .every(({ input }) => input.kind !== "stream-source" || input.replayable);
  if (!isReplayable) return `none, as a source cannot be read again after a failure. ${checkpoints}`;
  return `${[...new Set(sinks.map(({ table, guarantee }) => `${guarantee} for ${table}`))].join(", ")}. ${checkpoints}`;
}
