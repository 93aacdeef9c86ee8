import { compareValues } from "../../../data/compare.js";
import type { SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { ColumnRef, Expr, Frame, FrameBound, SortKey } from "../../../expr/expr.js";
import { valueOf } from "../../../expr/literal.js";

export const BLOCK_VALUES = 4096;

/** Values that are kept off the JavaScript heap. They are appended `BLOCK_VALUES` at a time. */
export interface ValueList {
  append(values: readonly Value[]): void;
  at(index: number): Value;
}

/** The rows of one partition, in the order of an OVER clause. Positions count from its start. */
export abstract class Partition {
  length = 0;

  constructor(
    private readonly columns: readonly ColumnRef[],
    private readonly orderBy: readonly SortKey[],
  ) {}

  abstract peersStart(row: number): number;

  abstract peersEnd(row: number): number;

  /** A list that lies where the rows do. */
  abstract newList(type: SqlType): ValueList;

  protected abstract columnReader(index: number, type: SqlType): (row: number) => Value;

  /** Reads a column or a literal. Anything else has been made a column beforehand. */
  reader(expr: Expr): (row: number) => Value {
    if (expr.kind === "literal") {
      const value = valueOf(expr);
      return () => value;
    }
    const index = this.columns.findIndex(({ id }) => id === (expr as ColumnRef).id);
    return this.columnReader(index, expr.type);
  }

  /** For each row, the first row of its frame (`start`) or the one after the last (`end`). Both only move forward. */
  edge(frame: Frame, side: "start" | "end"): (row: number) => number {
    const bound: FrameBound = frame[side];
    const past = side === "start" ? 0 : 1;
    const peersEdge = (row: number): number => (side === "start" ? this.peersStart(row) : this.peersEnd(row));
    switch (bound.kind) {
      case "unbounded":
        return () => past * this.length;
      case "current":
        return frame.unit === "rows" ? (row) => row + past : peersEdge;
      case "offset":
        return (row) => Math.max(0, Math.min(row + bound.rows + past, this.length));
      case "value": {
        const [limitOf, keyOf] = [this.reader(bound.limit), this.reader(this.orderBy[0].column)];
        let found = 0;
        return (row) => (keyOf(row) === null ? peersEdge(row) : (found = this.seek(keyOf, limitOf(row), past, found)));
      }
    }
  }

  /**
   * The first row that is not before `limit` in the window's order or, with `past`, that is after it. It walks from the
   * last answer, which is near, where a binary search would read all over a partition on disk.
   */
  private seek(keyOf: (row: number) => Value, limit: Value, past: number, from: number): number {
    const { descending, nullsFirst } = this.orderBy[0];
    const isBefore = (row: number): boolean => {
      const key = keyOf(row);
      const order = key === null ? (nullsFirst ? -1 : 1) : Math.sign(compareValues(key, limit)) * (descending ? -1 : 1);
      return order < past;
    };
    let row = Math.min(from, this.length);
    while (row > 0 && !isBefore(row - 1)) row--;
    while (row < this.length && isBefore(row)) row++;
    return row;
  }
}
