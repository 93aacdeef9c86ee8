import { argumentOf, call, isVolatile } from "../../expr/build.js";
import type { AggregateCall, Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { exprKey } from "../../expr/walk.js";
import { aggregateFunction } from "../../functions/registry.js";
import { extend } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import type { Aggregate, Plan } from "../plan.js";
import { rewrite } from "../tree.js";

/** Computes SUM and AVG from exact sums and counts, which can be merged, and computes equal aggregates once. */
export const splitAggregates: Rule = (plan, context) =>
  rewrite(plan, (node) => (node.kind === "aggregate" ? split(node, context) : node));

function split(plan: Aggregate, context: PlannerContext): Plan {
  const calls = new Map<string | symbol, AggregateCall>();
  const share = (aggregate: AggregateCall): ColumnRef => {
    const exprs = aggregate.args.concat(aggregate.filter ?? []);
    const key = exprs.some(isVolatile)
      ? Symbol()
      : [aggregate.name, aggregate.distinct, aggregate.args.length, ...exprs.map(exprKey)].join();
    const shared = calls.get(key) ?? aggregate;
    calls.set(key, shared);
    return shared.output;
  };
  const part = (whole: AggregateCall, name: string): ColumnRef => {
    const type = aggregateFunction(name).resolve(whole.args.map(argumentOf)).result;
    return share({ ...whole, name, output: context.newColumn({ name: name.replace("$", "").toLowerCase(), type }) });
  };
  const resultOf = (whole: AggregateCall): Expr => {
    const ofResultType = literal(whole.output.type, null);
    if (whole.name === "SUM") return call("$FINISH_SUM", [part(whole, "$SUM"), ofResultType]);
    // The sum and the count must see the same values.
    if (whole.name === "AVG" && !whole.args.concat(whole.filter ?? []).some(isVolatile)) {
      return call("$FINISH_AVG", [part(whole, "$SUM"), part(whole, "COUNT"), ofResultType]);
    }
    return share(whole.name === "MIN" || whole.name === "MAX" ? { ...whole, distinct: false } : whole);
  };
  const results = plan.aggregates.map((whole): Assignment => ({ output: whole.output, expr: resultOf(whole) }));
  return extend({ ...plan, aggregates: [...calls.values()] }, results);
}
