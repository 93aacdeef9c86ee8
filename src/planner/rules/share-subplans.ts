import { isFloating } from "../../data/types.js";
import type { ColumnId, ColumnRef } from "../../expr/expr.js";
import { REUSE_SUBPLANS } from "../../options/planner-options.js";
import { outputsOf, perNode } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import type { Plan } from "../plan.js";
import { hasVolatileParts } from "../properties.js";
import { tableKey } from "../tables.js";
import { inputsOf, mapColumns, mapInputs, nodesOf } from "../tree.js";

/** Computes once what occurs several times but for the ids of its columns, such as a view that is read twice. */
export const shareSubplans: Rule = (plan, context) => {
  const nodes = nodesOf(plan);
  const tables = nodes.flatMap((node) => (node.kind === "scan" ? [tableKey(node.table)] : []));
  if (new Set(tables).size === tables.length || !REUSE_SUBPLANS.read(context.settings)) return plan;

  const shapeOf = createShapes();
  const uses = new Map<number, number>();
  const count = (node: Plan): void => {
    const earlier = uses.get(shapeOf(node)) ?? 0;
    uses.set(shapeOf(node), earlier + 1);
    // The parts of a repeat that will be shared do not occur again.
    if (earlier === 0 || !isWorthSharing(node, context)) inputsOf(node).forEach(count);
  };
  count(plan);

  const sources = new Map<number, Plan>();
  const share = (node: Plan): Plan => {
    const shape = shapeOf(node);
    if (uses.get(shape) === 1 || !isWorthSharing(node, context)) return mapInputs(node, share);
    const source = sources.get(shape) ?? mapInputs(node, share);
    sources.set(shape, source);
    return { kind: "shared", source, columns: outputsOf(node) };
  };
  return share(plan);
};

/** A floating-point sum is shared at any price: only then is it sure to equal itself. */
function isWorthSharing(plan: Plan, { costs }: PlannerContext): boolean {
  if (hasVolatileParts(plan)) return false;
  if (plan.kind === "aggregate" && plan.aggregates.some(({ output }) => isFloating(output.type))) return true;
  return costs.total(plan) > costs.handOver(plan);
}

/** Numbers plans so that those which differ only in their columns' ids and names get the same number. */
function createShapes(): (plan: Plan) => number {
  const numbers = new Map<string | Plan, number>();
  const numberOf = (key: string | Plan): number => {
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    return numbers.get(key)!;
  };
  const shapeOf: (plan: Plan) => number = perNode((plan) => {
    const positions = new Map<ColumnId, number>();
    const byPosition = (column: ColumnRef): ColumnRef => {
      if (!positions.has(column.id)) positions.set(column.id, positions.size);
      return { ...column, id: positions.get(column.id)!, name: "" };
    };
    for (const input of inputsOf(plan)) {
      // Recursing from inside JSON.stringify would take far more stack.
      shapeOf(input);
      outputsOf(input).forEach(byPosition);
    }
    const describe = (field: string, value: unknown): unknown => {
      if (["input", "left", "right", "plan"].includes(field)) return shapeOf(value as Plan);
      if (field === "source") return numberOf(value as Plan);
      if (field === "table" && plan.kind === "scan") return numberOf(tableKey(plan.table));
      return field === "position" ? undefined : value;
    };
    return numberOf(JSON.stringify(mapColumns(plan, byPosition), describe));
  });
  return shapeOf;
}
