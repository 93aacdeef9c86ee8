import { call } from "../../expr/build.js";
import type { ColumnRef } from "../../expr/expr.js";
import { withoutRepeats } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import { distinct, join, type Plan, type SetOperation } from "../plan.js";
import { numberRows } from "../row-number.js";
import { rewrite } from "../tree.js";

/** Leaves UNION ALL as the only set operation. */
export const rewriteSetOperations: Rule = (plan, context) =>
  rewrite(plan, (node) => {
    if (node.kind !== "set-operation") return node;
    if (node.operator !== "union") return asJoin(node, context);
    return node.all ? node : distinct({ ...node, all: true }, node.columns);
  });

/** With ALL, the copies of a row are numbered, so that the nth on the left can only meet the nth on the right. */
function asJoin({ operator, all, inputs, columns }: SetOperation, context: PlannerContext): Plan {
  const [left, right] = inputs.map((input): { plan: Plan; columns: readonly ColumnRef[] } => {
    if (!all) return input;
    const { plan, number } = numberRows(input.plan, withoutRepeats(input.columns), [], context);
    return { plan, columns: [...input.columns, number] };
  });
  const same = left.columns.map((column, index) => call("IS NOT DISTINCT FROM", [column, right.columns[index]]));
  const kept: Plan = {
    kind: "project",
    input: join(operator === "intersect" ? "semi" : "anti", left.plan, right.plan, same),
    assignments: columns.map((output, index) => ({ output, expr: left.columns[index] })),
  };
  return all ? kept : distinct(kept, columns);
}
