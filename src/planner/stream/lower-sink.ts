import { SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { StreamSink } from "../../connectors/stream-connector.js";
import { SINK_GROUP, SINK_PARALLELISM } from "../../connectors/table-options.js";
import type { ColumnRef } from "../../expr/expr.js";
import { checkpointing } from "../../options/runtime-options.js";
import { idsOf } from "../columns.js";
import { tableName } from "../print/names.js";
import { append, carried, forward, newUpdates, shuffle, spread } from "./flow.js";
import { INSERT } from "../../data/row-kind.js";
import { TINYINT } from "../../data/types.js";
import { literal } from "../../expr/literal.js";
import type { Flow, JobLowering } from "./lowering.js";
import {
  addStateful,
  asUpserts,
  describeUnstable,
  inStoredOrder,
  unstableColumnOf,
  withExactRetractions,
} from "./stateful.js";

export interface TableOutput {
  readonly table: ConnectorTable;
  readonly sink: StreamSink;
  readonly index: number;
  /** The table's columns, in its order. */
  readonly columns: readonly ColumnRef[];
}

export function returnToClient(input: Flow, columns: readonly ColumnRef[], lowering: JobLowering): void {
  const flow = spread(asRetractions(input, lowering), lowering);
  lowering.graph.add(flow.branches[0], carried({ ...flow, columns }), { kind: "stream-client" });
}

export function writeToTable(input: Flow, output: TableOutput, lowering: JobLowering): void {
  const { table, sink, index, columns } = output;
  checkSink(input, output, lowering);
  let flow =
    sink.accepts === "upsert"
      ? byPrimaryKey(input, output, lowering)
      : spread(asRetractions(input, lowering), lowering, SINK_PARALLELISM.read(table.options));
  if (sink.accepts !== "insert-only" && flow.updates === null) flow = withRowKinds(flow, sink.accepts, lowering);
  const group = SINK_GROUP.read(table.options);
  if (group !== undefined && group !== flow.branches[0].slotSharingGroup) flow = forward(flow, lowering, group);
  const { connector, spec } = sink;
  const identity = lowering.identities.create(`sink(${tableName(table)})`, { connector });
  lowering.graph.add(flow.branches[0], carried({ ...flow, columns }), {
    kind: "stream-table",
    index,
    identity,
    connector,
    spec,
  });
}

function checkSink({ updates }: Flow, { table, sink }: TableOutput, { settings, bounded }: JobLowering): void {
  const name = tableName(table);
  if (updates !== null && sink.accepts === "insert-only") {
    const { operator, fix } = updates.cause;
    throw new SqlError(
      `The table '${name}' only takes inserts, but the query updates its rows, because of ${operator}. Write to a ` +
        `table that takes updates, such as 'upsert-kafka' with a PRIMARY KEY${fix ? `, or ${fix}` : ""}.`,
    );
  }
  if (bounded && sink.canCommitAtEnd) return;
  if (sink.guarantee === "exactly-once" && checkpointing.directory.read(settings) === undefined) {
    throw new SqlError(
      `The table '${name}' is written exactly once, which needs checkpoints. ` +
        `Turn them on with SET '${checkpointing.directory.key}' = 'checkpoints'.`,
    );
  }
}

/** Without a key to repair them by, inexact retractions are still worth showing. */
function asRetractions(flow: Flow, lowering: JobLowering): Flow {
  const unstable = unstableColumnOf(flow);
  if (unstable === undefined || flow.uniqueKey !== null) return withExactRetractions(flow, lowering);
  lowering.functions.warn(`${describeUnstable(unstable, flow)} Such a retraction matches no earlier row.`);
  return flow;
}

function withRowKinds(flow: Flow, mode: "retract" | "upsert", lowering: JobLowering): Flow {
  const updates = { ...newUpdates({ operator: "the sink" }, true, lowering), mode };
  const assignments = [{ output: updates.rowKind, expr: literal(TINYINT, INSERT) }];
  return append(flow, { kind: "project", assignments }, { updates }, lowering);
}

/** Gives upserts, with all those of one key in one task and in an order that leaves the right row last. */
function byPrimaryKey(input: Flow, { table, columns }: TableOutput, lowering: JobLowering): Flow {
  const keys = (table.primaryKey ?? []).map(
    (name) => columns[table.columns.findIndex((column) => column.name === name)],
  );
  if (keys.length === 0)
    throw new SqlError(`The table '${tableName(table)}' takes upserts, so it needs a PRIMARY KEY.`);
  const parallelism = Math.min(SINK_PARALLELISM.read(table.options) ?? lowering.parallelism, lowering.keyGroups);
  const { updates, uniqueKey } = input;
  if (updates === null) return shuffle(input, keys, lowering, parallelism);
  const keyIds = idsOf(keys);
  if (
    !updates.deletesFirst &&
    uniqueKey?.every(({ id }) => keyIds.has(id)) &&
    !keys.some(({ id }) => input.unstable.has(id))
  ) {
    const isReplaced = updates.paired && idsOf(uniqueKey).size === keyIds.size;
    return shuffle(asUpserts(input, isReplaced, lowering), keys, lowering, parallelism);
  }
  const flow = inStoredOrder(withExactRetractions(input, lowering), lowering);
  return addStateful(
    {
      operator: { kind: "materialise-upserts" },
      inputs: [{ flow, keys }],
      output: { columns: flow.columns, updates: { ...newUpdates(updates.cause, true, lowering), mode: "upsert" } },
      shape: { columns: lowering.identities.columns(flow.columns) },
    },
    { ...lowering, parallelism },
  );
}
