import type { ColumnRef } from "../expr/expr.js";
import type { LogicalPlan } from "./logical-plan.js";

/** A logical node whose inputs are of another kind of plan, so that the optimiser's plans can share what follows. */
type NodeOver<Input, Node = LogicalPlan> = {
  readonly [Key in keyof Node]: Node[Key] extends LogicalPlan
    ? Input
    : Key extends "inputs"
      ? readonly { readonly plan: Input }[]
      : Key extends "use"
        ? { readonly kind: string } | { readonly output: ColumnRef }
        : Node[Key];
};

export function inputsOfNode<Input>(plan: NodeOver<Input>): readonly Input[] {
  if (plan.kind === "join" || plan.kind === "temporal-join") return [plan.left, plan.right];
  if (plan.kind === "apply") return [plan.input, plan.subquery];
  if (plan.kind === "set-operation") return plan.inputs.map((input) => input.plan);
  return "input" in plan ? [plan.input] : [];
}

export const inputsOf: (plan: LogicalPlan) => readonly LogicalPlan[] = inputsOfNode;

const depths = new WeakMap<LogicalPlan, number>();

export function depthOf(plan: LogicalPlan): number {
  const depth = depths.get(plan) ?? 1 + inputsOf(plan).reduce((most, input) => Math.max(most, depthOf(input)), 0);
  depths.set(plan, depth);
  return depth;
}

/** The columns that a plan gives. */
export function outputsOf(plan: LogicalPlan): readonly ColumnRef[] {
  return outputsOfNode(plan, outputsOf);
}

export function outputsOfNode<Input>(
  plan: NodeOver<Input>,
  outputsOf: (input: Input) => readonly ColumnRef[],
): readonly ColumnRef[] {
  switch (plan.kind) {
    case "scan":
      return plan.columns.map(({ output }) => output);
    case "values":
    case "set-operation":
      return plan.columns;
    case "filter":
    case "sort":
    case "limit":
      return outputsOf(plan.input);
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
  }
}
