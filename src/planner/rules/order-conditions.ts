import { storageOf } from "../../data/types.js";
import type { Expr } from "../../expr/expr.js";
import { isSafe } from "../../expr/safety.js";
import { conjunctsOf } from "../conditions.js";
import type { Rule } from "../context.js";
import { selectivity } from "../estimates/selectivity.js";
import { filter } from "../plan.js";
import { rewrite } from "../tree.js";

/** Tests first what drops the most rows for the least work. What can fail comes last, in the order written. */
export const orderConditions: Rule = (plan, { estimate }) =>
  rewrite(plan, (node) => {
    if (node.kind !== "filter") return node;
    const input = estimate(node.input);
    const conditions = conjunctsOf(node.condition);
    const ranked = conditions
      .filter(isSafe)
      .map((condition) => ({ condition, merit: (1 - selectivity(condition, input)) / effort(condition) }))
      .sort((a, b) => b.merit - a.merit);
    return filter(node.input, [
      ...ranked.map(({ condition }) => condition),
      ...conditions.filter((each) => !isSafe(each)),
    ]);
  });

/** In comparisons of numbers. */
function effort(expr: Expr): number {
  if (expr.kind !== "call") return expr.kind === "column" && storageOf(expr.type) === "text" ? 2 : 0.25;
  const own = /^([<>=+*-]+|AND|OR|NOT|IN|IS .*)$/.test(expr.name) ? 0.5 : 10;
  return (expr.name === "IN" ? expr.args.slice(0, 4) : expr.args).reduce((sum, arg) => sum + effort(arg), own);
}
