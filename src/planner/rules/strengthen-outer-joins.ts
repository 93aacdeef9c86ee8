import type { ColumnId, Expr } from "../../expr/expr.js";
import { scalarFunction } from "../../functions/registry.js";
import { type ColumnSet, outputsOf } from "../columns.js";
import type { Rule } from "../context.js";
import type { Join, Plan } from "../plan.js";
import { mapInputs } from "../tree.js";

const NONE: ColumnSet = new Set();

/** Stops an outer join from padding rows with NULLs where a condition above would drop those rows again. */
export const strengthenOuterJoins: Rule = (plan) => strengthen(plan, NONE);

/** A row with NULL in any of `required` has no effect on the result. */
function strengthen(plan: Plan, required: ColumnSet): Plan {
  if (plan.kind === "join") return strengthenJoin(plan, required);
  const below = requiredOfInput(plan, required);
  return mapInputs(plan, (input) => strengthen(input, below));
}

function requiredOfInput(plan: Plan, required: ColumnSet): ColumnSet {
  switch (plan.kind) {
    case "filter":
      return new Set([...required, ...neededToHold(plan.condition)]);
    case "project":
      return new Set(plan.assignments.flatMap(({ output, expr }) => (required.has(output.id) ? neededBy(expr) : [])));
    case "aggregate":
      return new Set(plan.keys.map(({ id }) => id).filter((id) => required.has(id)));
    case "sort":
    case "unnest":
    case "expand":
      return required;
    default:
      return NONE;
  }
}

function strengthenJoin(plan: Join, required: ColumnSet): Plan {
  const isRequired = (side: Plan): boolean => outputsOf(side).some(({ id }) => required.has(id));
  if (plan.type === "left" && isRequired(plan.right)) return strengthenJoin({ ...plan, type: "inner" }, required);
  if (plan.type === "full") {
    const { left, right } = plan;
    if (isRequired(left)) return strengthenJoin({ ...plan, type: "left" }, required);
    if (isRequired(right)) return strengthenJoin({ ...plan, type: "left", left: right, right: left }, required);
    return mapInputs(plan, (input) => strengthen(input, NONE));
  }
  const toMatch = new Set(neededToHold(plan.condition));
  const both = new Set([...required, ...toMatch]);
  return {
    ...plan,
    left: strengthen(plan.left, plan.type === "inner" || plan.type === "semi" ? both : required),
    right: strengthen(plan.right, plan.type === "inner" ? both : toMatch),
  };
}

/** Columns that are not NULL if the condition is TRUE. */
function neededToHold(condition: Expr): ColumnId[] {
  if (condition.kind !== "call") return neededBy(condition);
  const { name, args } = condition;
  if (name === "AND") return args.flatMap(neededToHold);
  if (name === "OR") return args.map(neededToHold).reduce((common, ids) => common.filter((id) => ids.includes(id)));
  if (name === "NOT" && args[0].kind === "call" && args[0].name === "IS NULL") return neededBy(args[0].args[0]);
  return neededBy(condition);
}

/** Columns that are not NULL if the expression is not. */
function neededBy(expr: Expr): ColumnId[] {
  if (expr.kind !== "call") return expr.kind === "column" ? [expr.id] : [];
  if (expr.name === "IN") return neededBy(expr.args[0]);
  return scalarFunction(expr.name).acceptsNulls ? [] : expr.args.flatMap(neededBy);
}
