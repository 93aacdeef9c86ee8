import { call } from "../../expr/build.js";
import { literal } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { extend, outputIdsOf } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import { type Apply, filter, join, type Plan } from "../plan.js";
import { hasOneRow, matchesAtMostOnce } from "../properties.js";
import { anyAsAggregate, markAny, markMatches } from "../subqueries/any.js";
import { isFitToCopy, shared } from "../subqueries/copy.js";
import { joinDomain } from "../subqueries/domain-join.js";
import { joinGroups } from "../subqueries/empty-groups.js";
import { type Detached, groupByCorrelation, isCorrelated, pullUp } from "../subqueries/pull-up.js";
import { outerColumnsOf, rewrite } from "../tree.js";

/** Turns every subquery into joins, innermost first. Runs after filters and limits are pushed down. */
export const decorrelate: Rule = (plan, context) =>
  rewrite(plan, (node) => (node.kind === "apply" ? asJoin(node, context) : node));

function asJoin(apply: Apply, context: PlannerContext): Plan {
  const { use } = apply;
  if (hasOneRow(apply.subquery)) {
    if (use.kind === "scalar") return appendRow(apply, apply.subquery, context);
    if (use.kind === "lateral" && use.type === "inner") {
      return filter(appendRow(apply, apply.subquery, context), [use.condition]);
    }
  }
  const rows = use.kind === "exists" ? whatDecidesExistence(apply.subquery) : apply.subquery;
  const { input, ...subquery } = detach(apply, rows, context);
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
      return appendRow(apply, anyAsAggregate(rows, use.test, use.output, context), context);
    }
    case "lateral":
      return join(use.type, input, plan, [...conditions, use.condition]);
  }
}

function detach(apply: Apply, subquery: Plan, context: PlannerContext): Detached & { input: Plan } {
  const { input, guard } = apply;
  const lifted = mayLift(apply, subquery) ? pullUp(subquery, outputIdsOf(input), context) : null;
  if (lifted === null) return joinDomain(input, subquery, guard, context);
  return { input, plan: lifted.plan, conditions: guard ? [guard, ...lifted.conditions] : lifted.conditions };
}

/** What reads a query further out stays behind when conditions are lifted, out of the guard's reach. */
function mayLift({ input, guard }: Apply, subquery: Plan): boolean {
  return guard === undefined || outerColumnsOf(subquery).every(({ id }) => outputIdsOf(input).has(id));
}

/** Adds to the input the columns of a subquery that always has exactly one row. */
function appendRow(apply: Apply, subquery: Plan, context: PlannerContext): Plan {
  const { input, guard } = apply;
  const outer = outputIdsOf(input);
  if (subquery.kind === "values" && subquery.columns.length === 0) return input;
  if (subquery.kind === "project" && isCorrelated(subquery, outer)) {
    const assignments = subquery.assignments.map(({ output, expr }) => ({
      output,
      expr: guard && !isSafe(expr) ? call("CASE", [guard, expr, literal(expr.type, null)]) : expr,
    }));
    return extend(appendRow(apply, subquery.input, context), assignments);
  }
  if (subquery.kind === "aggregate" && isCorrelated(subquery, outer) && mayLift(apply, subquery)) {
    const groups = groupByCorrelation(subquery, outer, context);
    if (groups) return joinGroups(input, groups.plan, groups.conditions, context);
  }
  const detached = detach(apply, subquery, context);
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
