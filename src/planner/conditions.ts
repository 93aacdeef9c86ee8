import {
  decimal,
  isExactNumeric,
  isInteger,
  isText,
  isTimestamp,
  MAX_PRECISION,
  sameType,
  scaleOf,
  type SqlType,
  ticksPerMs,
} from "../data/types.js";
import { and, call, cast } from "../expr/build.js";
import type { ColumnRef, Expr } from "../expr/expr.js";
import { constantOf, literal } from "../expr/literal.js";
import { isSafe } from "../expr/safety.js";
import { operandsOf } from "../expr/walk.js";
import { asDecimal, commonType } from "../functions/coercion.js";
import { type ColumnSet, outputIdsOf, readsAny, readsOnly } from "./columns.js";
import type { Join } from "./plan.js";

/** The parts of a condition that must all hold, in the order in which they are tested. */
export function conjunctsOf(condition: Expr): Expr[] {
  return constantOf(condition) === true ? [] : operandsOf("AND", condition);
}

/** Two expressions whose values are equal exactly when an equality holds. */
export interface Equality {
  readonly left: Expr;
  readonly right: Expr;
  readonly nullsEqual: boolean;
}

export function equalityOf(condition: Expr): Equality | undefined {
  if (condition.kind !== "call" || (condition.name !== "=" && condition.name !== "IS NOT DISTINCT FROM")) {
    return undefined;
  }
  const [left, right] = condition.args.map(withoutWidening);
  const nullsEqual = condition.name !== "=";
  if (representedAlike(left.type, right.type)) return { left, right, nullsEqual };
  const type =
    isExactNumeric(left.type) && isExactNumeric(right.type)
      ? decimal(MAX_PRECISION, Math.max(scaleOf(left.type), scaleOf(right.type)))
      : commonType([left.type, right.type]);
  if (type === undefined) return undefined;
  // A DECIMAL that overflows is NULL, and would then equal the other side's NULLs.
  if (nullsEqual && [left, right].some((side) => mayOverflow(side.type, type))) return undefined;
  const convert = (side: Expr): Expr => (representedAlike(side.type, type) ? side : cast(side, type));
  return { left: convert(left), right: convert(right), nullsEqual };
}

function mayOverflow(from: SqlType, to: SqlType): boolean {
  return to.kind === "DECIMAL" && asDecimal(from).precision - scaleOf(from) > to.precision - to.scale;
}

/** The columns of `a = b`. */
export function equatedColumns(condition: Expr): readonly [ColumnRef, ColumnRef] | undefined {
  const equality = equalityOf(condition);
  if (equality === undefined || equality.nullsEqual) return undefined;
  const { left, right } = equality;
  return left.kind === "column" && right.kind === "column" && left.id !== right.id ? [left, right] : undefined;
}

/** An equality that has `left` on its left side only, and `right` on its right side only. */
export function equalityBetween(condition: Expr, left: ColumnSet, right: ColumnSet): Equality | undefined {
  const equality = equalityOf(condition);
  if (equality === undefined) return undefined;
  const belongs = (side: Expr, own: ColumnSet, other: ColumnSet): boolean =>
    readsAny(side, own) && !readsAny(side, other);
  return [equality, { ...equality, left: equality.right, right: equality.left }].find(
    (turned) => belongs(turned.left, left, right) && belongs(turned.right, right, left),
  );
}

/** Looks through casts that keep every value as it is. */
export function withoutWidening(expr: Expr): Expr {
  const widens = expr.kind === "call" && expr.name === "CAST" && holdsAll(expr.type, expr.args[0].type);
  return widens ? withoutWidening(expr.args[0]) : expr;
}

function holdsAll(wide: SqlType, narrow: SqlType): boolean {
  if (isText(wide) && isText(narrow)) return wide.kind === "VARCHAR" && wide.length >= narrow.length;
  if (!isExactNumeric(wide) || !isExactNumeric(narrow) || scaleOf(wide) !== scaleOf(narrow)) return false;
  const spareDigits = asDecimal(wide).precision - asDecimal(narrow).precision;
  return isInteger(wide) ? spareDigits > 0 : spareDigits >= 0;
}

function representedAlike(a: SqlType, b: SqlType): boolean {
  if (isExactNumeric(a) && isExactNumeric(b)) return scaleOf(a) === scaleOf(b);
  if (isTimestamp(a) && isTimestamp(b)) return a.kind === b.kind && ticksPerMs(a) === ticksPerMs(b);
  return (isText(a) && isText(b)) || sameType(a, b);
}

export interface JoinCondition {
  readonly keys: readonly Equality[];
  /** What is left to test on the pairs with equal keys. */
  readonly residual: readonly Expr[];
}

export function splitJoinCondition(plan: Join): JoinCondition {
  const [left, right] = [outputIdsOf(plan.left), outputIdsOf(plan.right)];
  const keys: Equality[] = [];
  const residual: Expr[] = [];
  for (const conjunct of conjunctsOf(plan.condition)) {
    const key = isSafe(conjunct) ? equalityBetween(conjunct, left, right) : undefined;
    if (key) keys.push(key);
    else residual.push(conjunct);
  }
  return keys.length > 0 ? { keys, residual } : withGuardedKey(residual, left, right);
}

/** Rather than try every pair, uses a key that can fail, computed only for rows that pass the conditions before it. */
function withGuardedKey(conjuncts: readonly Expr[], left: ColumnSet, right: ColumnSet): JoinCondition {
  const index = conjuncts.findIndex((conjunct) => !readsOnly(conjunct, left) && !readsOnly(conjunct, right));
  const key = index < 0 ? undefined : equalityBetween(conjuncts[index], left, right);
  if (key === undefined || key.nullsEqual) return { keys: [], residual: conjuncts };
  const guarded = (side: Expr, columns: ColumnSet): Expr => {
    const guards = conjuncts.slice(0, index).filter((conjunct) => readsOnly(conjunct, columns));
    return guards.length === 0 ? side : call("CASE", [and(guards), side, literal(side.type, null)]);
  };
  return {
    keys: [{ left: guarded(key.left, left), right: guarded(key.right, right), nullsEqual: false }],
    residual: conjuncts.slice(index + 1),
  };
}

/** Groups the columns that the conditions make equal, directly or through others. */
export function equivalenceClasses(conditions: readonly Expr[]): ColumnRef[][] {
  const classOf = new Map<number, ColumnRef[]>();
  for (const condition of conditions) {
    const pair = equatedColumns(condition);
    if (pair === undefined) continue;
    const [a, b] = pair.map((column) => classOf.get(column.id) ?? [column]);
    if (a === b) continue;
    const [larger, smaller] = a.length >= b.length ? [a, b] : [b, a];
    for (const column of smaller) larger.push(column);
    for (const { id } of [larger[0], ...smaller]) classOf.set(id, larger);
  }
  return [...new Set(classOf.values())];
}
