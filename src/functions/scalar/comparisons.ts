import { comparerOf, compareValues, hasEntries } from "../../data/compare.js";
import { rescale } from "../../data/decimal.js";
import type { Exact } from "../../data/exact.js";
import {
  BOOLEAN,
  decimal,
  DOUBLE,
  isBinary,
  isExactNumeric,
  isFloating,
  isNumeric,
  isText,
  isTimestamp,
  MAX_PRECISION,
  scaleOf,
  type SqlType,
  ticksPerMs,
} from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { commonType } from "../coercion.js";
import { prepared, scalar } from "../define.js";
import type { Argument, FunctionContext, Implementation, ScalarFunction, Signature, TypedCall } from "../definition.js";
import { anything, isDateOrTime, repeated } from "../parameters.js";
import { allAlike } from "../typing.js";
import { conversion } from "./conversions.js";

/** The types in which values can be compared with each other, with as few casts as that takes. */
function comparable(types: readonly SqlType[], args: readonly Argument[]): Signature | undefined {
  const others = types.filter((type) => !isText(type) && type.kind !== "NULL");
  const common = commonType(others.length > 0 ? others : types);
  if (!common) return undefined;
  const texts = args.filter(({ type }) => isText(type));
  if (texts.length > 0 && !canHoldText(common)) return undefined;
  const target = widenedFor(common, others, texts);
  return { parameters: types.map((type) => (comparesAs(type, target) ? type : target)), result: BOOLEAN };
}

function canHoldText(type: SqlType): boolean {
  return isText(type) || isNumeric(type) || isDateOrTime(type) || type.kind === "BOOLEAN";
}

/** Text must not lose digits on its way to the other side's type, or `1 = '1.5'` would hold. */
function widenedFor(common: SqlType, others: readonly SqlType[], texts: readonly Argument[]): SqlType {
  if (isFloating(common)) return others.every(({ kind }) => kind === "FLOAT") ? common : DOUBLE;
  if (texts.length === 0) return common;
  const digits = texts.reduce((most, { constant }) => Math.max(most, fractionDigitsOf(constant)), 0);
  if (isExactNumeric(common)) return decimal(MAX_PRECISION, Math.min(digits, UNKNOWN_FRACTION_DIGITS));
  if (isTimestamp(common)) return { ...common, precision: Math.max(common.precision, Math.min(digits, 9)) };
  return common;
}

const UNKNOWN_FRACTION_DIGITS = 18;

function fractionDigitsOf(text: Value | undefined): number {
  if (typeof text !== "string" || /\de/i.test(text)) return UNKNOWN_FRACTION_DIGITS;
  return /\.(\d+)/.exec(text)?.[1].length ?? 0;
}

function comparesAs(type: SqlType, target: SqlType): boolean {
  if (isTimestamp(type) && isTimestamp(target)) {
    return type.kind === target.kind && ticksPerMs(type) === ticksPerMs(target);
  }
  if (type.kind === "TIME") return true;
  return [isExactNumeric, isText, isBinary].some((test) => test(type) && test(target));
}

type Order = (a: Value, b: Value) => number;

/** Negative, zero or positive; and NaN beside a floating NaN, which is then neither less, equal nor greater. */
function orderOf(left: SqlType, right: SqlType): Order {
  if (isFloating(left)) return (a, b) => (a === b ? 0 : (a as number) - (b as number));
  if (hasEntries(left)) return comparerOf(left);
  const [leftScale, rightScale] = [scaleOf(left), scaleOf(right)];
  if (leftScale === rightScale) return compareValues;
  const scale = Math.max(leftScale, rightScale);
  return (a, b) => compareValues(rescale(a as Exact, leftScale, scale), rescale(b as Exact, rightScale, scale));
}

const usage = "values of comparable types";

function comparison(name: string, holds: (order: number) => boolean): ScalarFunction {
  const body = prepared(({ args: [left, right] }) => {
    const order = orderOf(left.type, right.type);
    return (a: Value, b: Value) => holds(order(a, b));
  });
  return scalar(name, [anything, anything], comparable, body, { usage });
}

function notDistinct({ args: [left, right] }: TypedCall): Implementation {
  const order = isFloating(left.type) ? compareValues : orderOf(left.type, right.type);
  return (a: Value, b: Value) => (a === null || b === null ? a === b : order(a, b) === 0);
}

function isAmong({ args: [sought, ...list] }: TypedCall): Implementation {
  const orders = list.map(({ type }) => orderOf(sought.type, type));
  return (value: Value, ...candidates: Value[]) => {
    if (value === null) return null;
    if (candidates.some((candidate, index) => candidate !== null && orders[index](value, candidate) === 0)) return true;
    return candidates.includes(null) ? null : false;
  };
}

/** The result keeps the first argument's type, so the casts for comparing happen inside. */
function nullIf({ args }: TypedCall, { timeZone }: FunctionContext): Implementation {
  const types = args.map(({ type }) => type);
  const { parameters } = comparable(types, args)!;
  const [left, right] = types.map((type, index) => conversion(type, parameters[index], timeZone)!);
  const order = orderOf(parameters[0], parameters[1]);
  return (a: Value, b: Value) => {
    if (a === null || b === null) return a;
    const [first, second] = [left(a as never), right(b as never)];
    return first !== null && second !== null && order(first, second) === 0 ? null : a;
  };
}

function extreme(name: string, sign: number): ScalarFunction {
  return scalar(
    name,
    [anything, repeated(anything)],
    allAlike,
    (...values: Value[]) => values.reduce((best, value) => (sign * compareValues(value, best) > 0 ? value : best)),
    { usage: "one or more values of a common type" },
  );
}

export const comparisons: readonly ScalarFunction[] = [
  comparison("=", (order) => order === 0),
  comparison("<>", (order) => order !== 0),
  comparison("<", (order) => order < 0),
  comparison("<=", (order) => order <= 0),
  comparison(">", (order) => order > 0),
  comparison(">=", (order) => order >= 0),
  scalar("IS NOT DISTINCT FROM", [anything, anything], comparable, prepared(notDistinct), {
    acceptsNulls: true,
    usage,
  }),
  scalar("IN", [anything, repeated(anything)], comparable, prepared(isAmong), { acceptsNulls: true, usage }),
  scalar("NULLIF", [anything, anything], (types, args) => comparable(types, args) && types[0], prepared(nullIf), {
    acceptsNulls: true,
    usage: `two ${usage}`,
  }),
  extreme("GREATEST", 1),
  extreme("LEAST", -1),
];
