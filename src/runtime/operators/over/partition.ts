import type { Batch } from "../../../data/batch.js";
import { compareValues } from "../../../data/compare.js";
import { readValue } from "../../../data/read.js";
import type { Value } from "../../../data/value.js";
import type { ColumnRef, Expr, Frame, FrameBound, SortKey } from "../../../expr/expr.js";
import { valueOf } from "../../../expr/literal.js";
import { type Comparator, comparator } from "../../codegen/comparator.js";
import { runsOf } from "../row-buffer.js";

/** Rows in the order of an OVER clause, seen one partition at a time. Positions count from the partition's start. */
export class Partition {
  length = 0;
  private offset = 0;
  private readonly byOrder: Comparator;
  private readonly peerStarts: Int32Array;
  private readonly peerEnds: Int32Array;

  constructor(
    private readonly rows: Batch,
    private readonly columns: readonly ColumnRef[],
    private readonly orderBy: readonly SortKey[],
  ) {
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

  /** Reads a column or a literal. Anything else has been made a column beforehand. */
  reader(expr: Expr): (row: number) => Value {
    if (expr.kind === "literal") {
      const value = valueOf(expr);
      return () => value;
    }
    const column = this.rows.columns[this.columns.findIndex(({ id }) => id === (expr as ColumnRef).id)];
    return (row) => readValue(column, expr.type, this.offset + row);
  }

  /** For each row, the first row of its frame (`start`) or the one after the last (`end`). Both only move forward. */
  edge(frame: Frame, side: "start" | "end"): (row: number) => number {
    const bound: FrameBound = frame[side];
    const past = side === "start" ? 0 : 1;
    const peersEdge = (row: number): number => (side === "start" ? this.peerStarts : this.peerEnds)[row];
    switch (bound.kind) {
      case "unbounded":
        return () => past * this.length;
      case "current":
        return frame.unit === "rows" ? (row) => row + past : peersEdge;
      case "offset":
        return (row) => Math.max(0, Math.min(row + bound.rows + past, this.length));
      case "value": {
        const [limitOf, keyOf] = [this.reader(bound.limit), this.reader(this.orderBy[0].column)];
        return (row) => (keyOf(row) === null ? peersEdge(row) : this.search(keyOf, limitOf(row), past));
      }
    }
  }

  /** The first row that is not before `limit` in the window's order or, with `past`, that is after it. */
  private search(keyOf: (row: number) => Value, limit: Value, past: number): number {
    const { descending, nullsFirst } = this.orderBy[0];
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const key = keyOf(middle);
      const order = key === null ? (nullsFirst ? -1 : 1) : Math.sign(compareValues(key, limit)) * (descending ? -1 : 1);
      if (order < past) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
