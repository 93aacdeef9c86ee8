import type { Batch, Column } from "../../../data/batch.js";
import { columnOf } from "../../../data/builders.js";
import { readValue } from "../../../data/read.js";
import type { SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { ColumnRef, SortKey } from "../../../expr/expr.js";
import { type Comparator, comparator } from "../../codegen/comparator.js";
import { runsOf } from "../row-buffer.js";
import { BLOCK_VALUES, Partition, type ValueList } from "./partition.js";

/** Rows in memory, seen one partition at a time. */
export class HeldPartition extends Partition {
  private offset = 0;
  private readonly byOrder: Comparator;
  private readonly peerStarts: Int32Array;
  private readonly peerEnds: Int32Array;

  constructor(
    private readonly rows: Batch,
    columns: readonly ColumnRef[],
    orderBy: readonly SortKey[],
  ) {
    super(columns, orderBy);
    this.byOrder = comparator(orderBy, columns, rows);
    this.peerStarts = new Int32Array(rows.length);
    this.peerEnds = new Int32Array(rows.length);
  }

  moveTo(start: number, end: number): void {
    this.offset = start;
    this.length = end - start;
    for (const [first, after] of runsOf(this.byOrder, start, end)) {
      for (let row = first - start; row < after - start; row++) {
        this.peerStarts[row] = first - start;
        this.peerEnds[row] = after - start;
      }
    }
  }

  peersStart(row: number): number {
    return this.peerStarts[row];
  }

  peersEnd(row: number): number {
    return this.peerEnds[row];
  }

  newList(type: SqlType): ValueList {
    const blocks: Column[] = [];
    return {
      append: (values) => blocks.push(columnOf(type, values)),
      at: (index) => readValue(blocks[Math.floor(index / BLOCK_VALUES)], type, index % BLOCK_VALUES),
    };
  }

  protected columnReader(index: number, type: SqlType): (row: number) => Value {
    const column = this.rows.columns[index];
    return (row) => readValue(column, type, this.offset + row);
  }
}
