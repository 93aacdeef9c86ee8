import { assert } from "../common/assert.js";
import { type Batch, BATCH_ROWS } from "../data/batch.js";
import { batchOf } from "../data/builders.js";
import { compareValues } from "../data/compare.js";
import { ensureHeapRoom } from "../data/heap.js";
import { readRows } from "../data/read.js";
import { readableSlices } from "../data/readable-slices.js";
import { INSERT, isRetraction, type RowKind } from "../data/row-kind.js";
import { type SqlType, TINYINT } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { ResultOrder, ResultSet } from "./outcome.js";

export interface RowChange {
  readonly kind: RowKind;
  readonly values: Value[];
}

/** The rows of one of the result's batches. */
export function* changesOf(batch: Batch, result: ResultSet): Iterable<RowChange> {
  for (const slice of readableSlices(batch)) yield* changesOfSlice(slice, result);
}

/** The same for one of a batch's `readableSlices`. */
export function changesOfSlice(slice: Batch, { columns, stream }: ResultSet): RowChange[] {
  const rows = readRows(slice, [...columns.map(({ type }) => type), TINYINT]);
  return rows.map((values) => ({ kind: stream?.updating ? (values.pop() as RowKind) : INSERT, values }));
}

/** A smaller table is not what fills the calling program's heap. */
const MIN_CHECKED_ROWS = 1024;
const FINAL_TABLE_ADVICE =
  "The final table of a stream that updates its rows is kept there. Read the changes as they come, with `stream` or " +
  "--format jsonl, or run the query as a batch.";

/** The table that a changelog has built so far. */
export class FoldedTable {
  private readonly entries = new Map<string, { readonly values: Value[]; count: number }>();

  constructor(private readonly result: ResultSet) {}

  apply(batch: Batch): void {
    for (const { kind, values } of changesOf(batch, this.result)) {
      const key = keyOf(values);
      const entry = this.entries.get(key) ?? { values, count: 0 };
      entry.count += isRetraction(kind) ? -1 : 1;
      assert(entry.count >= 0, "a stream only withdraws rows that it gave");
      if (entry.count === 0) this.entries.delete(key);
      else this.entries.set(key, entry);
    }
    if (this.entries.size >= MIN_CHECKED_ROWS) ensureHeapRoom(FINAL_TABLE_ADVICE);
  }

  /** As the query sorts them, and otherwise in the order in which they last changed. */
  rows(): Value[][] {
    const rows = [...this.entries.values()].flatMap(({ values, count }) => Array<Value[]>(count).fill(values));
    const order = this.result.stream?.order ?? [];
    return order.length === 0 ? rows : rows.sort((a, b) => compareRows(a, b, order));
  }
}

function compareRows(first: Value[], second: Value[], order: readonly ResultOrder[]): number {
  for (const { position, descending, nullsFirst } of order) {
    const [a, b] = [first[position], second[position]];
    const isReversed = a === null || b === null ? !nullsFirst : descending;
    const sign = compareValues(a, b);
    if (sign !== 0) return isReversed ? -sign : sign;
  }
  return 0;
}

/** A result's rows once every update has been applied. Rows that cannot be withdrawn are passed on as they come. */
export function finalTable(result: ResultSet): ResultSet {
  if (!result.stream?.updating) return result;
  async function* batches(): AsyncGenerator<Batch> {
    const table = new FoldedTable(result);
    for await (const batch of result.batches) table.apply(batch);
    const types = result.columns.map(({ type }) => type);
    yield* inBatches(types, table.rows());
  }
  return { ...result, stream: { ...result.stream, updating: false }, batches: batches() };
}

export function* inBatches(types: readonly SqlType[], rows: readonly Value[][]): Generator<Batch> {
  for (let at = 0; at < rows.length; at += BATCH_ROWS) yield batchOf(types, rows.slice(at, at + BATCH_ROWS));
}

/** Equal for equal values of one type. */
export function keyOf(value: Value): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Uint8Array) return `x${Buffer.from(value).toString("hex")}`;
  return typeof value === "object" && value !== null ? `[${value.map(keyOf).join()}]` : String(value);
}
