import { isInteger } from "../../data/types.js";
import type { Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { conjunctsOf, withoutWidening } from "../conditions.js";
import type { Rule } from "../context.js";
import type { Filter, Limit, Over, Plan } from "../plan.js";
import { rewrite } from "../tree.js";

/** Functions whose value for a row does not depend on the rows after it. */
const RANKINGS = new Set(["ROW_NUMBER", "RANK", "DENSE_RANK"]);

/** Keeps only the leading rows where a limit or a filter on a rank needs no others. Runs after both are pushed down. */
export const useTopN: Rule = (plan) =>
  rewrite(plan, (node) => {
    if (node.kind === "limit") return underLimit(node);
    return node.kind === "filter" && node.input.kind === "over" ? underRanking(node, node.input) : node;
  });

function underLimit(limit: Limit): Plan {
  if (limit.input.kind !== "sort" || limit.count === null) return limit;
  const { input, keys } = limit.input;
  const top: Plan = { kind: "top-n", input, partitionBy: [], keys, count: limit.offset + limit.count, withTies: false };
  return limit.offset === 0 ? top : { ...limit, input: top };
}

function underRanking(filter: Filter, over: Over): Plan {
  if (!over.calls.every(({ name }) => RANKINGS.has(name))) return filter;
  for (const { rank, count } of conjunctsOf(filter.condition).flatMap(upperBound)) {
    const name = over.calls.find(({ output }) => rank.kind === "column" && output.id === rank.id)?.name;
    if (name !== "ROW_NUMBER" && name !== "RANK") continue;
    const { input, partitionBy, orderBy: keys } = over;
    const top: Plan = { kind: "top-n", input, partitionBy, keys, count, withTies: name === "RANK" };
    return { ...filter, input: { ...over, input: top } };
  }
  return filter;
}

function upperBound(condition: Expr): { rank: Expr; count: number }[] {
  if (condition.kind !== "call" || !["<", "<=", "="].includes(condition.name)) return [];
  const [rank, limit] = condition.args;
  const value = constantOf(limit);
  if (typeof value !== "number" || !isInteger(limit.type)) return [];
  return [{ rank: withoutWidening(rank), count: Math.max(1, condition.name === "<" ? value - 1 : value) }];
}
