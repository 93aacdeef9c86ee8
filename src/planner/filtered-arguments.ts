import { call } from "../expr/build.js";
import type { AggregateCall, Expr } from "../expr/expr.js";
import { literal } from "../expr/literal.js";
import { isSafe } from "../expr/safety.js";

/** A call's arguments, fit to be computed for every row: one that can fail is NULL where the call's FILTER drops it. */
export function filteredArguments({ args, filter }: AggregateCall): Expr[] {
  return args.map((arg) =>
    filter === null || isSafe(arg) ? arg : call("CASE", [filter, arg, literal(arg.type, null)]),
  );
}
