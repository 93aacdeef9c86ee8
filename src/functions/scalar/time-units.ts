import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { add, divideTruncating, type Exact, multiply, subtract, wrap } from "../../data/exact.js";
import {
  addMonths,
  civilOf,
  daysOf,
  floorMod,
  MS_PER_DAY,
  MS_PER_HOUR,
  MS_PER_MINUTE,
  MS_PER_SECOND,
} from "../../data/time/calendar.js";
import { msOf, NANOS_PER_MS, nanosOf } from "../../data/time/ticks.js";
import {
  BIGINT,
  bitsOf,
  BOOLEAN,
  INT,
  isTimestamp,
  type SqlType,
  type TemporalType,
  ticksPerMs,
  timestamp,
  typeName,
} from "../../data/types.js";
import { commonType } from "../coercion.js";
import { prepared, scalar } from "../define.js";
import type { Argument, FunctionContext, Implementation, ScalarFunction, Signature, TypedCall } from "../definition.js";
import { count, dateOrTime, isInterval, keyword, timeOrInterval } from "../parameters.js";
import { localMsReader, localMsWriter } from "./conversions.js";
import { shifter } from "./time-arithmetic.js";

interface Unit {
  readonly base: "months" | "ms";
  readonly size: number;
  /** Where one such unit starts, in months since the year 0 or milliseconds since 1970. */
  readonly origin?: number;
}

const UNITS = new Map<string, Unit>([
  ["MILLENNIUM", { base: "months", size: 12_000, origin: 12 }],
  ["CENTURY", { base: "months", size: 1200, origin: 12 }],
  ["DECADE", { base: "months", size: 120 }],
  ["YEAR", { base: "months", size: 12 }],
  ["QUARTER", { base: "months", size: 3 }],
  ["MONTH", { base: "months", size: 1 }],
  ["WEEK", { base: "ms", size: 7 * MS_PER_DAY, origin: daysOf(1970, 1, 4) * MS_PER_DAY }],
  ["DAY", { base: "ms", size: MS_PER_DAY }],
  ["HOUR", { base: "ms", size: MS_PER_HOUR }],
  ["MINUTE", { base: "ms", size: MS_PER_MINUTE }],
  ["SECOND", { base: "ms", size: MS_PER_SECOND }],
  ["MILLISECOND", { base: "ms", size: 1 }],
  ["MICROSECOND", { base: "ms", size: 1e-3 }],
  ["NANOSECOND", { base: "ms", size: 1e-6 }],
]);

function unitOf({ constant }: Argument, type: SqlType): Unit {
  const name = constant as string;
  const unit = UNITS.get(name);
  if (!unit) throw new SqlError(`${name} is not a unit of time.${didYouMean(name, UNITS.keys())}`);
  if (type.kind === "TIME" && !isPartOfDay(unit)) throw new SqlError(`${typeName(type)} has no ${name}.`);
  return unit;
}

const isPartOfDay = ({ base, size }: Unit): boolean => base === "ms" && size < MS_PER_DAY;

/** The start of the unit that lies `steps` after the one that holds `ms`. */
function startOf({ base, size, origin = 0 }: Unit, ms: number, steps: number): number {
  if (base === "ms") return ms - floorMod(ms - origin, size) + steps * size;
  const { year, month } = civilOf(Math.floor(ms / MS_PER_DAY));
  const months = year * 12 + month - 1;
  const start = months - floorMod(months - origin, size) + steps * size;
  return daysOf(Math.floor(start / 12), floorMod(start, 12) + 1, 1) * MS_PER_DAY;
}

function rounding(name: "FLOOR" | "CEIL"): ScalarFunction {
  const returns = ([, type]: readonly SqlType[], [unit]: readonly Argument[]): SqlType | undefined =>
    unitOf(unit, type).size >= 1 ? type : undefined;
  const body = prepared(({ args, result }, { timeZone }) => {
    const unit = unitOf(args[0], result);
    const [read, write] = [localMsReader(result, timeZone), localMsWriter(result, timeZone)];
    return (_unit: string, value: Exact) => {
      const ms = read(value);
      const isOnEdge = startOf(unit, ms, 0) === ms && (!isTimestamp(result) || nanosOf(value, result) === 0);
      if (isOnEdge) return value;
      const rounded = startOf(unit, ms, name === "CEIL" ? 1 : 0);
      // Moving by the distance keeps an instant within its own pass through an hour that occurs twice.
      const movesByDistance = result.kind === "TIMESTAMP_LTZ" && isPartOfDay(unit);
      return movesByDistance ? multiply(msOf(value, result) + rounded - ms, ticksPerMs(result)) : write(rounded, 0);
    };
  });
  return scalar(`$${name}_TO`, [keyword, dateOrTime], returns, body, {
    usage: `${name}(datetime TO unit) with a unit from MILLISECOND to MILLENNIUM`,
  });
}

function typeAdd(types: readonly SqlType[], args: readonly Argument[]): Signature | undefined {
  const unit = unitOf(args[0], types[2]);
  const point = types[2].kind === "DATE" && isPartOfDay(unit) ? timestamp(6) : types[2];
  const digits = isPartOfDay(unit) && unit.size <= 1 ? 3 - Math.round(Math.log10(unit.size)) : 0;
  if (!isTimestamp(point)) return unit.size < 1 ? undefined : { parameters: types, result: point };
  const result = { ...point, precision: Math.max(point.precision, digits) };
  return { parameters: types.with(2, result), result };
}

function timestampAdd({ args, result }: TypedCall): Implementation {
  const { base, size } = unitOf(args[0], result);
  if (size < 1) {
    const ticks = Math.round(size * ticksPerMs(result as TemporalType));
    return (_unit: string, amount: number, value: Exact) => add(value, multiply(amount, ticks));
  }
  const move = shifter(result, base);
  return (_unit: string, amount: number, value: Exact) => move(value, amount * size);
}

/** Whole months from `start` to a later `end`, counted as adding months would. */
function monthsBetween(startMs: number, endMs: number): number {
  if (endMs < startMs) return 0 - monthsBetween(endMs, startMs);
  const startDay = Math.floor(startMs / MS_PER_DAY);
  const [start, end] = [civilOf(startDay), civilOf(Math.floor(endMs / MS_PER_DAY))];
  const months = (end.year - start.year) * 12 + end.month - start.month;
  return startMs + (addMonths(startDay, months) - startDay) * MS_PER_DAY > endMs ? months - 1 : months;
}

function typeDiff([name, ...points]: readonly SqlType[], args: readonly Argument[]): Signature | undefined {
  const common = commonType(points);
  if (!common) return undefined;
  const result = unitOf(args[0], common) === UNITS.get("NANOSECOND") ? BIGINT : INT;
  return { parameters: [name, common, common], result };
}

function timestampDiff({ args, result }: TypedCall, context: FunctionContext): Implementation {
  const { type } = args[1];
  const { base, size } = unitOf(args[0], type);
  const read = localMsReader(type, "UTC");
  const unitsBetween = (start: Exact, end: Exact): Exact => {
    if (base === "months") return divideTruncating(monthsBetween(read(start), read(end)), size);
    const [ticks, perMs] = isTimestamp(type) ? [subtract(end, start), ticksPerMs(type)] : [read(end) - read(start), 1];
    if (size >= 1) return divideTruncating(ticks, size * perMs);
    return divideTruncating(multiply(ticks, NANOS_PER_MS / perMs), Math.round(size * NANOS_PER_MS));
  };
  return (_unit: string, start: Exact, end: Exact) => {
    const units = unitsBetween(start, end);
    const wrapped = wrap(units, bitsOf(result));
    if (wrapped !== units)
      context.warn(`A TIMESTAMPDIFF overflowed ${result.kind} and wrapped around. Use a larger unit.`);
    return wrapped;
  };
}

function typeOverlaps(types: readonly SqlType[]): Signature | undefined {
  const point = commonType(types.filter((type) => !isInterval(type)));
  return point && { parameters: types.map((type) => (isInterval(type) ? type : point)), result: BOOLEAN };
}

/** Periods include both of their ends, in either order. */
function overlaps({ args }: TypedCall): Implementation {
  const [first, second] = [args[1], args[3]].map(({ type }) => {
    const move = shifter(args[0].type, type.kind === "INTERVAL_YEAR_MONTH" ? "months" : "ms");
    return (start: Exact, limit: Exact): Exact[] => {
      const end = isInterval(type) ? move(start, Number(limit)) : limit;
      return start <= end ? [start, end] : [end, start];
    };
  });
  return (...values: Exact[]) => {
    const [a, b] = [first(values[0], values[1]), second(values[2], values[3])];
    return a[0] <= b[1] && b[0] <= a[1];
  };
}

export const timeUnits: readonly ScalarFunction[] = [
  rounding("FLOOR"),
  rounding("CEIL"),
  scalar("TIMESTAMPADD", [keyword, count, dateOrTime], typeAdd, prepared(timestampAdd), {
    usage: "TIMESTAMPADD(unit, integer, datetime)",
  }),
  scalar("TIMESTAMPDIFF", [keyword, dateOrTime, dateOrTime], typeDiff, prepared(timestampDiff), {
    usage: "TIMESTAMPDIFF(unit, datetime, datetime)",
  }),
  scalar("OVERLAPS", [dateOrTime, timeOrInterval, dateOrTime, timeOrInterval], typeOverlaps, prepared(overlaps), {
    usage: "(datetime, datetime or interval) OVERLAPS (datetime, datetime or interval)",
  }),
];
