import { isVolatile } from "../../expr/build.js";
import type { AggregateCall, Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import { columnsIn, exprKey } from "../../expr/walk.js";
import type { PlannerContext } from "../context.js";
import { filteredArguments } from "../filtered-arguments.js";

/** Restates calls so that their arguments are columns or literals, and their filters columns. */
export function withColumnArguments<Call extends AggregateCall>(
  given: readonly Call[],
  context: PlannerContext,
): { calls: Call[]; assignments: Assignment[]; columns: ColumnRef[] } {
  const computed = new Map<string | symbol, Assignment>();
  const asColumn = (expr: Expr): ColumnRef => {
    if (expr.kind === "column") return expr;
    const key = isVolatile(expr) ? Symbol() : exprKey(expr);
    const assignment = computed.get(key) ?? { output: context.newColumn({ name: "argument", type: expr.type }), expr };
    computed.set(key, assignment);
    return assignment.output;
  };
  const calls = given.map((each) => ({
    ...each,
    args: filteredArguments(each).map((arg) => (arg.kind === "literal" ? arg : asColumn(arg))),
    filter: each.filter && asColumn(each.filter),
  }));
  const columns = columnsIn(calls.flatMap(({ args, filter }) => args.concat(filter ?? [])));
  return { calls, assignments: [...computed.values()], columns };
}
