import { DataError } from "../../common/errors.js";
import { fits, fromDouble, rescale, toDouble } from "../../data/decimal.js";
import { divideTruncating, type Exact, exact, powerOfTen, wrap } from "../../data/exact.js";
import { formatValue } from "../../data/text/format.js";
import { parseDecimal, parseDouble, parseInteger } from "../../data/text/numbers.js";
import { parseDate, parseTime, parseTimestamp } from "../../data/text/temporal.js";
import { floorMod, MS_PER_DAY } from "../../data/time/calendar.js";
import { msOf, nanosOf, ticksOf, truncateMs } from "../../data/time/ticks.js";
import { type TimeZone, timeZoneNamed, toInstant, toLocal } from "../../data/time/zones.js";
import {
  bitsOf,
  isBinary,
  isFloating,
  isInteger,
  isNumeric,
  isText,
  isTimestamp,
  MAX_LENGTH,
  sameType,
  scaleOf,
  type SqlType,
  type StringType,
  typeName,
} from "../../data/types.js";
import { encodeUtf8 } from "../../data/utf8.js";
import type { Value } from "../../data/value.js";
import { checkLength, codePointCount, excerpt, sliceCodePoints } from "../characters.js";
import { pairParts } from "../coercion.js";
import { isDateOrTime } from "../parameters.js";
import { distinctEntries, type Entry } from "../value-map.js";

/** Converts a value that is not NULL, or raises a `DataError`. */
export type Conversion = (value: never) => Value;

const unchanged = (value: Value): Value => value;

export function canCast(from: SqlType, to: SqlType): boolean {
  return conversion(from, to, "UTC") !== undefined;
}

/** What `CAST` does from one type to another, if it is allowed. */
export function conversion(from: SqlType, to: SqlType, timeZone: string): Conversion | undefined {
  if (from.kind === "NULL" || sameType(from, to)) return unchanged;
  if (isText(to)) return toText(from, to, timeZone);
  if (isBinary(to)) return toBinary(from, to);
  if (isText(from)) return fromText(to, timeZone);
  if (isNumeric(from) && isNumeric(to)) return isFloating(from) ? fromFloating(to) : fromExact(scaleOf(from), to);
  if (isNumeric(from) && to.kind === "BOOLEAN") return (value: Exact) => value !== 0;
  if (from.kind === "BOOLEAN" && isNumeric(to)) {
    const one = fromExact(0, to)(1);
    return (value: boolean) => (value ? one : 0);
  }
  if (isCountOf(from, to) || isCountOf(to, from)) return unchanged;
  return betweenTimes(from, to, timeZone) ?? betweenNested(from, to, timeZone);
}

function isCountOf(integer: SqlType, interval: SqlType): boolean {
  return interval.kind === "INTERVAL_YEAR_MONTH"
    ? integer.kind === "INT"
    : interval.kind === "INTERVAL_DAY_TIME" && integer.kind === "BIGINT";
}

function toText(from: SqlType, to: StringType, timeZone: string): Conversion {
  const print = isText(from) ? (text: Value) => text as string : (value: Value) => formatValue(value, from, timeZone);
  if (to.kind === "VARCHAR" && to.length >= (isText(from) ? from.length : MAX_LENGTH)) return print;
  return (value: Value) => {
    const whole = print(value);
    const text = whole.length > to.length ? sliceCodePoints(whole, 0, to.length) : whole;
    return to.kind === "CHAR" ? text + " ".repeat(checkLength(to.length) - codePointCount(text)) : text;
  };
}

function toBinary(from: SqlType, to: StringType): Conversion | undefined {
  if (!isText(from) && !isBinary(from)) return undefined;
  return (value: string | Uint8Array) => {
    const bytes = (typeof value === "string" ? encodeUtf8(value) : value).subarray(0, to.length);
    if (to.kind === "VARBINARY") return bytes;
    const filled = new Uint8Array(checkLength(to.length));
    filled.set(bytes);
    return filled;
  };
}

function fromExact(scale: number, to: SqlType): (value: Exact) => Value {
  if (to.kind === "DOUBLE") return (value) => toDouble(value, scale);
  if (to.kind === "FLOAT") return (value) => Math.fround(toDouble(value, scale));
  if (to.kind === "DECIMAL") return (value) => orNullPast(to.precision, rescale(value, scale, to.scale));
  const [bits, unit] = [bitsOf(to), powerOfTen(scale)];
  return (value) => wrap(divideTruncating(value, unit), bits);
}

/** A DECIMAL that overflows is NULL. */
export function orNullPast(precision: number, unscaled: Exact): Exact | null {
  return fits(unscaled, precision) ? unscaled : null;
}

function fromFloating(to: SqlType): (value: number) => Value {
  if (to.kind === "DOUBLE") return unchanged;
  if (to.kind === "FLOAT") return Math.fround;
  if (to.kind === "DECIMAL") {
    return (value) => orNullPast(to.precision, fromDouble(value, to.scale) ?? refuse(String(value), to));
  }
  if (to.kind === "BIGINT") return saturateToBigint;
  const bits = bitsOf(to);
  return (value) => wrap(Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, value)) | 0, bits);
}

function saturateToBigint(value: number): Exact {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return Math.trunc(value) + 0;
  if (Number.isNaN(value)) return 0;
  return value >= 2 ** 63 ? 2n ** 63n - 1n : exact(BigInt(Math.max(value, -(2 ** 63))));
}

function refuse(text: string, to: SqlType): never {
  throw new DataError(`Cannot cast ${excerpt(text)} to ${typeName(to)}. TRY_CAST gives NULL instead.`);
}

function fromText(to: SqlType, timeZone: string): Conversion | undefined {
  const parse = parserOf(to, timeZone);
  if (!parse) return undefined;
  return (text: string) => {
    const value = parse(text.trim());
    return value === undefined ? refuse(text, to) : value;
  };
}

const BOOLEANS = new Map([
  ...["t", "true", "y", "yes", "1"].map((word) => [word, true] as const),
  ...["f", "false", "n", "no", "0"].map((word) => [word, false] as const),
]);

function parserOf(to: SqlType, timeZone: string): ((text: string) => Value | undefined) | undefined {
  if (isInteger(to)) return (text) => parseInteger(withoutFraction(text), to);
  switch (to.kind) {
    case "BOOLEAN":
      return (text) => BOOLEANS.get(text.toLowerCase());
    case "DECIMAL":
      return (text) => parseDecimal(text, to);
    case "DOUBLE":
      return parseDouble;
    case "FLOAT":
      return (text) => mapDefined(parseDouble(text), Math.fround);
    case "DATE":
      return parseLeadingDate;
    case "TIME":
      return (text) =>
        mapDefined(parseTime(text.includes(":") ? text : `${text}:00`), (ms) => truncateMs(ms, to.precision));
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const zone = zoneOf(to, timeZone);
      return (text) => parseTimestamp(text, to, zone);
    }
    default:
      return undefined;
  }
}

function mapDefined(value: number | undefined, change: (value: number) => number): number | undefined {
  return value === undefined ? undefined : change(value);
}

function withoutFraction(text: string): string {
  return text.includes(".") ? text.replace(/^([+-]?)(?=\.?\d)(\d*)\.\d*$/, "$10$2") : text;
}

/** Ignores a time after the date, and takes a missing month or day to be the first. */
export function parseLeadingDate(text: string): number | undefined {
  const date = parseDate(text);
  if (date !== undefined) return date;
  const match = /^(\d{1,4})(?:-(\d\d?)(?:-(\d\d?))?)?(?: |$)/.exec(text);
  return match ? parseDate(`${match[1].padStart(4, "0")}-${match[2] ?? 1}-${match[3] ?? 1}`) : undefined;
}

/** The zone in which values of a type are shown, if they are instants. */
export function zoneOf(type: SqlType, timeZone: string): TimeZone | undefined {
  return type.kind === "TIMESTAMP_LTZ" ? timeZoneNamed(timeZone) : undefined;
}

/** Reads a date, time or timestamp as the milliseconds that a local clock shows. */
export function localMsReader(type: SqlType, timeZone: string): (value: Exact) => number {
  if (!isTimestamp(type)) return type.kind === "DATE" ? (days) => Number(days) * MS_PER_DAY : Number;
  const zone = zoneOf(type, timeZone);
  return zone ? (ticks) => toLocal(msOf(ticks, type), zone) : (ticks) => msOf(ticks, type);
}

/** The reverse of `localMsReader`. */
export function localMsWriter(type: SqlType, timeZone: string): (ms: number, nanos: number) => Exact {
  if (type.kind === "TIME") return (ms) => truncateMs(floorMod(ms, MS_PER_DAY), type.precision);
  if (!isTimestamp(type)) return (ms) => Math.floor(ms / MS_PER_DAY);
  const zone = zoneOf(type, timeZone);
  return (ms, nanos) => ticksOf(zone ? toInstant(ms, zone) : ms, nanos, type);
}

function betweenTimes(from: SqlType, to: SqlType, timeZone: string): Conversion | undefined {
  if (!isDateOrTime(from) || !isDateOrTime(to)) return undefined;
  if (from.kind !== to.kind && !isTimestamp(from) && !isTimestamp(to)) return undefined;
  // Between instants the zone plays no part, and going through it would merge the hour that occurs twice.
  const zone = from.kind === to.kind ? "UTC" : timeZone;
  const [read, write] = [localMsReader(from, zone), localMsWriter(to, zone)];
  return (value: Exact) => write(read(value), isTimestamp(from) ? nanosOf(value, from) : 0);
}

function betweenNested(from: SqlType, to: SqlType, timeZone: string): Conversion | undefined {
  const parts = pairParts(from, to)?.map(([source, target]) => conversion(source, target, timeZone));
  if (!parts?.every((part) => part !== undefined)) return undefined;
  const convert = (part: number, value: Value): Value => (value === null ? null : parts[part](value as never));
  switch (to.kind) {
    case "ROW":
      return (fields: Value[]) => fields.map((field, index) => convert(index, field));
    case "MAP":
      return (entries: Entry[]) => distinctEntries(entries.map(([key, value]) => [convert(0, key), convert(1, value)]));
    case "MULTISET":
      return (entries: Entry[]) =>
        distinctEntries(
          entries.map(([element, count]) => [convert(0, element), count]),
          (earlier, later) => (earlier as number) + (later as number),
        );
    default:
      return (items: Value[]) => items.map((item) => convert(0, item));
  }
}
