import { DataError } from "../../common/errors.js";
import { add, divideTruncating, type Exact, multiply, subtract } from "../../data/exact.js";
import { addMonths, floorMod, MS_PER_DAY } from "../../data/time/calendar.js";
import { msOf } from "../../data/time/ticks.js";
import { INTERVAL_DAY_TIME, isTimestamp, type SqlType, ticksPerMs, typeName } from "../../data/types.js";
import { commonType } from "../coercion.js";
import { type Form, form, prepared } from "../define.js";
import type { Implementation, Signature, TypedCall } from "../definition.js";
import { dateOrTime, double, interval } from "../parameters.js";
import { allAlike, likeFirst } from "../typing.js";

/** Dates and timestamps stay within this many days of 1970, where milliseconds are still safe integers. */
const MAX_DAYS = 100_000_000;

function checkDays(days: number): number {
  if (Math.abs(days) <= MAX_DAYS) return days;
  throw new DataError("The date is out of range.");
}

/** Moves a date, time or timestamp by a count of months or milliseconds. */
export function shifter(type: SqlType, unit: "months" | "ms"): (value: Exact, amount: number) => Exact {
  if (type.kind === "TIME") return (ms, amount) => (unit === "ms" ? floorMod(Number(ms) + amount, MS_PER_DAY) : ms);
  if (!isTimestamp(type)) {
    return unit === "ms"
      ? (days, amount) => checkDays(Number(days) + Math.trunc(amount / MS_PER_DAY))
      : (days, amount) => checkDays(addMonths(Number(days), amount));
  }
  const ticks = ticksPerMs(type);
  if (unit === "ms") {
    return (value, amount) => {
      checkDays((Number(value) / ticks + amount) / MS_PER_DAY);
      return add(value, multiply(amount, ticks));
    };
  }
  return (value, amount) => {
    const days = Math.floor(msOf(value, type) / MS_PER_DAY);
    return add(value, multiply(checkDays(addMonths(days, amount)) - days, MS_PER_DAY * ticks));
  };
}

function shift(sign: 1 | -1, pointAt: 0 | 1): Form {
  const amountAt = 1 - pointAt;
  return form(
    pointAt === 0 ? [dateOrTime, interval] : [interval, dateOrTime],
    (types) =>
      types[pointAt].kind === "TIME" && types[amountAt].kind === "INTERVAL_YEAR_MONTH" ? undefined : types[pointAt],
    prepared(({ args, result }) => {
      const move = shifter(result, args[amountAt].type.kind === "INTERVAL_YEAR_MONTH" ? "months" : "ms");
      return pointAt === 0
        ? (point: Exact, amount: Exact) => move(point, sign * Number(amount))
        : (amount: Exact, point: Exact) => move(point, sign * Number(amount));
    }),
  );
}

/** Cuts off any fraction. */
function toInterval(amount: number, type: SqlType): number {
  if (Math.abs(amount) <= (type.kind === "INTERVAL_YEAR_MONTH" ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER)) {
    return Math.trunc(amount) + 0;
  }
  throw new DataError(`The result is out of range for ${typeName(type)}.`);
}

function intervalOperation(operation: (a: number, b: number) => number): Form["body"] {
  return prepared(
    ({ result }) =>
      (a: Exact, b: Exact) =>
        toInterval(operation(Number(a), Number(b)), result),
  );
}

function typeElapsed(types: readonly SqlType[]): Signature | undefined {
  const common = commonType(types);
  return common && { parameters: [common, common], result: INTERVAL_DAY_TIME };
}

function elapsed({ args: [{ type }] }: TypedCall): Implementation {
  if (isTimestamp(type)) return (a: Exact, b: Exact) => divideTruncating(subtract(a, b), ticksPerMs(type));
  return (a: number, b: number) => multiply(a - b, type.kind === "DATE" ? MS_PER_DAY : 1);
}

const product = intervalOperation((a, b) => a * b);
const quotient = intervalOperation((a, b) => {
  if (b === 0) throw new DataError("Division by zero.");
  return a / b;
});

export const timeSums: readonly Form[] = [
  shift(1, 0),
  shift(1, 1),
  form(
    [interval, interval],
    allAlike,
    intervalOperation((a, b) => a + b),
  ),
];

export const timeDifferences: readonly Form[] = [
  shift(-1, 0),
  form(
    [interval, interval],
    allAlike,
    intervalOperation((a, b) => a - b),
  ),
  form([dateOrTime, dateOrTime], typeElapsed, prepared(elapsed)),
];

export const timeProducts: readonly Form[] = [
  form([interval, double], likeFirst, product),
  form([double, interval], (types) => types[1], product),
];

export const timeQuotients: readonly Form[] = [form([interval, double], likeFirst, quotient)];
