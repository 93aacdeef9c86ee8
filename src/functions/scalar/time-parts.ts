import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { type Exact, remainder } from "../../data/exact.js";
import {
  civilOf,
  dayOfYear,
  floorMod,
  isoWeekdayOf,
  isoWeekOf,
  MS_PER_DAY,
  MS_PER_HOUR,
  MS_PER_MINUTE,
  MS_PER_SECOND,
  yearOf,
} from "../../data/time/calendar.js";
import { nanosOf } from "../../data/time/ticks.js";
import { BIGINT, isTimestamp, type SqlType, typeName } from "../../data/types.js";
import { prepared, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { isInterval, keyword, timeOrInterval } from "../parameters.js";
import { localMsReader } from "./conversions.js";

type Part = (value: number, nanos: number) => number;

/** Of days since 1970. */
const DATE_PARTS = new Map<string, Part>([
  ["MILLENNIUM", (days) => Math.ceil(yearOf(days) / 1000)],
  ["CENTURY", (days) => Math.ceil(yearOf(days) / 100)],
  ["DECADE", (days) => Math.floor(yearOf(days) / 10)],
  ["YEAR", yearOf],
  ["ISOYEAR", (days) => isoWeekOf(days).year],
  ["QUARTER", (days) => Math.ceil(civilOf(days).month / 3)],
  ["MONTH", (days) => civilOf(days).month],
  ["WEEK", (days) => isoWeekOf(days).week],
  ["DAY", (days) => civilOf(days).day],
  ["DOY", dayOfYear],
  ["DOW", (days) => (isoWeekdayOf(days) % 7) + 1],
  ["ISODOW", isoWeekdayOf],
]);

/** Of milliseconds since midnight. */
const CLOCK_PARTS = new Map<string, Part>([
  ["HOUR", (ms) => Math.trunc(ms / MS_PER_HOUR)],
  ["MINUTE", (ms) => Math.trunc(ms / MS_PER_MINUTE) % 60],
  ["SECOND", (ms) => Math.trunc(ms / MS_PER_SECOND) % 60],
  ["MILLISECOND", (ms) => ms % MS_PER_SECOND],
  ["MICROSECOND", (ms, nanos) => (ms % MS_PER_SECOND) * 1000 + Math.trunc(nanos / 1000)],
  ["NANOSECOND", (ms, nanos) => (ms % MS_PER_SECOND) * 1e6 + nanos],
]);

/** Of a count of months. */
const MONTHS_PARTS = new Map<string, (months: number) => number>([
  ["MILLENNIUM", (months) => Math.trunc(months / 12_000)],
  ["CENTURY", (months) => Math.trunc(months / 1200)],
  ["DECADE", (months) => Math.trunc(months / 120)],
  ["YEAR", (months) => Math.trunc(months / 12)],
  ["QUARTER", (months) => Math.trunc(((months % 12) - 1) / 3) + 1],
  ["MONTH", (months) => months % 12],
]);

type Extractor = (value: Exact) => number;

function fromPoint(unit: string, type: SqlType, timeZone: string): Extractor | undefined {
  const read = localMsReader(type, timeZone);
  if (unit === "EPOCH") return (value) => Math.floor(read(value) / MS_PER_SECOND);
  const [datePart, clockPart] = [DATE_PARTS.get(unit), CLOCK_PARTS.get(unit)];
  if (clockPart) {
    return (value) => clockPart(floorMod(read(value), MS_PER_DAY), isTimestamp(type) ? nanosOf(value, type) : 0);
  }
  if (!datePart || type.kind === "TIME") return undefined;
  return (value) => datePart(Math.floor(read(value) / MS_PER_DAY), 0);
}

/** Adding zero turns the -0 that a negative interval can give into 0. */
function fromInterval(unit: string, type: SqlType): Extractor | undefined {
  if (type.kind === "INTERVAL_YEAR_MONTH") {
    const part = MONTHS_PARTS.get(unit);
    return part && ((months) => part(Number(months)) + 0);
  }
  if (unit === "DAY") return (ms) => Math.trunc(Number(ms) / MS_PER_DAY) + 0;
  if (unit === "EPOCH") return (ms) => Math.trunc(Number(ms) / MS_PER_SECOND) + 0;
  const part = CLOCK_PARTS.get(unit);
  return part && ((ms) => part(Number(remainder(ms, MS_PER_DAY)), 0) + 0);
}

function extractor(unit: string, type: SqlType, timeZone: string): Extractor {
  const extract = isInterval(type) ? fromInterval(unit, type) : fromPoint(unit, type, timeZone);
  if (extract) return extract;
  const units = [...DATE_PARTS.keys(), ...CLOCK_PARTS.keys(), "EPOCH"];
  throw new SqlError(
    `${typeName(type)} has no ${unit} to extract.${units.includes(unit) ? "" : didYouMean(unit, units)}`,
  );
}

function typeOfPart(unit: string, type: SqlType): SqlType {
  extractor(unit, type, "UTC");
  return BIGINT;
}

function shorthand(name: string, unit: string = name): ScalarFunction {
  return scalar(
    name,
    [timeOrInterval],
    ([type]) => typeOfPart(unit, type),
    prepared(({ args }, { timeZone }) => extractor(unit, args[0].type, timeZone)),
  );
}

export const timeParts: readonly ScalarFunction[] = [
  scalar(
    "EXTRACT",
    [keyword, timeOrInterval],
    (types, [unit]) => typeOfPart(unit.constant as string, types[1]),
    prepared(({ args: [unit, { type }] }, { timeZone }) => {
      const extract = extractor(unit.constant as string, type, timeZone);
      return (_unit: string, value: Exact) => extract(value);
    }),
    { usage: "EXTRACT(unit FROM datetime or interval)" },
  ),
  ...["YEAR", "QUARTER", "MONTH", "WEEK", "HOUR", "MINUTE", "SECOND"].map((unit) => shorthand(unit)),
  shorthand("DAYOFYEAR", "DOY"),
  shorthand("DAYOFMONTH", "DAY"),
  shorthand("DAYOFWEEK", "DOW"),
];
