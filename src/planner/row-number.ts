import { BIGINT } from "../data/types.js";
import type { ColumnRef, Frame, SortKey } from "../expr/expr.js";
import type { PlannerContext } from "./context.js";
import type { Plan } from "./plan.js";

const UP_TO_CURRENT_ROW: Frame = { unit: "rows", start: { kind: "unbounded" }, end: { kind: "current" } };

/** Adds a column that counts the rows of each partition from 1. */
export function numberRows(
  input: Plan,
  partitionBy: readonly ColumnRef[],
  orderBy: readonly SortKey[],
  context: PlannerContext,
): { plan: Plan; number: ColumnRef } {
  const output = context.newColumn({ name: "row_number", type: BIGINT });
  const calls = [{ name: "ROW_NUMBER", args: [], distinct: false, filter: null, frame: UP_TO_CURRENT_ROW, output }];
  return { plan: { kind: "over", input, partitionBy, orderBy, calls }, number: output };
}
