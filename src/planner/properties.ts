import { isVolatile } from "../expr/build.js";
import { type ColumnSet, idsOf, perNode } from "./columns.js";
import { splitJoinCondition } from "./conditions.js";
import type { Join, Plan } from "./plan.js";
import { exprsOf, inputsOf } from "./tree.js";

/** Whether no two rows agree on all of `columns`. With none, that means at most one row. */
export function isUniqueOn(plan: Plan, columns: ColumnSet): boolean {
  switch (plan.kind) {
    case "values":
      return plan.rows.length <= 1;
    case "aggregate":
      return plan.keys.every(({ id }) => columns.has(id));
    case "project": {
      const sources = plan.assignments.filter(({ output }) => columns.has(output.id)).map(({ expr }) => expr);
      return isUniqueOn(plan.input, idsOf(sources.filter((expr) => expr.kind === "column")));
    }
    case "limit":
      return (plan.count !== null && plan.count <= 1) || isUniqueOn(plan.input, columns);
    case "filter":
    case "sort":
    case "over":
    case "top-n":
      return isUniqueOn(plan.input, columns);
    default:
      return false;
  }
}

export function matchesAtMostOnce(plan: Join): boolean {
  const keys = splitJoinCondition(plan).keys.map(({ right }) => right);
  return isUniqueOn(plan.right, idsOf(keys.filter((key) => key.kind === "column")));
}

export function hasOneRow(plan: Plan): boolean {
  if (plan.kind === "project" || plan.kind === "sort") return hasOneRow(plan.input);
  return plan.kind === "values" ? plan.rows.length === 1 : plan.kind === "aggregate" && plan.keys.length === 0;
}

export const hasVolatileParts: (plan: Plan) => boolean = perNode(
  (plan) => exprsOf(plan).some(isVolatile) || inputsOf(plan).some(hasVolatileParts),
);

/** Whether two copies of a plan are sure to give the same rows, in whatever order each meets its input. */
export const isRepeatable: (plan: Plan) => boolean = perNode((plan) => {
  if (plan.kind === "limit" || plan.kind === "top-n" || plan.kind === "over" || hasVolatileParts(plan)) return false;
  if (plan.kind === "aggregate" && !plan.aggregates.every(({ name }) => /^(COUNT|MIN|MAX)$/.test(name))) return false;
  return inputsOf(plan).every(isRepeatable);
});
