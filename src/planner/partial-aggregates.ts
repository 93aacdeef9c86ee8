import type { AggregateCall, Expr } from "../expr/expr.js";

/** The function that merges each function's partial results. */
const MERGED_BY: ReadonlyMap<string, string> = new Map([
  ["COUNT", "$SUM"],
  ["$SUM", "$SUM"],
  ["MIN", "MIN"],
  ["MAX", "MAX"],
]);

/** Whether an aggregate can be computed from its results for parts of the rows. */
export function isMergeable({ name, distinct }: AggregateCall): boolean {
  return MERGED_BY.has(name) && !distinct;
}

/** Gives the result of `whole` from those for the parts. */
export function mergeOf(whole: AggregateCall, partialResult: Expr): AggregateCall {
  return { ...whole, name: MERGED_BY.get(whole.name)!, args: [partialResult], filter: null };
}
