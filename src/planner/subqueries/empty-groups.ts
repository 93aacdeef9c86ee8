import { argumentOf, call } from "../../expr/build.js";
import type { AggregateCall, Assignment, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { aggregateFunction } from "../../functions/registry.js";
import { extend } from "../columns.js";
import type { PlannerContext } from "../context.js";
import { type Aggregate, join, type Plan } from "../plan.js";

/**
 * Gives each row of `left` the aggregates of its group. A row without a group gets what the aggregates give for no
 * input, which for COUNT is not the NULL of an outer join.
 */
export function joinGroups(left: Plan, groups: Aggregate, conditions: readonly Expr[], context: PlannerContext): Plan {
  const defaults: Assignment[] = [];
  const aggregates = groups.aggregates.map((aggregate): AggregateCall => {
    const { name, args, output } = aggregate;
    const typed = { args: args.map(argumentOf), result: output.type };
    const empty = aggregateFunction(name).implement(typed, context.functions)().result();
    if (empty === null) return aggregate;
    const joined = context.newColumn(output);
    defaults.push({ output, expr: call("COALESCE", [joined, literal(output.type, empty)]) });
    return { ...aggregate, output: joined };
  });
  return extend(join("left", left, { ...groups, aggregates }, conditions), defaults);
}
