import { type Column, isValid } from "../../../../data/batch.js";
import type { Exact } from "../../../../data/exact.js";
import type { Value } from "../../../../data/value.js";
import { ByteReader, type Encoded } from "../../../state/bytes.js";
import type { NumberCell } from "../../../state/cells.js";
import type { RowCodec } from "../../../state/row-codec.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator, TakenRows } from "./aggregator.js";
import { ExactCell } from "./exact-cell.js";

/** Goes from a sum and the count of its terms, which may be 0, to a result. */
export type FinishSum = (sum: Exact, count: number) => Value;

export class Count implements Aggregator {
  private readonly counts: NumberCell;

  constructor(
    table: Table,
    private readonly codec: RowCodec,
  ) {
    this.counts = table.number();
  }

  add(entry: number, args: Encoded, sign: number): void {
    if (!this.codec.hasNull(args)) this.counts.add(entry, sign);
  }

  addColumns({ entries, signs }: TakenRows, args: readonly Column[]): boolean {
    if (args.length > 1) return false;
    const validity = args.length === 0 ? null : args[0].validity;
    if (validity === null) this.counts.addEach(entries, signs);
    for (let row = 0; validity !== null && row < signs.length; row++) {
      if (signs[row] !== 0 && isValid(validity, row)) this.counts.add(entries[row], signs[row]);
    }
    return true;
  }

  merge(entry: number, source: number): void {
    this.counts.add(entry, this.counts.get(source));
  }

  result(entry: number): Value {
    return this.counts.get(entry);
  }
}

export class ExactSum implements Aggregator {
  private readonly reader = new ByteReader();
  private readonly counts: NumberCell;
  private readonly sums: ExactCell;

  constructor(
    table: Table,
    private readonly finish: FinishSum,
  ) {
    this.counts = table.number();
    this.sums = new ExactCell(table);
  }

  add(entry: number, args: Encoded, sign: number): void {
    if (this.reader.open(args).skipNull()) return;
    const value = this.reader.exact();
    this.counts.add(entry, sign);
    this.sums.add(entry, sign > 0 ? value : -value);
  }

  addColumns({ entries, signs }: TakenRows, [column]: readonly Column[]): boolean {
    if (column.encoding !== "number") return false;
    const { values, validity } = column;
    for (let row = 0; row < signs.length; row++) {
      if (signs[row] === 0 || !isValid(validity, row)) continue;
      this.counts.add(entries[row], signs[row]);
      this.sums.add(entries[row], signs[row] * values[row]);
    }
    return true;
  }

  merge(entry: number, source: number): void {
    this.counts.add(entry, this.counts.get(source));
    this.sums.add(entry, this.sums.get(source));
  }

  result(entry: number): Value {
    return this.finish(this.sums.get(entry), this.counts.get(entry));
  }
}

/** Infinities cannot be subtracted again, so they are counted instead. A NaN counts as one of each. */
export class FloatingSum implements Aggregator {
  private readonly reader = new ByteReader();
  private readonly counts: NumberCell;
  private readonly sums: NumberCell;
  private readonly positive: NumberCell;
  private readonly negative: NumberCell;

  constructor(
    table: Table,
    private readonly finish: FinishSum,
  ) {
    this.counts = table.number();
    this.sums = table.number();
    this.positive = table.number();
    this.negative = table.number();
  }

  add(entry: number, args: Encoded, sign: number): void {
    if (this.reader.open(args).skipNull()) return;
    const value = this.reader.number();
    if (Number.isFinite(value)) this.sums.add(entry, sign * value);
    else {
      if (value !== -Infinity) this.positive.add(entry, sign);
      if (value !== Infinity) this.negative.add(entry, sign);
    }
    // Rounding errors go with the last term.
    if (this.counts.add(entry, sign) === 0) this.sums.set(entry, 0);
  }

  merge(entry: number, source: number): void {
    for (const cell of [this.counts, this.sums, this.positive, this.negative]) cell.add(entry, cell.get(source));
  }

  result(entry: number): Value {
    const infinite = (this.positive.get(entry) > 0 ? Infinity : 0) - (this.negative.get(entry) > 0 ? Infinity : 0);
    return this.finish(this.sums.get(entry) + infinite, this.counts.get(entry));
  }
}
