/** A program's values as SQL values. It takes all that `toRowValue` gives, intervals excepted, and guesses nothing. */
import { inspect } from "node:util";
import { DataError, messageOf } from "../common/errors.js";
import { parseDecimal, parseInteger } from "../data/text/numbers.js";
import { parseDate, parseTime, parseTimestamp } from "../data/text/temporal.js";
import { ticksOf, truncateMs } from "../data/time/ticks.js";
import { type Field, INT, type SqlType, type TemporalType, typeName } from "../data/types.js";
import type { Value } from "../data/value.js";
import { distinctEntries } from "./value-map.js";

export interface NullableField extends Field {
  readonly nullable: boolean;
}

/** `number` is what an error calls the row. */
export function toRow(object: unknown, columns: readonly NullableField[], number: number): Value[] {
  if (!isRecord(object)) throw new DataError(`Row ${number} is ${shown(object)}, not an object.`);
  return columns.map(({ name, type, nullable }) => {
    try {
      const value = toValue(fieldOf(object, name), type);
      if (value === null && !nullable) throw new DataError("it is NOT NULL, but has no value");
      return value;
    } catch (error) {
      throw new DataError(`Row ${number}, column '${name}': ${messageOf(error)}.`);
    }
  });
}

export function toValue(given: unknown, type: SqlType): Value {
  const value = given === null || given === undefined ? null : convert(given, type);
  if (value === undefined) throw new DataError(`${shown(given)} is no ${typeName(type)}`);
  return value;
}

function convert(given: NonNullable<unknown>, type: SqlType): Value | undefined {
  const text = typeof given === "string" ? given : undefined;
  const digits = typeof given === "number" || typeof given === "bigint" ? String(given) : undefined;
  switch (type.kind) {
    case "BOOLEAN":
      return typeof given === "boolean" ? given : undefined;
    case "TINYINT":
    case "SMALLINT":
    case "INT":
    case "BIGINT":
      return typeof given === "bigint" || Number.isSafeInteger(given) ? parseInteger(digits!, type) : undefined;
    case "FLOAT":
    case "DOUBLE":
      return typeof given !== "number" ? undefined : type.kind === "FLOAT" ? Math.fround(given) : given;
    case "DECIMAL":
      return parseDecimal(text ?? digits ?? "", type) ?? undefined;
    case "CHAR":
    case "VARCHAR":
      return text !== undefined && /\p{Surrogate}/u.test(text) ? undefined : text;
    case "BINARY":
    case "VARBINARY":
      return given instanceof Uint8Array ? new Uint8Array(given) : undefined;
    case "DATE":
      return parseDate(text ?? "");
    case "TIME": {
      const ms = parseTime(text ?? "");
      return ms && truncateMs(ms, type.precision);
    }
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return toTicks(given, type);
    case "ARRAY":
      return Array.isArray(given) ? Array.from(given, (item) => toValue(item, type.element)) : undefined;
    case "MAP":
      return toEntries(given, type.key, type.value);
    case "MULTISET":
      return toEntries(given, type.element, INT);
    case "ROW":
      return isRecord(given) ? type.fields.map((field) => toValue(fieldOf(given, field.name), field.type)) : undefined;
    default:
      return undefined;
  }
}

/** A Date gives a TIMESTAMP its time in UTC. Text is an instant only if it ends with Z. */
function toTicks(given: unknown, type: TemporalType): Value | undefined {
  if (given instanceof Date) return Number.isNaN(given.getTime()) ? undefined : ticksOf(given.getTime(), 0, type);
  if (typeof given !== "string" || (type.kind === "TIMESTAMP_LTZ" && !given.endsWith("Z"))) return undefined;
  return parseTimestamp(given.replace("T", " ").replace(/Z$/, ""), type);
}

function toEntries(given: unknown, keyType: SqlType, valueType: SqlType): Value | undefined {
  const entries = given instanceof Map ? [...given] : isRecord(given) ? Object.entries(given) : undefined;
  const pairs = entries?.map(([key, value]) => [toValue(key, keyType), toValue(value, valueType)] as const);
  return pairs && distinctEntries(pairs);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** A class's getters count, but not what every object inherits. */
function fieldOf(object: Record<string, unknown>, name: string): unknown {
  return name in Object.prototype && !Object.hasOwn(object, name) ? undefined : object[name];
}

export function shown(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 60, maxArrayLength: 5, breakLength: Infinity });
}
