import { and } from "../expr/build.js";
import type { Assignment, ColumnRef, Expr, SortKey } from "../expr/expr.js";
import { constantOf } from "../expr/literal.js";
import type * as logical from "../sql/logical-plan.js";

/** A logical plan, with the nodes that only the optimiser makes. Every `LogicalPlan` is one. */
export type Plan =
  | Scan
  | Values
  | Filter
  | Project
  | Join
  | TemporalJoin
  | Apply
  | Aggregate
  | Expand
  | Over
  | Unnest
  | TimeWindow
  | MatchRecognize
  | Sort
  | Limit
  | SetOperation
  | TopN
  | Shared;

export interface Query extends Omit<logical.BoundQuery, "plan"> {
  readonly plan: Plan;
}

export type Scan = logical.Scan;
export type Values = logical.Values;
export interface Filter extends Omit<logical.Filter, "input">, Unary {}
export interface Project extends Omit<logical.Project, "input">, Unary {}
export interface Aggregate extends Omit<logical.Aggregate, "input">, Unary {}
export interface Expand extends Omit<logical.Expand, "input">, Unary {}
export interface Over extends Omit<logical.Over, "input">, Unary {}
export interface Unnest extends Omit<logical.Unnest, "input">, Unary {}
export interface TimeWindow extends Omit<logical.TimeWindow, "input">, Unary {}
export interface MatchRecognize extends Omit<logical.MatchRecognize, "input">, Unary {}
export interface Sort extends Omit<logical.Sort, "input">, Unary {}
export interface Limit extends Omit<logical.Limit, "input">, Unary {}

interface Unary {
  readonly input: Plan;
}

export interface Join extends Omit<logical.Join, "left" | "right"> {
  readonly left: Plan;
  readonly right: Plan;
  /** The fraction of an input that a runtime filter for this join let through. Estimates must not count it twice. */
  readonly prefiltered?: number;
}

export interface TemporalJoin extends Omit<logical.TemporalJoin, "left" | "right"> {
  readonly left: Plan;
  readonly right: Plan;
}

export interface Apply extends Unary {
  readonly kind: "apply";
  readonly subquery: Plan;
  /** `matches` is `any` where NULL is as good as FALSE. */
  readonly use: logical.SubqueryUse | { readonly kind: "matches"; readonly test: Expr; readonly output: ColumnRef };
  /** A column of the input. Where it is FALSE, nothing reads the result, and the subquery must not fail. */
  readonly guard?: ColumnRef;
}

export interface SetOperation extends Omit<logical.SetOperation, "inputs"> {
  readonly inputs: readonly { readonly plan: Plan; readonly columns: readonly ColumnRef[] }[];
}

/** The first `count` rows of each partition in order, and with `withTies` also those that tie with the last. */
export interface TopN extends Unary {
  readonly kind: "top-n";
  readonly partitionBy: readonly ColumnRef[];
  readonly keys: readonly SortKey[];
  readonly count: number;
  readonly withTies: boolean;
}

/** Reads a plan that is computed once for all nodes with the same `source` object. To rules it is a leaf. */
export interface Shared {
  readonly kind: "shared";
  readonly source: Plan;
  /** Stand for the source's outputs, by position. */
  readonly columns: readonly ColumnRef[];
}

export function filter(input: Plan, conditions: readonly Expr[]): Plan {
  const condition = and(conditions);
  return constantOf(condition) === true ? input : { kind: "filter", input, condition };
}

export function join(type: Join["type"], left: Plan, right: Plan, conditions: readonly Expr[], mark?: ColumnRef): Join {
  return { kind: "join", type, left, right, condition: and(conditions), mark };
}

export function distinct(input: Plan, keys: readonly ColumnRef[]): Aggregate {
  return { kind: "aggregate", input, keys, aggregates: [] };
}

export function passThrough(column: ColumnRef): Assignment {
  return { output: column, expr: column };
}

export function passesThrough({ output, expr }: Assignment): boolean {
  return expr.kind === "column" && expr.id === output.id;
}

/** A projection that does no more than drop columns. */
export function isSelection(plan: Plan): plan is Project & { readonly isSelection: true } {
  return plan.kind === "project" && plan.assignments.every(passesThrough);
}
