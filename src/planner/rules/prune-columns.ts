import type { ColumnRef } from "../../expr/expr.js";
import { columnsIn } from "../../expr/walk.js";
import { type ColumnSet, idsOf, outputsOf, select } from "../columns.js";
import type { Rule } from "../context.js";
import { isSelection, type Join, type Plan } from "../plan.js";
import { matchesAtMostOnce } from "../properties.js";
import { exprsOf, mapInputs } from "../tree.js";

/** Nodes whose input may be sent to other tasks, so that it should carry no spare column. */
const EXCHANGING = new Set<Plan["kind"]>([
  "join",
  "aggregate",
  "over",
  "time-window",
  "match-recognize",
  "sort",
  "limit",
  "top-n",
]);

/** Drops the columns that the plan's outputs do not depend on, and the work that only made those. */
export const pruneColumns: Rule = (plan) => select(prune(plan, idsOf(outputsOf(plan))), outputsOf(plan));

/** Gives a plan with at least those of its columns that are `needed`. */
function prune(plan: Plan, needed: ColumnSet): Plan {
  const node = withoutUnneeded(plan, ({ id }) => needed.has(id));
  if (node.kind === "over" && node.calls.length === 0) return prune(node.input, needed);
  if (node.kind === "join" && addsNothing(node, needed)) return prune(node.left, needed);

  const read = idsOf(columnsIn(exprsOf(node)));
  if (node.kind !== "project" && node.kind !== "aggregate" && node.kind !== "set-operation") {
    for (const { id } of outputsOf(node)) if (needed.has(id)) read.add(id);
  }
  const pruned = mapInputs(node, (input) => {
    const result = prune(input, read);
    if (!EXCHANGING.has(node.kind)) return isSelection(result) ? result.input : result;
    return select(
      result,
      outputsOf(result).filter(({ id }) => read.has(id)),
    );
  });
  return isSelection(pruned) ? select(pruned.input, outputsOf(pruned)) : pruned;
}

function withoutUnneeded(plan: Plan, isNeeded: (column: ColumnRef) => boolean): Plan {
  const used = <Part extends { readonly output: ColumnRef }>(parts: readonly Part[]): Part[] =>
    parts.filter(({ output }) => isNeeded(output));
  const usedOf = <Item>(columns: readonly ColumnRef[], row: readonly Item[]): Item[] =>
    row.filter((_, index) => isNeeded(columns[index]));
  switch (plan.kind) {
    case "scan":
      return { ...plan, columns: used(plan.columns) };
    case "values":
      return {
        ...plan,
        columns: plan.columns.filter(isNeeded),
        rows: plan.rows.map((row) => usedOf(plan.columns, row)),
      };
    case "project":
      return { ...plan, assignments: used(plan.assignments) };
    case "aggregate": {
      const aggregates = used(plan.aggregates);
      return plan.keys.length + aggregates.length > 0
        ? { ...plan, aggregates }
        : { kind: "values", columns: [], rows: [[]] };
    }
    case "expand": {
      const variants = plan.variants.map((variant) => usedOf(plan.columns, variant));
      return { ...plan, columns: plan.columns.filter(isNeeded), variants };
    }
    case "over":
      return { ...plan, calls: used(plan.calls) };
    case "set-operation": {
      const inputs = plan.inputs.map((input) => ({ ...input, columns: usedOf(plan.columns, input.columns) }));
      return { ...plan, columns: plan.columns.filter(isNeeded), inputs };
    }
    default:
      return plan;
  }
}

/** Whether a join gives each left row once, and none of what it adds is needed. */
function addsNothing(plan: Join, needed: ColumnSet): boolean {
  if ((plan.mark ? [plan.mark] : outputsOf(plan.right)).some(({ id }) => needed.has(id))) return false;
  return plan.type === "mark" || plan.type === "single" || (plan.type === "left" && matchesAtMostOnce(plan));
}
