import { BIGINT, BOOLEAN, isFloating } from "../../data/types.js";
import { and, call, or } from "../../expr/build.js";
import type { Call, ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { COMPARISONS } from "../../expr/simplify.js";
import { columnsIn, transform } from "../../expr/walk.js";
import { type ColumnSet, extend, outputIdsOf, readsAny, readsOnly } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { PlannerContext } from "../context.js";
import { distinct, join, type Plan } from "../plan.js";
import { copy } from "./copy.js";
import type { Detached } from "./pull-up.js";

/** `value name candidate`, which is NULL exactly if one of the two is. Only `candidate` reads the subquery. */
interface Comparison {
  readonly name: string;
  readonly value: Expr;
  readonly candidate: Expr;
}

/** Adds `mark`: whether `test` is TRUE for some row of the subquery. */
export function markMatches(
  input: Plan,
  subquery: Detached,
  test: Expr,
  mark: ColumnRef,
  context: PlannerContext,
): Plan {
  const { plan, conditions } = subquery;
  const comparison = comparisonOf(test, outputIdsOf(plan));
  if (!comparison || !/^[<>]=?$/.test(comparison.name) || isFloating(comparison.candidate.type)) {
    return join("mark", input, plan, [...conditions, test], mark);
  }
  // A value is below some candidate if it is below the greatest, so there is no need to try every pair.
  const { name, value, candidate } = comparison;
  const extreme = name.startsWith("<") ? "MAX" : "MIN";
  const output = context.newColumn({ name: extreme.toLowerCase(), type: candidate.type });
  const aggregates = [{ name: extreme, args: [candidate], distinct: false, filter: null, output }];
  const extremes = { ...distinct(plan, innerColumns(subquery)), aggregates };
  return join("mark", input, extremes, [...conditions, call(name, [value, output])], mark);
}

/**
 * Adds `output`: TRUE if `test` is TRUE for some row of the subquery, else NULL if it is NULL for some, else FALSE. The
 * subquery is copied.
 */
export function markAny(input: Plan, subquery: Detached, test: Expr, output: ColumnRef, context: PlannerContext): Plan {
  const matched = context.newColumn({ name: "matched", type: BOOLEAN });
  let plan = markMatches(input, subquery, test, matched, context);
  const marks = unknownCases(subquery, test, context).map((unknown) => {
    const { plan: rows, twinOf } = copy(unknown.plan, context);
    const conditions = unknown.conditions.map((condition) =>
      transform(condition, (part) => (part.kind === "column" ? twinOf(part) : part)),
    );
    const mark = context.newColumn({ name: "unknown", type: BOOLEAN });
    plan = join("mark", plan, rows, conditions, mark);
    return mark;
  });
  return extend(plan, [{ output, expr: threeValued(matched, or(marks)) }]);
}

/** The same as a subquery of one row. It tries every pair, but needs no copy. */
export function anyAsAggregate(subquery: Plan, test: Expr, output: ColumnRef, context: PlannerContext): Plan {
  const [matched, unknown] = [test, call("IS NULL", [test])].map((filter) => {
    const count = context.newColumn({ name: "count", type: BIGINT });
    return { name: "COUNT", args: [], distinct: false, filter, output: count };
  });
  const [someMatch, someUnknown] = [matched, unknown].map((count) => call(">", [count.output, literal(BIGINT, 0)]));
  return {
    kind: "project",
    input: { kind: "aggregate", input: subquery, keys: [], aggregates: [matched, unknown] },
    assignments: [{ output, expr: threeValued(someMatch, someUnknown) }],
  };
}

/** Written with AND and OR, so that a filter on it falls apart into filters on the two parts. */
function threeValued(matched: Expr, unknown: Expr): Expr {
  return or([matched, and([unknown, literal(BOOLEAN, null)])]);
}

/** Between them, these have a row for an outer row without a match exactly if `test` is NULL for some row. */
function unknownCases(subquery: Detached, test: Expr, context: PlannerContext): Detached[] {
  const { plan, conditions } = subquery;
  const isNull = (expr: Expr): Expr => call("IS NULL", [expr]);
  const comparisons = conjunctsOf(isNegation(test) ? test.args[0] : test).map((each) =>
    comparisonOf(each, outputIdsOf(plan)),
  );
  if (comparisons.length === 0 || !comparisons.every((comparison) => comparison !== undefined)) {
    return [{ plan, conditions: [...conditions, isNull(test)] }];
  }
  const valueIsNull = or(comparisons.map(({ value }) => isNull(value)));
  const candidateIsNull = or(comparisons.map(({ candidate }) => isNull(candidate)));
  if (comparisons.length > 1) {
    // Only the pairs in which one side has a NULL are tried.
    return [candidateIsNull, valueIsNull].map((some) => ({ plan, conditions: [...conditions, some, isNull(test)] }));
  }
  const flag = context.newColumn({ name: "is_null", type: BOOLEAN });
  const flags = distinct(extend(plan, [{ output: flag, expr: candidateIsNull }]), [...innerColumns(subquery), flag]);
  return [{ plan: flags, conditions: [...conditions, or([flag, valueIsNull])] }];
}

/** Of one comparison, and so NULL exactly if that is. */
function isNegation(test: Expr): test is Call {
  return test.kind === "call" && test.name === "NOT" && conjunctsOf(test.args[0]).length === 1;
}

function comparisonOf(test: Expr, inner: ColumnSet): Comparison | undefined {
  const mirrored = test.kind === "call" ? COMPARISONS.get(test.name)?.mirrored : undefined;
  if (test.kind !== "call" || mirrored === undefined) return undefined;
  const [a, b] = test.args;
  return [
    { name: test.name, value: a, candidate: b },
    { name: mirrored, value: b, candidate: a },
  ].find(({ value, candidate }) => !readsAny(value, inner) && readsOnly(candidate, inner) && isSafe(candidate));
}

function innerColumns({ plan, conditions }: Detached): ColumnRef[] {
  return columnsIn(conditions).filter(({ id }) => outputIdsOf(plan).has(id));
}
