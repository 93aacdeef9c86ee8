import { extend, outputIdsOf } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import { type Apply, filter, join, type Plan } from "../plan.js";
import { hasOneRow, matchesAtMostOnce } from "../properties.js";
import { anyAsAggregate, markAny, markMatches } from "../subqueries/any.js";
import { isFitToCopy, shared } from "../subqueries/copy.js";
import { joinDomain } from "../subqueries/domain-join.js";
import { joinGroups } from "../subqueries/empty-groups.js";
import { type Detached, groupByCorrelation, isCorrelated, pullUp } from "../subqueries/pull-up.js";
import { rewrite } from "../tree.js";

/** Turns every subquery into joins, innermost first. Runs after filters and limits are pushed down. */
export const decorrelate: Rule = (plan, context) =>
  rewrite(plan, (node) => (node.kind === "apply" ? asJoin(node, context) : node));

function asJoin(apply: Apply, context: PlannerContext): Plan {
  const { use } = apply;
  if (hasOneRow(apply.subquery)) {
    if (use.kind === "scalar") return appendRow(apply.input, apply.subquery, context);
    if (use.kind === "lateral" && use.type === "inner") {
      return filter(appendRow(apply.input, apply.subquery, context), [use.condition]);
    }
  }
  const rows = use.kind === "exists" ? whatDecidesExistence(apply.subquery) : apply.subquery;
  const { input, ...subquery } = detach(apply.input, rows, context);
  const { plan, conditions } = subquery;
  switch (use.kind) {
    case "scalar": {
      const single = join("single", input, plan, conditions);
      return matchesAtMostOnce(single) ? { ...single, type: "left" } : single;
    }
    case "exists": {
      const firstRow: Plan = { kind: "limit", input: plan, offset: 0, count: 1 };
      return join("mark", input, conditions.length === 0 ? firstRow : plan, conditions, use.output);
    }
    case "matches":
      return markMatches(input, subquery, use.test, use.output, context);
    case "any": {
      const stable = isFitToCopy(plan) ? plan : shared(plan);
      if (stable) return markAny(input, { plan: stable, conditions }, use.test, use.output, context);
      return appendRow(apply.input, anyAsAggregate(rows, use.test, use.output, context), context);
    }
    case "lateral":
      return join(use.type, input, plan, [...conditions, use.condition]);
  }
}

function detach(input: Plan, subquery: Plan, context: PlannerContext): Detached & { input: Plan } {
  const lifted = pullUp(subquery, outputIdsOf(input), context);
  return lifted ? { ...lifted, input } : joinDomain(input, subquery, context);
}

/** Adds the columns of a subquery that always has exactly one row. */
function appendRow(input: Plan, subquery: Plan, context: PlannerContext): Plan {
  const outer = outputIdsOf(input);
  if (subquery.kind === "values" && subquery.columns.length === 0) return input;
  if (subquery.kind === "project" && isCorrelated(subquery, outer)) {
    return extend(appendRow(input, subquery.input, context), subquery.assignments);
  }
  if (subquery.kind === "aggregate" && isCorrelated(subquery, outer)) {
    const groups = groupByCorrelation(subquery, outer, context);
    if (groups) return joinGroups(input, groups.plan, groups.conditions, context);
  }
  const detached = detach(input, subquery, context);
  // Either type is right. A left join shows later domain joins that no row is lost.
  return join(detached.conditions.length > 0 ? "left" : "inner", detached.input, detached.plan, detached.conditions);
}

function whatDecidesExistence(plan: Plan): Plan {
  const keepsFirstRow =
    plan.kind === "project" ||
    plan.kind === "sort" ||
    (plan.kind === "limit" && plan.offset === 0 && plan.count !== 0) ||
    (plan.kind === "aggregate" && plan.keys.length > 0);
  return keepsFirstRow ? whatDecidesExistence(plan.input) : plan;
}
