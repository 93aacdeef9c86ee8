import type { ColumnId, ColumnRef, Assignment, Expr } from "../expr/expr.js";
import { somePart } from "../expr/walk.js";
import { outputsOfNode } from "../sql/plan-structure.js";
import { isSelection, passesThrough, passThrough, type Plan } from "./plan.js";

export type ColumnSet = ReadonlySet<ColumnId>;

export function idsOf(columns: readonly ColumnRef[]): Set<ColumnId> {
  return new Set(columns.map((column) => column.id));
}

export function withoutRepeats(columns: readonly ColumnRef[]): ColumnRef[] {
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}

export function readsAny(expr: Expr, columns: ColumnSet): boolean {
  return somePart(expr, (part) => part.kind === "column" && columns.has(part.id));
}

export function readsOnly(expr: Expr, columns: ColumnSet): boolean {
  return !somePart(expr, (part) => part.kind === "column" && !columns.has(part.id));
}

/** Maps each of `from` to the entry of `to` at the same position. */
export function pairUp<T>(from: readonly ColumnRef[], to: readonly T[]): Map<ColumnId, T> {
  return new Map(from.map((column, index) => [column.id, to[index]]));
}

/** Remembers a function of a plan node, which never changes. */
export function perNode<T>(compute: (plan: Plan) => T): (plan: Plan) => T {
  const known = new WeakMap<Plan, T>();
  return (plan) => {
    if (!known.has(plan)) known.set(plan, compute(plan));
    return known.get(plan) as T;
  };
}

export const outputsOf: (plan: Plan) => readonly ColumnRef[] = perNode((plan): readonly ColumnRef[] => {
  if (plan.kind === "shared") return plan.columns;
  return plan.kind === "top-n" ? outputsOf(plan.input) : outputsOfNode(plan, outputsOf);
});

export const outputIdsOf: (plan: Plan) => ColumnSet = perNode((plan) => idsOf(outputsOf(plan)));

/** Gives exactly these columns of `input`, in this order. */
export function select(input: Plan, columns: readonly ColumnRef[]): Plan {
  const outputs = outputsOf(input);
  if (outputs.length === columns.length && outputs.every(({ id }, index) => id === columns[index].id)) return input;
  if (isSelection(input)) return select(input.input, columns);
  return { kind: "project", input, assignments: columns.map(passThrough) };
}

/** Adds computed columns to those of `input`. */
export function extend(input: Plan, assignments: readonly Assignment[]): Plan {
  const present = outputIdsOf(input);
  const added = assignments.filter((assignment) => !(passesThrough(assignment) && present.has(assignment.output.id)));
  if (added.length === 0) return input;
  return { kind: "project", input, assignments: outputsOf(input).map(passThrough).concat(added) };
}
