import type { ColumnRef } from "../../expr/expr.js";
import type { SortOperator } from "../../planner/operators.js";
import type { Operator, OperatorContext } from "./operator.js";
import { Sorter } from "./spill/sorter.js";

export function sort({ keys }: SortOperator, columns: readonly ColumnRef[], context: OperatorContext): Operator {
  const sorter = new Sorter({ keys, columns }, context);
  return { process: (batch) => sorter.add(batch), finish: () => sorter.sorted() };
}
