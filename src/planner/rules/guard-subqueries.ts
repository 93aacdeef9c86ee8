import { and, call, isVolatile, or } from "../../expr/build.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { type ColumnSet, extend, idsOf, outputsOf, perNode, readsOnly } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import { type Aggregate, type Apply, passesThrough, type Plan } from "../plan.js";
import { isUniqueOn } from "../properties.js";
import { exprsOf, inputsOf, mapInputs, nodesOf, outerColumnsOf } from "../tree.js";

/** The conditions under which a part of an expression is evaluated, from the last to be tested back to the first. */
type Path = { readonly condition: () => Expr; readonly before: Path } | null;

/** The places where each column is read. */
type Reads = Map<ColumnId, Path[]>;

/**
 * A subquery becomes a join, which would run it for every row. If it can fail, it is told the condition under which the
 * CASE, COALESCE, AND or OR around it needs its value. Runs before filters move, while each expression is whole.
 */
export const guardSubqueries: Rule = (plan, context) => {
  if (!nodesOf(plan).some((node) => node.kind === "apply" && needsGuard(node))) return plan;
  return guard(plan, [], alwaysRead(outputsOf(plan)), context);
};

/** Goes from the top down, so that all reads of a subquery's result are known when it is reached. */
function guard(plan: Plan, outer: readonly ColumnRef[], above: Reads, context: PlannerContext): Plan {
  const isValue = plan.kind === "apply" && plan.use.kind !== "lateral";
  // A condition from above a loss of rows might fail on the rows that are lost.
  const keepsRows = isValue || plan.kind === "project" || plan.kind === "over" || plan.kind === "sort";
  const reads = keepsRows ? above : alwaysRead(outputsOf(plan).filter(({ id }) => above.has(id)));
  const paths = isValue ? pathsTo(plan, reads) : [null];
  // Whatever a subquery reads is needed only where the subquery is.
  if (plan.kind === "aggregate") noteAggregateReads(plan, reads);
  else for (const expr of evaluatedBy(plan)) noteReads(expr, paths.length === 1 ? paths[0] : null, reads);
  const node = mapInputs(plan, (input, index) =>
    plan.kind === "apply" && index === 1
      ? guard(input, outerColumnsOf(input), alwaysRead(outputsOf(input)), context)
      : guard(input, outer, reads, context),
  );
  if (node.kind !== "apply" || !needsGuard(node) || paths.length === 0) return node;
  const available = idsOf(outputsOf(node.input).concat(outer));
  const condition = or(paths.map((path) => conditionOf(path, available)));
  if (paths.includes(null) || constantOf(condition) === true) return node;
  const output = context.newColumn({ name: "$needed", type: condition.type });
  return { ...node, input: extend(node.input, [{ output, expr: condition }]), guard: output };
}

function alwaysRead(columns: readonly ColumnRef[]): Reads {
  return new Map(columns.map(({ id }) => [id, [null]]));
}

function evaluatedBy(plan: Plan): Expr[] {
  if (plan.kind === "project") return plan.assignments.flatMap((each) => (passesThrough(each) ? [] : each.expr));
  return exprsOf(plan).concat(plan.kind === "apply" ? outerColumnsOf(plan.subquery) : []);
}

function pathsTo({ use, subquery }: Apply, reads: Reads): Path[] {
  const results = "output" in use ? [use.output] : outputsOf(subquery);
  return [...new Set(results.flatMap(({ id }) => reads.get(id) ?? []))];
}

function noteAggregateReads({ keys, aggregates }: Aggregate, reads: Reads): void {
  for (const key of keys) noteReads(key, null, reads);
  for (const { args, filter } of aggregates) {
    if (filter) noteReads(filter, null, reads);
    for (const arg of args)
      noteReads(arg, filter && { condition: () => call("IS TRUE", [filter]), before: null }, reads);
  }
}

function noteReads(expr: Expr, path: Path, reads: Reads): void {
  if (expr.kind === "column") {
    if (!reads.has(expr.id)) reads.set(expr.id, []);
    reads.get(expr.id)!.push(path);
  }
  if (expr.kind !== "call") return;
  const { name, args } = expr;
  const branches = name === "CASE" || name === "IF";
  let rest = path;
  for (const [index, arg] of args.entries()) {
    const isResult = branches && index % 2 === 1;
    noteReads(arg, isResult ? { condition: () => call("IS TRUE", [args[index - 1]]), before: rest } : rest, reads);
    const goesOn = isResult ? () => isNot("TRUE", args[index - 1]) : GOES_ON.get(name)?.bind(null, arg);
    if (goesOn) rest = { condition: goesOn, before: rest };
  }
}

const isNot = (truth: "TRUE" | "FALSE", expr: Expr): Expr => call("NOT", [call(`IS ${truth}`, [expr])]);

/** When a call goes on from an argument to the next. */
const GOES_ON = new Map<string, (arg: Expr) => Expr>([
  ["AND", (arg) => isNot("FALSE", arg)],
  ["OR", (arg) => isNot("TRUE", arg)],
  ["COALESCE", (arg) => call("IS NULL", [arg])],
  ["IFNULL", (arg) => call("IS NULL", [arg])],
]);

/** Leaves out what cannot be tested ahead of the subquery, and with it all that it may have guarded. */
function conditionOf(path: Path, available: ColumnSet): Expr {
  const conditions: Expr[] = [];
  for (let step = path; step !== null; step = step.before) conditions.push(step.condition());
  const isKnown = (condition: Expr): boolean => !isVolatile(condition) && readsOnly(condition, available);
  const gap = conditions.reverse().findIndex((condition) => !isKnown(condition));
  return and(conditions.filter((each, index) => gap < 0 || index < gap || (isKnown(each) && isSafe(each))));
}

function needsGuard({ use, subquery }: Apply): boolean {
  if (use.kind === "lateral") return false;
  if ("test" in use && !isSafe(use.test)) return true;
  if (use.kind === "scalar" && !isUniqueOn(subquery, new Set())) return true;
  return outerColumnsOf(subquery).length > 0 && canFail(subquery);
}

const canFail: (plan: Plan) => boolean = perNode(
  (plan) => !exprsOf(plan).every(isSafe) || (plan.kind === "apply" && needsGuard(plan)) || inputsOf(plan).some(canFail),
);
