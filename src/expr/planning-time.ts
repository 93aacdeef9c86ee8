/**
 * Planning runs on the thread that hears of a cancellation, and in a job manager serves every client. So what it
 * evaluates has a time limit, and what takes longer is left to the slots, whose threads can be terminated.
 */
import type { Json } from "../common/json.js";
import { TIMED_OUT, withinTime } from "../common/time-limit.js";
import type { Expr } from "./expr.js";
import { somePart } from "./walk.js";

export const PLANNING_TIME_MS = 1000;

/** Quicker work is not counted, so that a plan does not depend on how many ordinary constants it has. */
const FREE_MS = 10;

/** These follow a pattern, or make a text of any length, so that a few characters can cost any amount of time. */
const UNBOUNDED =
  /^(REGEXP.*|STR_TO_MAP|LIKE|SIMILAR TO|JSON_(EXISTS|VALUE|QUERY)|TO_(DATE|TIMESTAMP.*)|UNIX_TIMESTAMP|REPEAT|[LR]PAD|PRINTF)$/;

/** Others take quadratic time at worst, which matters only for values beyond this size. */
const SMALL_VALUE = 1000;

const spentMs = new WeakMap<object, number>();

/** Runs `evaluate`, which evaluates `exprs`. Calls with the same `account` share one limit. */
export function whilePlanning<Result>(
  exprs: readonly Expr[],
  account: object,
  evaluate: () => Result,
): Result | typeof TIMED_OUT {
  if (!exprs.some(mayRunLong)) return evaluate();
  const spent = spentMs.get(account) ?? 0;
  if (spent >= PLANNING_TIME_MS) return TIMED_OUT;
  // A call that is cut off has used all of it.
  spentMs.set(account, PLANNING_TIME_MS);
  return withinTime(PLANNING_TIME_MS, () => {
    const startMs = performance.now();
    try {
      return evaluate();
    } finally {
      spentMs.set(account, spent + Math.max(0, performance.now() - startMs - FREE_MS));
    }
  });
}

export function mayRunLong(expr: Expr): boolean {
  return somePart(expr, (part) => {
    if (part.kind === "literal") return sizeOfValue(part.json) > SMALL_VALUE;
    if (part.kind === "column") return false;
    const isPadded = "length" in part.type && !part.type.kind.startsWith("VAR") && part.type.length > SMALL_VALUE;
    return isPadded || (part.args.length > 1 && UNBOUNDED.test(part.name));
  });
}

/** Counts characters and elements. */
export function sizeOfValue(json: Json): number {
  if (Array.isArray(json)) return (json as Json[]).reduce<number>((total, item) => total + sizeOfValue(item), 1);
  return typeof json === "string" ? json.length + 1 : 1;
}
