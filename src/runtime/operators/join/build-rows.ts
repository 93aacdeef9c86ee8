import { type Batch, BATCH_ROWS } from "../../../data/batch.js";
import { columnOf } from "../../../data/builders.js";
import { allRows, gatherColumn } from "../../../data/gather.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { HashJoinOperator } from "../../../planner/operators.js";
import type { Operator } from "../operator.js";
import type { JoinTable } from "./join-table.js";

export function givesBuildRows({ type }: HashJoinOperator): boolean {
  return type === "build-outer" || type === "full" || type === "build-semi" || type === "build-anti";
}

/** Follows the probe of a join that preserves its build side, and adds the rows that are only known at the end. */
export class BuildRows implements Operator {
  constructor(
    private readonly join: HashJoinOperator,
    private readonly table: JoinTable,
    private readonly matched: Uint8Array,
    private readonly columns: readonly ColumnRef[],
  ) {}

  process(batch: Batch): Batch[] {
    return [batch];
  }

  *finish(): Iterable<Batch> {
    const wanted = this.join.type === "build-semi" ? 1 : 0;
    const rows = allRows(this.table.length);
    let count = 0;
    for (let row = 0; row < rows.length; row++) if (this.matched[row] === wanted) rows[count++] = row;
    for (let start = 0; start < count; start += BATCH_ROWS) {
      yield this.batchOf(rows.subarray(start, Math.min(start + BATCH_ROWS, count)));
    }
  }

  private batchOf(rows: Int32Array): Batch {
    const columns = this.columns.map(({ id, type }) => {
      const index = this.join.buildColumns.findIndex((column) => column.id === id);
      if (index >= 0) return gatherColumn(this.table.rows.columns[index], rows);
      return columnOf(type, new Array<null>(rows.length).fill(null));
    });
    return { length: rows.length, columns };
  }
}
