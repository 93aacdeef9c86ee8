import { SqlError } from "../../common/errors.js";
import type { BytesBuilder, ColumnBuilder } from "../../data/builders.js";
import { add, type Exact, exact, multiply, powerOfTen, subtract } from "../../data/exact.js";
import { parseDecimal, parseDouble, parseInteger } from "../../data/text/numbers.js";
import { MS_PER_DAY } from "../../data/time/calendar.js";
import { ticksOf, truncateMs } from "../../data/time/ticks.js";
import { timeZoneNamed, toLocal } from "../../data/time/zones.js";
import {
  BIGINT,
  bitsOf,
  type Field,
  INT,
  isBinary,
  isFloating,
  isInteger,
  isNumeric,
  isText,
} from "../../data/types.js";
import { MAX_LENGTH, scaleOf, type SqlType, type StringType, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { Option, Settings } from "../../options/option.js";
import { boundOf, kindOf, lengthOf, maxPastOf, nullRateOf, partsOf, varLengthOf } from "./field-options.js";
import { exactBetween, RandomBytes, realBetween } from "./random-values.js";

/** Makes the values of one field. */
export interface Generator {
  /** `row` counts through the whole table, and `nowMs` is the time at which its batch is made. */
  readonly valueAt: (row: number, nowMs: number) => Value;
  /** Appends a random value without making a JavaScript one. */
  readonly appendTo?: (builder: ColumnBuilder) => void;
  /** About how many bytes a value takes. */
  readonly width: number;
  /** How many values it has, if it holds a sequence. */
  readonly count?: number;
}

const MAX_FLOAT = 3.4028234663852886e38;
const DEFAULT_STRING_LENGTH = 100;
const DEFAULT_ITEMS = 3;

export function generatorOf(field: Field, options: Settings, timeZone: string): Generator {
  if (kindOf(field).read(options) === "sequence") return sequence(field, options);
  const present = random(field, options, timeZone);
  const rate = nullRateOf(field).read(options);
  if (rate === 0) return present;
  const { width, count, valueAt } = present;
  return { width, count, valueAt: (row, nowMs) => (Math.random() < rate ? null : valueAt(row, nowMs)) };
}

function sequence(field: Field, options: Settings): Generator {
  const { type } = field;
  if (!isNumeric(type) && !isText(type) && !isBinary(type)) {
    throw refusal(kindOf(field), options, `there are no sequences of ${typeName(type)}`);
  }
  const [start, end] = (["start", "end"] as const).map((name) => {
    const bound = boundOf(field, name);
    if (bound.read(options) === undefined) throw new SqlError(`A sequence needs the option '${bound.key}'.`);
    if (type.kind === "DECIMAL") readBound(bound, options, type);
    return readBound(bound, options, isInteger(type) ? type : BIGINT)!;
  });
  if (start > end) throw refusal(boundOf(field, "start"), options, "it is above the end");
  const convert = fromWhole(type);
  const count = Math.min(Number(subtract(end, start)) + 1, Number.MAX_SAFE_INTEGER);
  return { valueAt: (row) => convert(add(start, row)), width: 16, count };
}

function fromWhole(type: SqlType): (value: Exact) => Value {
  if (isText(type)) return String;
  if (isFloating(type)) return type.kind === "FLOAT" ? (value) => Math.fround(Number(value)) : Number;
  if (!isBinary(type)) return (value) => multiply(value, powerOfTen(scaleOf(type)));
  return (value) => {
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64BE(BigInt(value));
    return bytes;
  };
}

function random(field: Field, options: Settings, timeZone: string): Generator {
  const { type } = field;
  const scalar = (valueAt: Generator["valueAt"]): Generator => ({ valueAt, width: 8 });
  const parts = partsOf(field).map((part) => generatorOf(part, options, timeZone));
  const zone = timeZoneNamed(timeZone);
  if (isText(type) || isBinary(type)) return randomString(field, type, options);
  switch (type.kind) {
    case "NULL":
      return scalar(() => null);
    case "BOOLEAN":
      return scalar(() => Math.random() < 0.5);
    case "DATE":
      return scalar((_, nowMs) => Math.floor(toLocal(nowMs, zone) / MS_PER_DAY));
    case "TIME":
      return scalar((_, nowMs) => truncateMs(toLocal(nowMs, zone) % MS_PER_DAY, type.precision));
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const pastMs = exactBetween(0, Math.floor(maxPastOf(field).read(options)));
      const shown = type.kind === "TIMESTAMP" ? (ms: number) => toLocal(ms, zone) : Number;
      return scalar((_, nowMs) => ticksOf(shown(nowMs - Number(pastMs())), 0, type));
    }
    case "ROW":
      return { ...together(parts), valueAt: (row, nowMs) => parts.map((part) => part.valueAt(row, nowMs)) };
    case "ARRAY":
    case "MAP":
    case "MULTISET":
      return randomCollection(field, parts, options);
    default:
      return scalar(randomNumber(field, options));
  }
}

/** What some fields take in one row, and how many rows they can fill. */
export function together(parts: readonly Generator[]): Pick<Generator, "width" | "count"> {
  const counts = parts.flatMap(({ count }) => count ?? []);
  const width = parts.reduce((sum, part) => sum + part.width, 0);
  return { width, count: counts.length === 0 ? undefined : Math.min(...counts) };
}

function randomNumber(field: Field, options: Settings): () => Value {
  const { kind } = field.type;
  const type = isNumeric(field.type) ? field.type : kind === "INTERVAL_YEAR_MONTH" ? INT : BIGINT;
  const [lowest, highest] = defaultRange(field.type);
  const min = readBound(boundOf(field, "min"), options, type) ?? lowest;
  const max = readBound(boundOf(field, "max"), options, type) ?? highest;
  if (min > max) {
    const [low, high] = [boundOf(field, "min").key, boundOf(field, "max").key];
    throw new SqlError(`Option '${low}' is above '${high}'.${lowest === 0 ? " The default minimum is 0." : ""}`);
  }
  if (!isFloating(type)) return exactBetween(min, max);
  const next = realBetween(Number(min), Number(max));
  return kind === "FLOAT" ? () => Math.fround(next()) : next;
}

/** As in Flink, only integers are negative unless asked. */
function defaultRange(type: SqlType): [Exact, Exact] {
  if (isInteger(type)) {
    const half = 2n ** BigInt(bitsOf(type) - 1);
    return [exact(-half), exact(half - 1n)];
  }
  if (type.kind === "DECIMAL") return [0, subtract(powerOfTen(type.precision), 1)];
  if (isFloating(type)) return [0, type.kind === "FLOAT" ? MAX_FLOAT : Number.MAX_VALUE];
  return [0, type.kind === "INTERVAL_YEAR_MONTH" ? 10_000 * 12 - 1 : 1_000_000 * MS_PER_DAY - 1];
}

function readBound(bound: Option<string | undefined>, options: Settings, type: SqlType): Exact | undefined {
  const text = bound.read(options)?.trim();
  if (text === undefined) return undefined;
  const value =
    type.kind === "DECIMAL"
      ? parseDecimal(text, type)
      : isFloating(type)
        ? parseDouble(text)
        : parseInteger(text, type);
  if (
    value !== undefined &&
    value !== null &&
    Math.abs(Number(value)) <= (type.kind === "FLOAT" ? MAX_FLOAT : Number.MAX_VALUE)
  )
    return value;
  throw refusal(bound, options, `expected a value of ${typeName(type)}`);
}

function randomString(field: Field, type: StringType, options: Settings): Generator {
  const length = lengthOf(field).read(options) ?? (type.length === MAX_LENGTH ? DEFAULT_STRING_LENGTH : type.length);
  const varies = varLengthOf(field).read(options);
  if ((type.kind === "CHAR" || type.kind === "BINARY") && (varies || length !== type.length)) {
    throw refusal(varies ? varLengthOf(field) : lengthOf(field), options, `${typeName(type)} has a fixed length`);
  }
  if (length > type.length) throw refusal(lengthOf(field), options, `${typeName(type)} is shorter`);
  const source = new RandomBytes(isText(type));
  const nextLength = (): number => (varies ? Math.ceil((1 - Math.random()) * length) : length);
  return {
    width: length + 4,
    valueAt() {
      const size = nextLength();
      const start = source.take(size);
      return isText(type)
        ? source.pool.toString("latin1", start, start + size)
        : source.pool.subarray(start, start + size);
    },
    appendTo(builder) {
      const size = nextLength();
      const start = source.take(size);
      (builder as BytesBuilder).appendBytes(source.pool, start, start + size);
    },
  };
}

function randomCollection(field: Field, parts: readonly Generator[], options: Settings): Generator {
  const { width, count } = together(parts);
  if (count !== undefined) throw new SqlError(`The items of 'fields.${field.name}' cannot be a sequence.`);
  const length = lengthOf(field).read(options) ?? DEFAULT_ITEMS;
  const [first, second] = parts;
  const valueAt = (row: number, nowMs: number): Value => {
    const items = Array.from({ length }, () => first.valueAt(row, nowMs));
    if (field.type.kind === "ARRAY") return items;
    const entries = new Map<string, Value[]>();
    for (const item of items) {
      const identity = JSON.stringify(item, (_, part: unknown) => (typeof part === "bigint" ? `${part}` : part));
      const times = (entries.get(identity)?.[1] ?? 0) as number;
      entries.set(identity, [item, field.type.kind === "MAP" ? second.valueAt(row, nowMs) : times + 1]);
    }
    return [...entries.values()];
  };
  return { valueAt, width: 4 + length * width };
}

function refusal({ key }: Option<unknown>, options: Settings, reason: string): SqlError {
  return new SqlError(`Option '${key}' cannot be '${options[key]}': ${reason}.`);
}
