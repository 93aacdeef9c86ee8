import type { Column } from "../../../../data/batch.js";
import type { SqlType } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell } from "../../../state/cells.js";
import type { EncodedRows } from "../../../state/encoded-rows.js";
import { PREFETCH_ROWS } from "../../../state/key-index.js";
import { ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import { RowCodec } from "../../../state/row-codec.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator, TakenRows } from "./aggregator.js";

/** With fewer rows, finding the repeats costs more than it saves. */
const MIN_ROWS = 32;

/** Shows another aggregator each value when it first appears, and takes it back when its last row goes. */
export class Distinct implements Aggregator {
  private readonly seen: ItemMap;
  private readonly counts: NumberCell;
  private readonly codec: RowCodec;
  /** The rows that are to be looked up next. */
  private readonly chosen = {
    rows: new Int32Array(PREFETCH_ROWS),
    owners: new Int32Array(PREFETCH_ROWS),
    folds: new Int32Array(PREFETCH_ROWS),
    amounts: new Int32Array(PREFETCH_ROWS),
  };

  constructor(
    table: Table,
    private readonly types: readonly SqlType[],
    private readonly inner: Aggregator,
  ) {
    this.seen = new ItemMap(table, types);
    this.counts = this.seen.number();
    this.codec = new RowCodec(types, "equal");
  }

  add(entry: number, args: Encoded, times: number, fold?: number): void {
    const item = this.seen.add(entry, args, fold);
    const before = this.counts.get(item);
    const isThere = this.counts.add(item, times) > 0;
    if (isThere !== before > 0) this.inner.add(entry, args, isThere ? 1 : -1);
    if (!isThere) this.seen.remove(item);
  }

  /** A value that recurs in a group within the batch is looked up once. */
  addColumns({ entries, signs, recurrences }: TakenRows, args: readonly Column[]): boolean {
    if (signs.length < MIN_ROWS || signs.includes(-1)) return false;
    const { firsts, encoded } = recurrences.of(args, this.types, this.codec);
    const times = timesOf(firsts, signs);
    const { rows, owners, folds, amounts } = this.chosen;
    let count = 0;
    for (let row = 0; row < signs.length; row++) {
      const amount = signs[row] * times[firsts[row]];
      if (amount === 0) continue;
      times[firsts[row]] = 0;
      rows[count] = row;
      owners[count] = entries[row];
      folds[count] = encoded.folds[row];
      amounts[count++] = amount;
      if (count < PREFETCH_ROWS) continue;
      this.addChosen(encoded, count);
      count = 0;
    }
    this.addChosen(encoded, count);
    return true;
  }

  merge(entry: number, source: number): void {
    const { seen } = this;
    for (let item = seen.first(source); item !== NONE; item = seen.next(item)) {
      this.add(entry, seen.key(item), this.counts.get(item));
    }
  }

  result(entry: number): Value {
    return this.inner.result(entry);
  }

  private addChosen(encoded: EncodedRows, count: number): void {
    const { rows, owners, folds, amounts } = this.chosen;
    this.seen.prefetch(owners, folds, 0, count);
    for (let at = 0; at < count; at++) this.add(owners[at], encoded.at(rows[at]), amounts[at], folds[at]);
  }
}

/** By a value's first row, how many rows add it. */
function timesOf(firsts: Int32Array, signs: Int8Array): Int32Array {
  const times = new Int32Array(signs.length);
  for (let row = 0; row < signs.length; row++) times[firsts[row]] += signs[row];
  return times;
}
