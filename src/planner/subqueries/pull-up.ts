import { call } from "../../expr/build.js";
import type { Assignment, Expr } from "../../expr/expr.js";
import { isSafe } from "../../expr/safety.js";
import { columnsIn } from "../../expr/walk.js";
import { type ColumnSet, extend, outputIdsOf, readsAny, withoutRepeats } from "../columns.js";
import { conjunctsOf, equalityBetween } from "../conditions.js";
import type { PlannerContext } from "../context.js";
import { type Aggregate, filter, type Join, join, passThrough, type Plan, type Project } from "../plan.js";
import { exprsOf, outerColumnsOf } from "../tree.js";

/** A subquery that no longer reads the outer row. Its rows for an outer row are those that meet `conditions`. */
export interface Detached<Root extends Plan = Plan> {
  readonly plan: Root;
  readonly conditions: readonly Expr[];
}

export function isCorrelated(plan: Plan, outer: ColumnSet): boolean {
  return outerColumnsOf(plan).some(({ id }) => outer.has(id));
}

/** Detaches a subquery by lifting the conditions that read `outer` to its top, if they are all that reads it. */
export function pullUp(plan: Plan, outer: ColumnSet, context: PlannerContext): Detached | null {
  if (!isCorrelated(plan, outer)) return { plan, conditions: [] };
  switch (plan.kind) {
    case "filter": {
      const input = pullUp(plan.input, outer, context);
      return input && lift(input.conditions, plan.condition, outer, (kept) => filter(input.plan, kept));
    }
    case "project":
      return throughProject(plan, outer, context);
    case "join":
      return throughJoin(plan, outer, context);
    case "aggregate":
      return plan.keys.length > 0 ? groupByCorrelation(plan, outer, context) : null;
    case "sort": {
      const input = ignoresLifting(plan, outer) ? pullUp(plan.input, outer, context) : null;
      return input && { ...input, plan: { ...plan, input: input.plan } };
    }
    default:
      return null;
  }
}

/** Aggregates for all outer rows at once, where equalities alone pick each one's input. */
export function groupByCorrelation(
  plan: Aggregate,
  outer: ColumnSet,
  context: PlannerContext,
): Detached<Aggregate> | null {
  const input = ignoresLifting(plan, outer) ? pullUp(plan.input, outer, context) : null;
  if (input === null) return null;
  const inner = outputIdsOf(input.plan);
  const keys: Assignment[] = [];
  const conditions: Expr[] = [];
  for (const condition of input.conditions) {
    if (!isSafe(condition)) return null;
    if (!readsAny(condition, inner)) {
      conditions.push(condition);
      continue;
    }
    const equality = equalityBetween(condition, outer, inner);
    if (equality === undefined) return null;
    const { left, right, nullsEqual } = equality;
    const output = right.kind === "column" ? right : context.newColumn({ name: "key", type: right.type });
    keys.push({ output, expr: right });
    conditions.push(call(nullsEqual ? "IS NOT DISTINCT FROM" : "=", [left, output]));
  }
  const allKeys = withoutRepeats([...plan.keys, ...keys.map(({ output }) => output)]);
  return { plan: { ...plan, input: extend(input.plan, keys), keys: allKeys }, conditions };
}

/** A node below the lifted conditions meets rows that they would have dropped, so it must not fail on any. */
function ignoresLifting(plan: Plan, outer: ColumnSet): boolean {
  return exprsOf(plan).every((expr) => isSafe(expr) && !readsAny(expr, outer));
}

/** A condition that can fail goes along with those that may guard it. */
function lift(lifted: readonly Expr[], condition: Expr, outer: ColumnSet, rebuild: (kept: Expr[]) => Plan): Detached {
  const [conditions, kept]: Expr[][] = [[...lifted], []];
  for (const conjunct of conjunctsOf(condition)) {
    const rises = readsAny(conjunct, outer) || (conditions.length > 0 && !isSafe(conjunct));
    (rises ? conditions : kept).push(conjunct);
  }
  return { plan: rebuild(kept), conditions };
}

function throughProject(plan: Project, outer: ColumnSet, context: PlannerContext): Detached | null {
  const input = ignoresLifting(plan, outer) ? pullUp(plan.input, outer, context) : null;
  if (input === null) return null;
  const [available, given] = [outputIdsOf(input.plan), outputIdsOf(plan)];
  const missing = columnsIn(input.conditions).filter(({ id }) => available.has(id) && !given.has(id));
  const assignments = plan.assignments.concat(missing.map(passThrough));
  return { plan: { ...plan, input: input.plan, assignments }, conditions: input.conditions };
}

function throughJoin(plan: Join, outer: ColumnSet, context: PlannerContext): Detached | null {
  const left = pullUp(plan.left, outer, context);
  if (left === null) return null;
  if (plan.type === "inner") {
    const right = pullUp(plan.right, outer, context);
    if (right === null) return null;
    const lifted = left.conditions.concat(right.conditions);
    return lift(lifted, plan.condition, outer, (kept) => join("inner", left.plan, right.plan, kept));
  }
  const canFail = plan.type === "single";
  if (plan.type === "full" || canFail || isCorrelated(plan.right, outer) || !ignoresLifting(plan, outer)) return null;
  return { plan: { ...plan, left: left.plan }, conditions: left.conditions };
}
