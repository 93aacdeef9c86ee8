import { SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { StreamSink } from "../../connectors/stream-connector.js";
import { SINK_GROUP, SINK_PARALLELISM } from "../../connectors/table-options.js";
import type { ColumnRef } from "../../expr/expr.js";
import { checkpointing } from "../../options/runtime-options.js";
import { idsOf } from "../columns.js";
import { tableName } from "../print/names.js";
import { shuffle, spread } from "./exchanges.js";
import { append, carried, newUpdates } from "./flow.js";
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
  const placement = {
    parallelism: SINK_PARALLELISM.read(table.options),
    slotSharingGroup: SINK_GROUP.read(table.options),
  };
  let flow =
    sink.accepts === "upsert"
      ? byPrimaryKey(input, output, lowering, { ...lowering, placement })
      : inKeyOrder(asRetractions(input, lowering), output, { ...lowering, placement });
  if (sink.accepts !== "insert-only" && flow.updates === null) flow = withRowKinds(flow, sink.accepts, lowering);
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

/** If the sink has other tasks than its input, the records of one key still reach one of them, in order. */
function inKeyOrder(flow: Flow, output: TableOutput, atSink: JobLowering): Flow {
  const { keyColumns = [] } = output.sink;
  const keys = keyColumns.length > 0 ? keyColumns.map((index) => output.columns[index]) : primaryKeyOf(output);
  if (keys.length > 0 && !keys.some(({ id }) => flow.unstable.has(id))) return spread(flow, atSink, keys);
  // What one task has made may be written by several, if the table asks for them.
  const isWidened = flow.partitioning?.length === 0 && (atSink.placement.parallelism ?? 1) > 1;
  return spread(isWidened ? { ...flow, partitioning: null } : flow, atSink);
}

function primaryKeyOf({ table, columns }: TableOutput): ColumnRef[] {
  return (table.primaryKey ?? []).map((name) => columns[table.columns.findIndex((column) => column.name === name)]);
}

/** Gives upserts, with all those of one key in one task and in an order that leaves the right row last. */
function byPrimaryKey(input: Flow, output: TableOutput, lowering: JobLowering, atSink: JobLowering): Flow {
  const keys = primaryKeyOf(output);
  if (keys.length === 0)
    throw new SqlError(`The table '${tableName(output.table)}' takes upserts, so it needs a PRIMARY KEY.`);
  const { updates, uniqueKey } = input;
  if (updates === null) return shuffle(input, keys, atSink);
  const keyIds = idsOf(keys);
  if (
    !updates.deletesFirst &&
    uniqueKey?.every(({ id }) => keyIds.has(id)) &&
    !keys.some(({ id }) => input.unstable.has(id))
  ) {
    const isReplaced = updates.paired && idsOf(uniqueKey).size === keyIds.size;
    return shuffle(asUpserts(input, isReplaced, lowering), keys, atSink);
  }
  const flow = inStoredOrder(withExactRetractions(input, lowering), lowering);
  return addStateful(
    {
      operator: { kind: "materialise-upserts" },
      inputs: [{ flow, keys }],
      output: { columns: flow.columns, updates: { ...newUpdates(updates.cause, true, lowering), mode: "upsert" } },
      shape: { columns: lowering.identities.columns(flow.columns) },
    },
    atSink,
  );
}
