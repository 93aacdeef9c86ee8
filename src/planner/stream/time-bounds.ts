import { isTimestamp } from "../../data/types.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import type { IntervalJoin } from "../stream-operators.js";
import { type Facts, timeAttributeOf } from "./facts.js";

export interface TimeBounds extends Pick<IntervalJoin, "times" | "lowerMs" | "upperMs"> {
  /** The conditions that the bounds do not stand for. */
  readonly others: readonly Expr[];
}

/** The least and greatest `a - b` for which `a operator b` holds. Times are whole milliseconds. */
const DIFFERENCES = new Map([
  ["=", [0, 0]],
  ["<", [-Infinity, -1]],
  ["<=", [-Infinity, 0]],
  [">", [1, Infinity]],
  [">=", [0, Infinity]],
]);

/** Finds a time attribute on each side whose distance the conditions bound both ways. */
export function timeBoundsOf(conditions: readonly Expr[], left: Facts, right: Facts): TimeBounds | undefined {
  const bounds = conditions.map((condition) => boundOf(condition, left, right));
  for (const { times } of bounds.filter((bound) => bound !== undefined)) {
    const applies = (bound: (typeof bounds)[number]): boolean =>
      bound?.times.every(({ column }, side) => column.id === times[side].column.id) ?? false;
    const lowerMs = Math.max(...bounds.filter(applies).map((bound) => bound!.lowerMs));
    const upperMs = Math.min(...bounds.filter(applies).map((bound) => bound!.upperMs));
    const others = conditions.filter((_, index) => !applies(bounds[index]));
    if (Number.isFinite(lowerMs + upperMs)) return { times, lowerMs, upperMs, others };
  }
  return undefined;
}

function boundOf(condition: Expr, left: Facts, right: Facts): Omit<TimeBounds, "others"> | undefined {
  const range = condition.kind === "call" ? DIFFERENCES.get(condition.name) : undefined;
  if (condition.kind !== "call" || range === undefined) return undefined;
  const [a, b] = condition.args.map(shiftedColumnOf);
  if (!a || !b || a.column.type.kind !== b.column.type.kind) return undefined;
  const [low, high] = range.map((limit) => limit + b.shiftMs - a.shiftMs);
  const isInOrder = left.roles.has(a.column.id);
  const first = timeAttributeOf(left, (isInOrder ? a : b).column);
  const second = timeAttributeOf(right, (isInOrder ? b : a).column);
  if (!first || first.domain !== second?.domain) return undefined;
  return { times: [first, second], lowerMs: isInOrder ? low : 0 - high, upperMs: isInOrder ? high : 0 - low };
}

function shiftedColumnOf(expr: Expr): { column: ColumnRef; shiftMs: number } | undefined {
  if (expr.kind === "literal" || !isTimestamp(expr.type)) return undefined;
  if (expr.kind === "column") return { column: expr, shiftMs: 0 };
  const { name, args, type } = expr;
  if (name === "CAST") {
    const from = args[0].type;
    return isTimestamp(from) && from.kind === type.kind && from.precision <= type.precision
      ? shiftedColumnOf(args[0])
      : undefined;
  }
  if (name !== "+" && name !== "-") return undefined;
  const [time, interval] = isTimestamp(args[0].type) ? args : args.toReversed();
  const [base, ms] = [shiftedColumnOf(time), constantOf(interval)];
  if (!base || interval.type.kind !== "INTERVAL_DAY_TIME" || typeof ms !== "number") return undefined;
  return { column: base.column, shiftMs: base.shiftMs + (name === "+" ? ms : -ms) };
}
