import { add, type Exact } from "../../../../data/exact.js";
import { BIGINT } from "../../../../data/types.js";
import type { NumberCell, RowCell } from "../../../state/cells.js";
import type { Table } from "../../../state/table.js";

/** A whole number of any size for each entry. NaN stands for one that is beyond a double, and is kept aside. */
export class ExactCell {
  private readonly safe: NumberCell;
  private readonly aside: RowCell;

  constructor(table: Table) {
    this.safe = table.number();
    this.aside = table.row([BIGINT]);
  }

  get(entry: number): Exact {
    const value = this.safe.get(entry);
    return Number.isNaN(value) ? (this.aside.values(entry)[0] as Exact) : value;
  }

  add(entry: number, amount: Exact): void {
    const plainSum = typeof amount === "number" ? this.safe.get(entry) + amount : NaN;
    if (Math.abs(plainSum) <= Number.MAX_SAFE_INTEGER) this.safe.set(entry, plainSum);
    else this.addAnySize(entry, amount);
  }

  private addAnySize(entry: number, amount: Exact): void {
    const sum = add(this.get(entry), amount);
    this.safe.set(entry, typeof sum === "number" ? sum : NaN);
    if (typeof sum === "number") this.aside.clear(entry);
    else this.aside.set(entry, this.aside.codec.encodeValues([sum]));
  }
}
