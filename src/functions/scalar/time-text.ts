import { DataError } from "../../common/errors.js";
import { toDouble } from "../../data/decimal.js";
import { divideTruncating, type Exact, powerOfTen } from "../../data/exact.js";
import { parseTimestamp } from "../../data/text/temporal.js";
import { daysOf, MS_PER_DAY, MS_PER_SECOND } from "../../data/time/calendar.js";
import { msOf, nanosOf } from "../../data/time/ticks.js";
import { findTimeZone, type TimeZone, timeZoneNamed, toInstant } from "../../data/time/zones.js";
import {
  BIGINT,
  DATE,
  isFloating,
  scaleOf,
  STRING,
  type TemporalType,
  timestamp,
  timestampLtz,
} from "../../data/types.js";
import { excerpt } from "../characters.js";
import { form, overloaded, type Prepared, prepared, remembering, scalar } from "../define.js";
import type { FunctionContext, Implementation, ScalarFunction, TypedCall } from "../definition.js";
import { anyTimestamp, castTo, count, date, number, optional, text } from "../parameters.js";
import { compileTimeParser } from "../patterns/time-parser.js";
import { compileTimePrinter } from "../patterns/time-printer.js";
import { parseLeadingDate, zoneOf } from "./conversions.js";

const DEFAULT_PATTERN = "yyyy-MM-dd HH:mm:ss";
const LOCAL = timestamp(3);
const [MIN_MS, END_MS] = [daysOf(0, 1, 1) * MS_PER_DAY, daysOf(10_000, 1, 1) * MS_PER_DAY];

const modernParser = remembering((pattern) => compileTimeParser(pattern, "modern"));
const legacyParser = remembering((pattern) => compileTimeParser(pattern, "legacy"));
const defaultPrinter = remembering((zone) => compileTimePrinter(DEFAULT_PATTERN, "legacy", zoneNamed(zone)));

function zoneNamed(name: string): TimeZone {
  const zone = findTimeZone(name);
  if (!zone) throw new DataError(`Unknown time zone ${excerpt(name)}.`);
  return zone;
}

/** Unlike a cast, the legacy functions take a time that occurs twice to mean the second. */
function parseInstant(source: string, pattern: string, defaultZone: TimeZone): number | undefined {
  const parsed = legacyParser(pattern)(source);
  if (!parsed) return undefined;
  const { localMs, zone = defaultZone } = parsed;
  const after = zone.offsetAt(localMs + MS_PER_DAY);
  return zone.offsetAt(localMs - after) === after ? localMs - after : toInstant(localMs, zone);
}

function formatTimestamp({ args }: TypedCall, { timeZone }: FunctionContext): Implementation {
  const type = args[0].type as TemporalType;
  const printer = remembering((pattern) => compileTimePrinter(pattern, "modern", zoneOf(type, timeZone)));
  return (ticks: Exact, pattern: string) => printer(pattern)(msOf(ticks, type), nanosOf(ticks, type));
}

/** Makes a function that prints in the session's zone, of a value that `toMs` reads as an instant. */
function legacyPrinting(toMs: (value: never, zone: TimeZone) => number | undefined): Prepared {
  return prepared((_call, { timeZone }) => {
    const zone = timeZoneNamed(timeZone);
    const printer = remembering((pattern) => compileTimePrinter(pattern, "legacy", zone));
    return (value: never, pattern: string = DEFAULT_PATTERN) => {
      const ms = toMs(value, zone);
      return ms === undefined || Math.abs(ms) > 8.64e15 ? null : printer(pattern)(ms, 0);
    };
  });
}

/** Text in the standard form is read even where it does not fit the pattern. */
function toTimestamp(source: string, pattern?: string): number | null {
  const localMs = pattern === undefined ? undefined : modernParser(pattern)(source)?.localMs;
  return localMs ?? (parseTimestamp(source.trim(), LOCAL) as number | undefined) ?? null;
}

function textToInstant(source: string, pattern?: string, zone: string = "UTC"): number {
  const localMs = toTimestamp(source, pattern);
  if (localMs !== null) return toInstant(localMs, zoneNamed(zone));
  throw new DataError(`${excerpt(source)} does not fit the pattern ${excerpt(pattern ?? DEFAULT_PATTERN)}.`);
}

function epochToInstant({ args: [{ type }] }: TypedCall): Implementation {
  const unit = powerOfTen(scaleOf(type));
  return (epoch: Exact, precision: number = 3) => {
    if (precision !== 0 && precision !== 3) {
      throw new DataError(
        `TO_TIMESTAMP_LTZ takes the precision 0 for seconds or 3 for milliseconds, not ${precision}.`,
      );
    }
    const units = isFloating(type) ? (epoch as number) : toDouble(divideTruncating(epoch, unit), 0);
    const ms = Math.trunc(units * (precision === 0 ? MS_PER_SECOND : 1)) + 0;
    return ms >= MIN_MS && ms < END_MS ? ms : null;
  };
}

function toDate(source: string, pattern?: string): number | null {
  if (pattern === undefined) return parseLeadingDate(source.trim()) ?? null;
  const ms = parseInstant(source, pattern, timeZoneNamed("UTC"));
  return ms === undefined ? null : Math.floor(ms / MS_PER_DAY);
}

const LOWEST_BIGINT = -(2n ** 63n);

function unixTimestamp(_call: TypedCall, context: FunctionContext): Implementation {
  const zone = timeZoneNamed(context.timeZone);
  return (source?: string, pattern: string = DEFAULT_PATTERN) => {
    const ms = source === undefined ? context.startMs : parseInstant(source, pattern, zone);
    if (ms !== undefined) return Math.trunc(ms / MS_PER_SECOND) + 0;
    context.warn(`UNIX_TIMESTAMP gave ${LOWEST_BIGINT} for text that does not fit its pattern.`);
    return LOWEST_BIGINT;
  };
}

function convertZone(source: string, from: string, to: string): string | null {
  const ms = parseInstant(source, DEFAULT_PATTERN, zoneNamed(from));
  return ms === undefined ? null : defaultPrinter(to)(ms, 0);
}

export const timeText: readonly ScalarFunction[] = [
  overloaded("DATE_FORMAT", [
    form([anyTimestamp, text], STRING, prepared(formatTimestamp)),
    form([castTo(LOCAL, date), text], STRING, prepared(formatTimestamp)),
    form(
      [text, text],
      STRING,
      legacyPrinting((source: string, zone) => parseInstant(source, DEFAULT_PATTERN, zone)),
    ),
  ]),
  scalar(
    "FROM_UNIXTIME",
    [count, optional(text)],
    STRING,
    legacyPrinting((seconds: number) => seconds * MS_PER_SECOND),
  ),
  scalar("UNIX_TIMESTAMP", [optional(text), optional(text)], BIGINT, prepared(unixTimestamp)),
  scalar("TO_DATE", [text, optional(text)], DATE, toDate),
  scalar("TO_TIMESTAMP", [text, optional(text)], LOCAL, toTimestamp),
  overloaded("TO_TIMESTAMP_LTZ", [
    form([number, optional(count)], timestampLtz(3), prepared(epochToInstant)),
    form([text, optional(text), optional(text)], timestampLtz(3), textToInstant),
  ]),
  scalar("CONVERT_TZ", [text, text, text], STRING, convertZone),
];
