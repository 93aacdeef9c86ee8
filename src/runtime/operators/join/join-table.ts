import { type Batch, byteSizeOf, type Column } from "../../../data/batch.js";
import { batchOf } from "../../../data/builders.js";
import { concatBatches } from "../../../data/concat.js";
import { allRows, gatherBatch } from "../../../data/gather.js";
import type { Lease } from "../../../data/memory.js";
import { type SqlType, typesOf } from "../../../data/types.js";
import { SMALL_DICTIONARY } from "../../../expr/code/operand.js";
import type { HashJoinOperator } from "../../../planner/operators.js";
import { buildJoinIndex, type JoinIndex } from "./join-index.js";

const MAX_CODED_ROWS = 1024;

/** The build side of a hash join. It is never changed, so tasks may share it. */
export interface JoinTable {
  readonly length: number;
  /** If the join keeps unmatched probe rows, there is one more row, of NULLs, for them to join with. */
  readonly rows: Batch;
  readonly index: JoinIndex;
}

export function padsProbeRows({ type }: HashJoinOperator): boolean {
  return type === "probe-outer" || type === "single" || type === "full";
}

export function buildJoinTable(join: HashJoinOperator, batches: readonly Batch[], memory: Lease): JoinTable {
  const types = typesOf(join.buildColumns);
  const all = concatBatches(batches, types);
  const keys = join.keys.map(({ build, nullsEqual }) => ({
    column: all.columns[join.buildColumns.findIndex((column) => column.id === build.id)],
    type: build.type,
    nullsEqual,
  }));
  const index = buildJoinIndex(keys, all.length, findsRows(join), memory);
  const padded = padsProbeRows(join) ? withNullRow(all, types) : all;
  const isSmall = padded.length > 0 && padded.length <= MAX_CODED_ROWS;
  const rows = isSmall ? { ...padded, columns: padded.columns.map(asOwnDictionary) } : padded;
  memory.hold(byteSizeOf(rows));
  return { length: all.length, rows, index };
}

function findsRows({ type, residual }: HashJoinOperator): boolean {
  return residual !== null || !(type === "semi" || type === "anti" || type === "mark");
}

function withNullRow(batch: Batch, types: readonly SqlType[]): Batch {
  if (batch.length === 0) return batchOf(types, [types.map(() => null)]);
  const last = batch.length;
  const { length, columns } = gatherBatch(batch, allRows(last + 1).fill(0, last));
  const withLastNull = (column: Column): Column => {
    const validity = column.validity ?? new Uint8Array((length + 7) >> 3).fill(0xff);
    validity[last >> 3] &= ~(1 << (last & 7));
    return { ...column, validity };
  };
  return { length, columns: columns.map(withLastNull) };
}

/** The text of a small table is repeated by the join, so it is best passed on, tested and grouped as codes. */
function asOwnDictionary(column: Column): Column {
  if (column.encoding !== "bytes") return column;
  const rows = allRows(column.offsets.length - 1);
  const codes = rows.length <= SMALL_DICTIONARY ? new Uint8Array(rows) : new Int16Array(rows);
  return { encoding: "dictionary", validity: column.validity, codes, dictionary: { ...column, validity: null } };
}
