import { columnOf } from "../../../data/builders.js";
import { comparerOf } from "../../../data/compare.js";
import type { SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { ColumnRef, SortKey } from "../../../expr/expr.js";
import type { SpillSpace } from "../spill/spill-space.js";
import { spilledColumn } from "../spill/spilled-column.js";
import { SpilledRows } from "../spill/spilled-rows.js";
import { Partition, type ValueList } from "./partition.js";

/** One partition that does not fit in memory. */
export class SpilledPartition extends Partition {
  private readonly ties: readonly ((a: number, b: number) => boolean)[];
  /** Those of the row that was last asked about. */
  private peers = { start: 0, end: 0 };

  constructor(
    private readonly rows: SpilledRows,
    columns: readonly ColumnRef[],
    orderBy: readonly SortKey[],
    private readonly space: SpillSpace,
  ) {
    super(columns, orderBy);
    this.length = rows.length;
    this.ties = orderBy.map(({ column }) => {
      const [valueOf, compare] = [this.reader(column), comparerOf(column.type)];
      return (a, b) => compare(valueOf(a), valueOf(b)) === 0;
    });
  }

  peersStart(row: number): number {
    return this.peersOf(row).start;
  }

  peersEnd(row: number): number {
    return this.peersOf(row).end;
  }

  newList(type: SqlType): ValueList {
    const stored = new SpilledRows([type], this.space);
    return {
      append: (values) => stored.add({ length: values.length, columns: [columnOf(type, values)] }),
      at: spilledColumn(stored, 0, type),
    };
  }

  protected columnReader(index: number, type: SqlType): (row: number) => Value {
    return spilledColumn(this.rows, index, type);
  }

  private peersOf(row: number): { start: number; end: number } {
    if (row >= this.peers.start && row < this.peers.end) return this.peers;
    const isPeer = (other: number): boolean => this.ties.every((tie) => tie(row, other));
    let [start, end] = [row, row + 1];
    while (start > 0 && isPeer(start - 1)) start--;
    while (end < this.length && isPeer(end)) end++;
    return (this.peers = { start, end });
  }
}
