import { required } from "../../common/assert.js";
import type { Rule } from "../context.js";
import type { Plan, SetOperation } from "../plan.js";
import { rewrite } from "../tree.js";

/** Makes one list of rows of `SELECT 1 UNION ALL SELECT 2 ...`, which would otherwise take a task for each. */
export const mergeValues: Rule = (plan) =>
  rewrite(plan, (node) => (node.kind === "set-operation" ? merge(node) : node));

function merge(union: SetOperation): Plan {
  const branches = union.inputs.map(({ plan, columns }) => {
    if (plan.kind !== "project" || plan.input.kind !== "values" || plan.input.columns.length > 0) return undefined;
    const exprs = new Map(plan.assignments.map(({ output, expr }) => [output.id, expr]));
    return plan.input.rows.map(() => columns.map(({ id }) => required(exprs, id)));
  });
  if (!branches.every((rows) => rows !== undefined)) return union;
  return { kind: "values", columns: union.columns, rows: branches.flat() };
}
