import type { SqlType } from "../../../../data/types.js";
import type { Value } from "../../../../data/value.js";
import type { Encoded } from "../../../state/bytes.js";
import type { NumberCell } from "../../../state/cells.js";
import { ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "./aggregator.js";

/** Shows another aggregator each value when it first appears, and takes it back when its last row goes. */
export class Distinct implements Aggregator {
  private readonly seen: ItemMap;
  private readonly counts: NumberCell;

  constructor(
    table: Table,
    types: readonly SqlType[],
    private readonly inner: Aggregator,
  ) {
    this.seen = new ItemMap(table, types);
    this.counts = this.seen.number();
  }

  add(entry: number, args: Encoded, times: number): void {
    const item = this.seen.add(entry, args);
    const before = this.counts.get(item);
    const isThere = this.counts.add(item, times) > 0;
    if (isThere !== before > 0) this.inner.add(entry, args, isThere ? 1 : -1);
    if (!isThere) this.seen.remove(item);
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
}
