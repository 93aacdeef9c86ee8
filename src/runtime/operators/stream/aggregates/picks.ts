import { type Column, isValid } from "../../../../data/batch.js";
import { type SqlType, storageOf } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import { ByteReader, type Encoded } from "../../../state/bytes.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import { NONE } from "../../../state/part.js";
import { ASCENDING, SortedItems } from "../../../state/sorted-items.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator, TakenRows } from "./aggregator.js";

export type PickName = "MIN" | "MAX" | "FIRST_VALUE" | "LAST_VALUE";

const BY_VALUE = [ASCENDING];
const SEEN_ENTRIES = 512;

/** Keeps one of the values that are not NULL, for an input that only inserts. */
export class Picked implements Aggregator {
  private readonly kept: RowCell;
  private readonly reader = new ByteReader();
  /** By the low bits of an entry: the latest such entry of this batch, and its kept number, negated for MIN. */
  private readonly seenEntries = new Int32Array(SEEN_ENTRIES);
  private readonly seenBests = new Float64Array(SEEN_ENTRIES);

  constructor(
    table: Table,
    private readonly type: SqlType,
    private readonly name: PickName,
  ) {
    this.kept = table.row([type]);
  }

  add(entry: number, args: Encoded): void {
    const { kept } = this;
    if (!kept.codec.hasNull(args) && (!kept.has(entry) || this.replaces(entry, args))) kept.set(entry, args);
  }

  /** Most rows lose against the kept value, and need not be encoded to find that out. */
  addColumns({ entries, signs }: TakenRows, args: readonly Column[]): boolean {
    const { kept, reader, name } = this;
    const [column] = args;
    if (column.encoding !== "number" || storageOf(this.type) !== "exact" || (name !== "MIN" && name !== "MAX"))
      return false;
    const { values, validity } = column;
    const direction = name === "MAX" ? 1 : -1;
    const { seenEntries, seenBests } = this;
    seenEntries.fill(NONE);
    for (let row = 0; row < signs.length; row++) {
      if (signs[row] === 0 || !isValid(validity, row)) continue;
      const entry = entries[row];
      const slot = entry & (SEEN_ENTRIES - 1);
      if (seenEntries[slot] !== entry) {
        seenEntries[slot] = entry;
        // A bigint is rounded, but stays beyond every value of this column.
        seenBests[slot] = kept.has(entry) ? direction * Number(reader.open(kept.get(entry)).exact()) : -Infinity;
      }
      if (direction * values[row] <= seenBests[slot]) continue;
      seenBests[slot] = direction * values[row];
      kept.set(entry, kept.codec.encode(args, row));
    }
    return true;
  }

  merge(entry: number, source: number): void {
    if (this.kept.has(source)) this.add(entry, this.kept.get(source));
  }

  result(entry: number): Value {
    return this.kept.has(entry) ? this.kept.codec.valueAt(this.kept.get(entry), 0) : null;
  }

  private replaces(entry: number, value: Encoded): boolean {
    const { kept, name } = this;
    if (name === "FIRST_VALUE" || name === "LAST_VALUE") return name === "LAST_VALUE";
    const order = kept.codec.compare(value, kept.get(entry), BY_VALUE);
    return name === "MIN" ? order < 0 : order > 0;
  }
}

/** MIN or MAX under retraction: every value, in order, with how often it occurs. */
export class Extreme implements Aggregator {
  private readonly values: SortedItems;
  private readonly counts: NumberCell;

  constructor(
    table: Table,
    type: SqlType,
    private readonly name: "MIN" | "MAX",
  ) {
    this.values = new SortedItems(table, [type]);
    this.counts = this.values.number();
  }

  add(entry: number, args: Encoded, times: number): void {
    if (this.values.codec.hasNull(args)) return;
    const item = this.values.add(entry, args);
    if (this.counts.add(item, times) <= 0) this.values.remove(item);
  }

  merge(entry: number, source: number): void {
    const { values } = this;
    for (let item = values.first(source); item !== NONE; item = values.next(item)) {
      this.add(entry, values.key(item), this.counts.get(item));
    }
  }

  result(entry: number): Value {
    const { values } = this;
    const item = this.name === "MIN" ? values.first(entry) : values.last(entry);
    return item === NONE ? null : values.codec.valueAt(values.key(item), 0);
  }
}
