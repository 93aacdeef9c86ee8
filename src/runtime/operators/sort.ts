import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { gatherBatch } from "../../data/gather.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { SortOperator } from "../../planner/operators.js";
import type { Operator, OperatorContext } from "./operator.js";
import { RowBuffer } from "./row-buffer.js";

export function sort({ keys }: SortOperator, columns: readonly ColumnRef[], { memory }: OperatorContext): Operator {
  const buffer = new RowBuffer(columns, memory);
  return {
    process(batch) {
      buffer.add(batch);
      return [];
    },
    *finish(): Iterable<Batch> {
      const { rows, order } = buffer.takeSorted(keys);
      for (let start = 0; start < order.length; start += BATCH_ROWS) {
        yield gatherBatch(rows, order.subarray(start, start + BATCH_ROWS));
      }
    },
  };
}
