import { call } from "../../expr/build.js";
import type { ColumnRef } from "../../expr/expr.js";
import { RUNTIME_FILTER } from "../../options/planner-options.js";
import { outputIdsOf, outputsOf, select } from "../columns.js";
import { splitJoinCondition, withoutWidening } from "../conditions.js";
import type { PlannerContext, Rule } from "../context.js";
import { type Join, join, type Plan } from "../plan.js";
import { mapInputs, rewrite } from "../tree.js";

/** Estimates are rough, so a filter must promise to save this many times what it takes to hand its keys over. */
const REQUIRED_RETURN = 3;

/** Each try estimates the whole join again, so trying every key would take quadratic time. */
const MAX_KEYS_TRIED = 8;

/**
 * Where a large input would be aggregated, shuffled or built into a table only to be joined with a small one, first
 * drops its rows whose key is not on the small side. The small side is computed once, for the filter and the join.
 */
export const addRuntimeFilters: Rule = (plan, context) =>
  RUNTIME_FILTER.read(context.settings)
    ? rewrite(plan, (node) => (node.kind === "join" && node.type !== "full" ? cheapest(node, context) : node))
    : plan;

function cheapest(plan: Join, context: PlannerContext): Plan {
  const { costs, estimate } = context;
  const mayDropLeft = plan.type === "inner" || plan.type === "semi";
  let best = { plan, cost: costs.total(plan) };
  for (const { left, right, nullsEqual } of splitJoinCondition(plan).keys.slice(0, MAX_KEYS_TRIED)) {
    if (nullsEqual || left.kind !== "column" || right.kind !== "column") continue;
    const keys = { left, right };
    for (const large of mayDropLeft ? (["left", "right"] as const) : (["right"] as const)) {
      const small = large === "left" ? "right" : "left";
      const source = plan[small];
      const overhead = REQUIRED_RETURN * costs.handOver(source);
      if (costs.total(plan) - costs.total(source) < overhead) continue;

      const reduced = reduce(plan[large], keys[large], readKey(source, keys[small], context));
      const prefiltered = estimate(reduced).rows / estimate(plan[large]).rows;
      const shared: Plan = { kind: "shared", source, columns: outputsOf(source) };
      const candidate = { ...plan, [small]: shared, [large]: reduced, prefiltered };
      const cost = costs.total(candidate) + costs.total(source) + overhead;
      if (cost < best.cost && prefiltered < 0.5) best = { plan: candidate, cost };
    }
  }
  return best.plan;
}

/** A second reader of `source` that gives only the key. */
function readKey(source: Plan, key: ColumnRef, context: PlannerContext): Plan {
  const columns = outputsOf(source).map(context.newColumn);
  return select({ kind: "shared", source, columns }, [columns[outputsOf(source).findIndex(({ id }) => id === key.id)]]);
}

/** Keeps the rows whose `column` is among `keys`, testing it as early as possible. */
function reduce(plan: Plan, column: ColumnRef, keys: Plan): Plan {
  const source = sourceOf(plan, column);
  if (source === null) return join("semi", plan, keys, [call("=", [column, outputsOf(keys)[0]])]);
  return mapInputs(plan, (input) => (input === source.input ? reduce(input, source.column, keys) : input));
}

/** The input's column behind `column`, if dropping rows by it there has no effect on other rows. */
function sourceOf(plan: Plan, column: ColumnRef): { input: Plan; column: ColumnRef } | null {
  const isAmong = (columns: readonly ColumnRef[]): boolean => columns.some(({ id }) => id === column.id);
  switch (plan.kind) {
    case "project": {
      const expr = withoutWidening(plan.assignments.find(({ output }) => output.id === column.id)!.expr);
      return expr.kind === "column" ? { input: plan.input, column: expr } : null;
    }
    case "filter":
      // A scan's own filter is cheaper than a probe, and the connector may use it.
      return plan.input.kind === "scan" ? null : { input: plan.input, column };
    case "aggregate":
      return isAmong(plan.keys) ? { input: plan.input, column } : null;
    case "over":
    case "top-n":
      return isAmong(plan.partitionBy) ? { input: plan.input, column } : null;
    case "join":
      if (outputIdsOf(plan.left).has(column.id)) return plan.type === "full" ? null : { input: plan.left, column };
      return plan.type === "inner" ? { input: plan.right, column } : null;
    default:
      return null;
  }
}
