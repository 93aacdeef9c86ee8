import { JobError, SqlError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { batchOf } from "../../data/builders.js";
import { exact } from "../../data/exact.js";
import { parseDecimal } from "../../data/text/numbers.js";
import { parseDate, parseTime, parseTimestamp } from "../../data/text/temporal.js";
import { arrayOf, decimal, type Field, INT, isText, mapOf, rowOf, type SqlType } from "../../data/types.js";
import { time, timestamp, timestampLtz, TINYINT, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";

/** JSON whose numbers are strings. */
type Json = null | boolean | string | readonly Json[] | { readonly [key: string]: Json };

/** Each kind of type has only some of these. */
interface FlinkType {
  readonly type: string;
  readonly length: string;
  readonly precision: string;
  readonly scale: string;
  readonly elementType: FlinkType;
  readonly keyType: FlinkType;
  readonly valueType: FlinkType;
  readonly fields: readonly { readonly name: string; readonly fieldType: FlinkType }[];
}

export interface FlinkColumn {
  readonly name: string;
  readonly logicalType: FlinkType;
}

export interface FlinkRow {
  readonly kind: string;
  readonly fields: readonly Json[];
}

/** In the order of our own row kinds. */
const ROW_KINDS = ["INSERT", "UPDATE_BEFORE", "UPDATE_AFTER", "DELETE"];
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Gives numbers as their text, since a double would round a BIGINT or a DECIMAL. `undefined` if it is not JSON. */
export function parseKeepingDigits(json: string): unknown {
  try {
    return JSON.parse(json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`)));
  } catch {
    return undefined;
  }
}

export function fieldsOf(columns: readonly FlinkColumn[]): Field[] {
  return columns.map(({ name, logicalType }) => ({ name, type: typeOf(logicalType, name) }));
}

export function batchOfRows(fields: readonly Field[], rows: readonly FlinkRow[], withKinds: boolean): Batch {
  const types = fields.map(({ type }) => type);
  const values = rows.map(({ kind, fields: given }) => {
    const row = types.map((type, at) => valueOf(given[at], type));
    return withKinds ? [...row, ROW_KINDS.indexOf(kind)] : row;
  });
  return batchOf(withKinds ? [...types, TINYINT] : types, values);
}

function typeOf(given: FlinkType, column: string): SqlType {
  const { type: kind } = given;
  switch (kind) {
    case "NULL":
    case "BOOLEAN":
    case "TINYINT":
    case "SMALLINT":
    case "BIGINT":
    case "FLOAT":
    case "DOUBLE":
    case "DATE":
    case "INTERVAL_YEAR_MONTH":
    case "INTERVAL_DAY_TIME":
      return { kind };
    case "INTEGER":
      return INT;
    case "DECIMAL":
      return decimal(Number(given.precision), Number(given.scale));
    case "CHAR":
    case "VARCHAR":
    case "BINARY":
    case "VARBINARY":
      return { kind, length: Number(given.length) };
    case "TIME_WITHOUT_TIME_ZONE":
      return time(Number(given.precision));
    case "TIMESTAMP_WITHOUT_TIME_ZONE":
      return timestamp(Number(given.precision));
    case "TIMESTAMP_WITH_LOCAL_TIME_ZONE":
      return timestampLtz(Number(given.precision));
    case "ARRAY":
      return arrayOf(typeOf(given.elementType, column));
    case "MAP":
      return mapOf(keyTypeOf(given.keyType, column), typeOf(given.valueType, column));
    case "MULTISET":
      return { kind, element: keyTypeOf(given.elementType, column) };
    case "ROW":
      return rowOf(given.fields.map(({ name, fieldType }) => ({ name, type: typeOf(fieldType, column) })));
    default:
      throw new SqlError(`Column '${column}' has Flink's type ${kind}, which Weir lacks. Cast it to STRING.`);
  }
}

function keyTypeOf(given: FlinkType, column: string): SqlType {
  const type = typeOf(given, column);
  if (isText(type)) return type;
  throw unsendable(`the column '${column}'`);
}

export function unsendable(what: string): SqlError {
  return new SqlError(`Flink's SQL Gateway cannot send ${what}. Cast a map whose keys are not text to STRING.`);
}

function valueOf(json: Json, type: SqlType): Value {
  if (json === null || typeof json === "boolean") return json;
  const value = typeof json === "string" ? scalarOf(json, type) : nestedOf(json, type);
  if (value !== undefined) return value;
  throw new JobError(`Flink sent ${JSON.stringify(json)}, which Weir cannot read as ${typeName(type)}.`);
}

function scalarOf(text: string, type: SqlType): Value | undefined {
  switch (type.kind) {
    case "CHAR":
    case "VARCHAR":
      return text;
    case "BINARY":
    case "VARBINARY":
      return Buffer.from(text, "base64");
    case "FLOAT":
      return Math.fround(Number(text));
    case "DOUBLE":
      return Number(text);
    case "DECIMAL":
      return parseDecimal(text, type);
    case "DATE":
      return parseDate(text);
    case "TIME":
      return parseTime(text);
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return parseTimestamp(text.replace("T", " ").replace("Z", ""), type);
    default:
      return /^-?\d+$/.test(text) ? exact(BigInt(text)) : undefined;
  }
}

function nestedOf(json: object, type: SqlType): Value | undefined {
  const members = json as Readonly<Record<string, Json>>;
  if (type.kind === "ARRAY") return Object.values(members).map((item) => valueOf(item, type.element));
  if (type.kind === "ROW") return type.fields.map((field) => valueOf(members[field.name] ?? null, field.type));
  if (type.kind !== "MAP" && type.kind !== "MULTISET") return undefined;
  return Object.entries(members).map(([key, item]) => [key, valueOf(item, type.kind === "MAP" ? type.value : INT)]);
}
