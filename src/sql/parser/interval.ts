import type { Position } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { Expression, IntervalConstant } from "../ast.js";
import type { Cursor } from "./cursor.js";
import { parseExpression } from "./expression.js";
import { INTERVAL_UNITS } from "./keywords.js";
import { operation, stringConstant } from "./nodes.js";

export function parseIntervalConstant(cursor: Cursor): IntervalConstant | undefined {
  const sign = cursor.peek(1).key;
  const ahead = sign === "-" || sign === "+" ? 2 : 1;
  const { kind, text } = cursor.peek(ahead);
  const hasUnit = isIntervalUnit(cursor.peek(ahead + 1).key);
  if (kind !== "string" && !(kind === "number" && hasUnit)) return undefined;
  const { position } = cursor;
  for (let skipped = 0; skipped <= ahead; skipped++) cursor.next();
  return { kind: "interval", text, negated: sign === "-", ...parseIntervalUnits(cursor), position };
}

/** Tells `INTERVAL n DAY` from a column named `interval`. */
export function atIntervalCount(cursor: Cursor): boolean {
  if (cursor.peek(1).key === "(") return isIntervalUnit(cursor.peekPastParentheses(1).key);
  let ahead = 1;
  while (cursor.peek(ahead + 1).key === ".") ahead += 2;
  return (cursor.atName(1) || cursor.peek(1).key === "?") && isIntervalUnit(cursor.peek(ahead + 1).key);
}

/** `INTERVAL n DAY` is `n * INTERVAL '1' DAY`. */
export function parseScaledInterval(cursor: Cursor): Expression {
  const { position } = cursor.next();
  const count = cursor.at("(") ? cursor.parenthesized(() => parseExpression(cursor)) : parseExpression(cursor);
  return timesUnit(count, parseUnit(cursor, INTERVAL_UNITS), position);
}

/** `(a - b) DAY` is the interval between two times. */
export function withIntervalUnits(cursor: Cursor, inner: Expression): Expression {
  const { key, position } = cursor.peek();
  if (inner.kind !== "operation" || inner.name !== "-" || !INTERVAL_UNITS.has(key)) return inner;
  if (!isMonthly(parseIntervalUnits(cursor).from)) return inner;
  const [later, earlier] = inner.args;
  return timesUnit(
    operation("TIMESTAMPDIFF", [stringConstant("MONTH", position), earlier, later], position),
    "MONTH",
    position,
  );
}

export function isMonthly(unit: string): boolean {
  return unit === "YEAR" || unit === "QUARTER" || unit === "MONTH";
}

/** Precisions, as in `DAY(3)`, are read and have no effect. */
export function parseIntervalUnits(cursor: Cursor): { from: string; to: string } {
  const parseUnitAndPrecision = (): string => {
    const unit = parseUnit(cursor, INTERVAL_UNITS);
    const parseDigits = (): unknown => (cursor.peek().kind === "number" ? cursor.next() : cursor.fail("a precision"));
    if (cursor.at("(")) cursor.parenthesized(() => cursor.list(parseDigits));
    return unit;
  };
  const from = parseUnitAndPrecision();
  return { from, to: cursor.accept("TO") ? parseUnitAndPrecision() : from };
}

export function parseUnit(cursor: Cursor, units: ReadonlySet<string>): string {
  const { kind, key } = cursor.peek();
  const unit = singular(key.replace(/^SQL_TSI_/, ""));
  if (!units.has(unit)) cursor.fail("a unit of time such as DAY", kind === "word" ? didYouMean(key, units) : "");
  cursor.next();
  return unit;
}

function timesUnit(count: Expression, unit: string, position: Position): Expression {
  return operation(
    "*",
    [count, { kind: "interval", text: "1", negated: false, from: unit, to: unit, position }],
    position,
  );
}

function isIntervalUnit(key: string): boolean {
  return INTERVAL_UNITS.has(singular(key));
}

function singular(unit: string): string {
  return unit.replace(/S$/, "");
}
