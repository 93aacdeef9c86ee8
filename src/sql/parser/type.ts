import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import * as types from "../../data/types.js";
import type { Field, SqlType, StringType } from "../../data/types.js";
import type { Cursor } from "./cursor.js";
import { isMonthly, parseIntervalUnits } from "./interval.js";

type TypeParser = (cursor: Cursor) => SqlType;

const TYPES: ReadonlyMap<string, TypeParser> = new Map<string, TypeParser>([
  ["BOOLEAN", () => types.BOOLEAN],
  ["TINYINT", () => types.TINYINT],
  ["SMALLINT", () => types.SMALLINT],
  ["INT", () => types.INT],
  ["INTEGER", () => types.INT],
  ["BIGINT", () => types.BIGINT],
  ["FLOAT", () => types.FLOAT],
  ["REAL", () => types.FLOAT],
  ["DOUBLE", parseDouble],
  ["DECIMAL", parseDecimal],
  ["DEC", parseDecimal],
  ["NUMERIC", parseDecimal],
  ["STRING", () => types.STRING],
  ["BYTES", () => types.BYTES],
  ["CHAR", (cursor) => parseString(cursor, cursor.accept("VARYING") ? "VARCHAR" : "CHAR")],
  ["CHARACTER", (cursor) => parseString(cursor, cursor.accept("VARYING") ? "VARCHAR" : "CHAR")],
  ["VARCHAR", (cursor) => parseString(cursor, "VARCHAR")],
  ["BINARY", (cursor) => parseString(cursor, cursor.accept("VARYING") ? "VARBINARY" : "BINARY")],
  ["VARBINARY", (cursor) => parseString(cursor, "VARBINARY")],
  ["DATE", () => types.DATE],
  ["TIME", parseTime],
  ["TIMESTAMP", parseTimestamp],
  ["TIMESTAMP_LTZ", (cursor) => types.timestampLtz(parsePrecision(cursor) ?? 6)],
  ["INTERVAL", parseInterval],
  ["ARRAY", (cursor) => types.arrayOf(angled(cursor, () => parseType(cursor)))],
  ["MULTISET", (cursor) => ({ kind: "MULTISET", element: angled(cursor, () => parseType(cursor)) })],
  ["MAP", parseMap],
  ["ROW", parseRow],
]);

/** A type where NOT NULL is allowed but not tracked: in a cast, or inside another type. */
export function parseType(cursor: Cursor): SqlType {
  return parseColumnType(cursor).type;
}

export function parseColumnType(cursor: Cursor): { type: SqlType; nullable: boolean } {
  return cursor.nested(() => withSuffixes(cursor, parseNamedType(cursor)));
}

/** `INT NOT NULL ARRAY` is another way to write `ARRAY<INT NOT NULL>`. */
function withSuffixes(cursor: Cursor, type: SqlType): { type: SqlType; nullable: boolean } {
  const nullable = cursor.acceptOneOf("NOT NULL", "NULL") !== "NOT NULL";
  const kind = cursor.acceptOneOf("ARRAY", "MULTISET");
  return kind === undefined ? { type, nullable } : cursor.nested(() => withSuffixes(cursor, { kind, element: type }));
}

function parseNamedType(cursor: Cursor): SqlType {
  const { kind, key, text, position } = cursor.peek();
  if (kind !== "word") cursor.fail("a type");
  if (key === "RAW" || key === "VARIANT" || key === "STRUCTURED") cursor.unsupported(`The type ${key}`);
  const parse = TYPES.get(key);
  const advice = (): string => (key === "TEXT" ? " Did you mean 'STRING'?" : didYouMean(text, TYPES.keys()));
  if (parse === undefined) throw new SqlError(`Unknown type '${text}'.${advice()}`, position);
  cursor.next();
  return parse(cursor);
}

function parseDouble(cursor: Cursor): SqlType {
  cursor.accept("PRECISION");
  return types.DOUBLE;
}

function parseDecimal(cursor: Cursor): SqlType {
  if (!cursor.at("(")) return types.decimal(10, 0);
  return cursor.parenthesized(() => {
    const precision = parseSize(cursor, "precision", 1, types.MAX_PRECISION);
    return types.decimal(precision, cursor.accept(",") ? parseSize(cursor, "scale", 0, precision) : 0);
  });
}

/** A VARCHAR without a length is a STRING, as Flink's SQL parser has it. */
function parseString(cursor: Cursor, kind: StringType["kind"]): SqlType {
  if (!cursor.at("(")) return { kind, length: kind.startsWith("VAR") ? types.MAX_LENGTH : 1 };
  return { kind, length: cursor.parenthesized(() => parseSize(cursor, "length", 1, types.MAX_LENGTH)) };
}

function parseTime(cursor: Cursor): SqlType {
  const precision = parsePrecision(cursor) ?? 0;
  cursor.accept("WITHOUT", "TIME", "ZONE");
  return types.time(precision);
}

function parseTimestamp(cursor: Cursor): SqlType {
  const precision = parsePrecision(cursor) ?? 6;
  if (cursor.at("WITH", "TIME", "ZONE")) {
    throw new SqlError("TIMESTAMP WITH TIME ZONE is not supported. Use TIMESTAMP_LTZ for instants.", cursor.position);
  }
  const zone = cursor.acceptOneOf("WITH LOCAL TIME ZONE", "WITHOUT TIME ZONE");
  return zone === "WITH LOCAL TIME ZONE" ? types.timestampLtz(precision) : types.timestamp(precision);
}

function parseInterval(cursor: Cursor): SqlType {
  const { from } = parseIntervalUnits(cursor);
  return isMonthly(from) ? types.INTERVAL_YEAR_MONTH : types.INTERVAL_DAY_TIME;
}

function parseMap(cursor: Cursor): SqlType {
  return angled(cursor, () => {
    const key = parseType(cursor);
    cursor.expect(",");
    return types.mapOf(key, parseType(cursor));
  });
}

function parseRow(cursor: Cursor): SqlType {
  const names = new Set<string>();
  const parseField = (): Field => {
    const { text: name, position } = cursor.anyName();
    if (names.has(name)) throw new SqlError(`The field '${name}' is declared twice.`, position);
    names.add(name);
    const type = parseType(cursor);
    if (cursor.accept("COMMENT") || cursor.peek().kind === "string") cursor.string();
    return { name, type };
  };
  const parseFields = (): Field[] => cursor.list(parseField);
  return types.rowOf(cursor.at("(") ? cursor.parenthesized(parseFields) : angled(cursor, parseFields));
}

function parsePrecision(cursor: Cursor): number | undefined {
  return cursor.at("(") ? cursor.parenthesized(() => parseSize(cursor, "precision", 0, 9)) : undefined;
}

function parseSize(cursor: Cursor, what: string, min: number, max: number): number {
  const { kind, text, position } = cursor.peek();
  if (kind !== "number" || !/^\d+$/.test(text)) cursor.fail(`a ${what}`);
  const size = Number(cursor.next().text);
  if (size < min || size > max) throw new SqlError(`The ${what} must be from ${min} to ${max}, not ${text}.`, position);
  return size;
}

function angled<Inner>(cursor: Cursor, inner: () => Inner): Inner {
  cursor.expect("<");
  const result = inner();
  cursor.expect(">");
  return result;
}
