import { multiply } from "../../../../data/exact.js";
import type { Value } from "../../../../data/value.js";
import type { ExactSpread, FloatingSpread } from "../../../../functions/aggregate/statistics.js";
import { ByteReader, type Encoded } from "../../../state/bytes.js";
import type { NumberCell } from "../../../state/cells.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "./aggregator.js";
import { ExactCell } from "./exact-cell.js";

/** The variance family over exact values. One plain accumulator turns any entry's moments into a result. */
export class ExactMoments implements Aggregator {
  private readonly reader = new ByteReader();
  private readonly counts: NumberCell;
  private readonly sums: ExactCell;
  private readonly squares: ExactCell;

  constructor(
    table: Table,
    private readonly plain: ExactSpread,
  ) {
    this.counts = table.number();
    this.sums = new ExactCell(table);
    this.squares = new ExactCell(table);
  }

  add(entry: number, args: Encoded, sign: number): void {
    if (this.reader.open(args).skipNull()) return;
    const value = this.reader.exact();
    const signed = multiply(value, sign);
    this.counts.add(entry, sign);
    this.sums.add(entry, signed);
    this.squares.add(entry, multiply(signed, value));
  }

  merge(entry: number, source: number): void {
    this.counts.add(entry, this.counts.get(source));
    this.sums.add(entry, this.sums.get(source));
    this.squares.add(entry, this.squares.get(source));
  }

  result(entry: number): Value {
    this.plain.count = this.counts.get(entry);
    this.plain.sum = this.sums.get(entry);
    this.plain.squares = this.squares.get(entry);
    return this.plain.result();
  }
}

const MOMENTS = ["count", "sum", "squares", "mean", "deviations"] as const;

/** The same over floating-point values, which cannot be taken back without losing digits. */
export class FloatingMoments implements Aggregator {
  private readonly reader = new ByteReader();
  private readonly cells: readonly NumberCell[];

  constructor(
    table: Table,
    private readonly plain: FloatingSpread,
  ) {
    this.cells = MOMENTS.map(() => table.number());
  }

  add(entry: number, args: Encoded): void {
    if (this.reader.open(args).skipNull()) return;
    this.load(entry).add(this.reader.number());
    for (let index = 0; index < MOMENTS.length; index++) this.cells[index].set(entry, this.plain[MOMENTS[index]]);
  }

  merge(entry: number, source: number): void {
    const [counts, sums, squares, means, deviations] = this.cells;
    const [own, added] = [counts.get(entry), counts.get(source)];
    if (added === 0) return;
    const shift = means.get(source) - means.get(entry);
    const share = added / (own + added);
    for (const cell of [counts, sums, squares, deviations]) cell.add(entry, cell.get(source));
    means.add(entry, shift * share);
    if (own > 0) deviations.add(entry, shift * shift * own * share);
  }

  result(entry: number): Value {
    return this.load(entry).result();
  }

  private load(entry: number): FloatingSpread {
    for (let index = 0; index < MOMENTS.length; index++) this.plain[MOMENTS[index]] = this.cells[index].get(entry);
    return this.plain;
  }
}
