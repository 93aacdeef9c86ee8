/**
 * Flink's SQL types. A type says nothing about NULL or about how a column is stored: both can differ from batch to
 * batch. `value.ts` says which JavaScript value stands for each type.
 */
export type SqlType =
  PlainType | DecimalType | StringType | TemporalType | ArrayType | MapType | MultisetType | RowType;

export interface PlainType {
  readonly kind:
    | "NULL"
    | "BOOLEAN"
    | "TINYINT"
    | "SMALLINT"
    | "INT"
    | "BIGINT"
    | "FLOAT"
    | "DOUBLE"
    | "DATE"
    | "INTERVAL_YEAR_MONTH"
    | "INTERVAL_DAY_TIME";
}

export interface DecimalType {
  readonly kind: "DECIMAL";
  readonly precision: number;
  readonly scale: number;
}

export interface StringType {
  readonly kind: "CHAR" | "VARCHAR" | "BINARY" | "VARBINARY";
  readonly length: number;
}

export interface TemporalType {
  readonly kind: "TIME" | "TIMESTAMP" | "TIMESTAMP_LTZ";
  readonly precision: number;
}

export interface ArrayType {
  readonly kind: "ARRAY";
  readonly element: SqlType;
}

export interface MapType {
  readonly kind: "MAP";
  readonly key: SqlType;
  readonly value: SqlType;
}

export interface MultisetType {
  readonly kind: "MULTISET";
  readonly element: SqlType;
}

export interface RowType {
  readonly kind: "ROW";
  readonly fields: readonly Field[];
}

export interface Field {
  readonly name: string;
  readonly type: SqlType;
}

export const MAX_LENGTH = 2 ** 31 - 1;
export const MAX_PRECISION = 38;

export const NULL: SqlType = { kind: "NULL" };
export const BOOLEAN: SqlType = { kind: "BOOLEAN" };
export const TINYINT: SqlType = { kind: "TINYINT" };
export const SMALLINT: SqlType = { kind: "SMALLINT" };
export const INT: SqlType = { kind: "INT" };
export const BIGINT: SqlType = { kind: "BIGINT" };
export const FLOAT: SqlType = { kind: "FLOAT" };
export const DOUBLE: SqlType = { kind: "DOUBLE" };
export const DATE: SqlType = { kind: "DATE" };
export const INTERVAL_YEAR_MONTH: SqlType = { kind: "INTERVAL_YEAR_MONTH" };
export const INTERVAL_DAY_TIME: SqlType = { kind: "INTERVAL_DAY_TIME" };
export const STRING: SqlType = { kind: "VARCHAR", length: MAX_LENGTH };
export const BYTES: SqlType = { kind: "VARBINARY", length: MAX_LENGTH };

export const decimal = (precision: number, scale: number): DecimalType => ({ kind: "DECIMAL", precision, scale });
export const char = (length: number): StringType => ({ kind: "CHAR", length });
export const varchar = (length: number): StringType => ({ kind: "VARCHAR", length });
export const time = (precision: number): TemporalType => ({ kind: "TIME", precision });
export const timestamp = (precision: number): TemporalType => ({ kind: "TIMESTAMP", precision });
export const timestampLtz = (precision: number): TemporalType => ({ kind: "TIMESTAMP_LTZ", precision });
export const arrayOf = (element: SqlType): ArrayType => ({ kind: "ARRAY", element });
export const mapOf = (key: SqlType, value: SqlType): MapType => ({ kind: "MAP", key, value });
export const rowOf = (fields: readonly Field[]): RowType => ({ kind: "ROW", fields });

export function isInteger({ kind }: SqlType): boolean {
  return kind === "TINYINT" || kind === "SMALLINT" || kind === "INT" || kind === "BIGINT";
}

export function isExactNumeric(type: SqlType): boolean {
  return isInteger(type) || type.kind === "DECIMAL";
}

export function isFloating({ kind }: SqlType): boolean {
  return kind === "FLOAT" || kind === "DOUBLE";
}

export function isNumeric(type: SqlType): boolean {
  return isExactNumeric(type) || isFloating(type);
}

export function isText(type: SqlType): type is StringType & { kind: "CHAR" | "VARCHAR" } {
  return type.kind === "CHAR" || type.kind === "VARCHAR";
}

export function isBinary(type: SqlType): type is StringType & { kind: "BINARY" | "VARBINARY" } {
  return type.kind === "BINARY" || type.kind === "VARBINARY";
}

export function isTimestamp(type: SqlType): type is TemporalType & { kind: "TIMESTAMP" | "TIMESTAMP_LTZ" } {
  return type.kind === "TIMESTAMP" || type.kind === "TIMESTAMP_LTZ";
}

/** The width of an integer type. */
export function bitsOf({ kind }: SqlType): 8 | 16 | 32 | 64 {
  return kind === "TINYINT" ? 8 : kind === "SMALLINT" ? 16 : kind === "INT" ? 32 : 64;
}

/** The digits after the point of an exact number. */
export function scaleOf(type: SqlType): number {
  return type.kind === "DECIMAL" ? type.scale : 0;
}

/** Timestamps count milliseconds, microseconds or nanoseconds: the coarsest unit that holds their precision. */
export function ticksPerMs({ precision }: TemporalType): number {
  return precision <= 3 ? 1 : precision <= 6 ? 1000 : 1_000_000;
}

/** The family of values and column encodings that a type uses. */
export type Storage = "boolean" | "exact" | "floating" | "text" | "binary" | "list" | "struct";

export function storageOf(type: SqlType): Storage {
  switch (type.kind) {
    case "NULL":
    case "BOOLEAN":
      return "boolean";
    case "FLOAT":
    case "DOUBLE":
      return "floating";
    case "CHAR":
    case "VARCHAR":
      return "text";
    case "BINARY":
    case "VARBINARY":
      return "binary";
    case "ARRAY":
    case "MAP":
    case "MULTISET":
      return "list";
    case "ROW":
      return "struct";
    default:
      return "exact";
  }
}

/** The items of a type stored as a list. A MAP is a list of (key, value) rows, and a MULTISET maps to counts. */
export function itemTypeOf(type: SqlType): SqlType {
  const entry = (key: SqlType, value: SqlType): SqlType =>
    rowOf([
      { name: "key", type: key },
      { name: "value", type: value },
    ]);
  if (type.kind === "MAP") return entry(type.key, type.value);
  if (type.kind === "MULTISET") return entry(type.element, INT);
  return (type as ArrayType).element;
}

export function typesOf(typed: readonly { readonly type: SqlType }[]): SqlType[] {
  return typed.map(({ type }) => type);
}

export function sameType(a: SqlType, b: SqlType): boolean {
  return a === b || (a.kind === b.kind && typeName(a) === typeName(b));
}

/** The type as Flink prints it. */
export function typeName(type: SqlType): string {
  switch (type.kind) {
    case "DECIMAL":
      return `DECIMAL(${type.precision}, ${type.scale})`;
    case "VARCHAR":
      return type.length === MAX_LENGTH ? "STRING" : `VARCHAR(${type.length})`;
    case "VARBINARY":
      return type.length === MAX_LENGTH ? "BYTES" : `VARBINARY(${type.length})`;
    case "CHAR":
    case "BINARY":
      return `${type.kind}(${type.length})`;
    case "TIME":
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return `${type.kind}(${type.precision})`;
    case "INTERVAL_YEAR_MONTH":
      return "INTERVAL MONTH";
    case "INTERVAL_DAY_TIME":
      return "INTERVAL SECOND(3)";
    case "ARRAY":
    case "MULTISET":
      return `${type.kind}<${typeName(type.element)}>`;
    case "MAP":
      return `MAP<${typeName(type.key)}, ${typeName(type.value)}>`;
    case "ROW":
      return `ROW<${type.fields.map((field) => `${quoteName(field.name)} ${typeName(field.type)}`).join(", ")}>`;
    default:
      return type.kind;
  }
}

export function quoteName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}
