import type { ColumnId, ColumnRef, Assignment, Expr } from "../expr/expr.js";
import { somePart } from "../expr/walk.js";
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
  switch (plan.kind) {
    case "scan":
      return plan.columns.map(({ output }) => output);
    case "values":
    case "set-operation":
    case "shared":
      return plan.columns;
    case "project":
      return plan.assignments.map(({ output }) => output);
    case "join":
      if (plan.type === "semi" || plan.type === "anti") return outputsOf(plan.left);
      return outputsOf(plan.left).concat(plan.mark ?? outputsOf(plan.right));
    case "temporal-join":
      return outputsOf(plan.left).concat(outputsOf(plan.right));
    case "apply":
      return outputsOf(plan.input).concat("output" in plan.use ? plan.use.output : outputsOf(plan.subquery));
    case "aggregate":
      return plan.keys.concat(plan.aggregates.map(({ output }) => output));
    case "expand":
      return outputsOf(plan.input).concat(plan.columns);
    case "over":
      return outputsOf(plan.input).concat(plan.calls.map(({ output }) => output));
    case "unnest":
      return outputsOf(plan.input).concat(plan.item, plan.ordinality ?? []);
    case "match-recognize":
      return plan.partitionBy.concat(plan.measures.map(({ output }) => output));
    case "time-window":
      return outputsOf(plan.input).concat(plan.start, plan.end);
    case "filter":
    case "sort":
    case "limit":
    case "top-n":
      return outputsOf(plan.input);
  }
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
