/** How SQL's types and Avro's stand for each other. */
import { SqlError } from "../../../common/errors.js";
import type { Json } from "../../../common/json.js";
import type { Exact } from "../../../data/exact.js";
import * as sql from "../../../data/types.js";
import type { Field, SqlType } from "../../../data/types.js";
import { valueConverter } from "../../columns/convert.js";
import { type AvroRecord, type AvroType, presentBranches, type Scalar } from "./avro-schema.js";

const UNITS = { millis: 3, micros: 6, nanos: 9 };

const PLAIN = new Map<string, SqlType>([
  ["boolean", sql.BOOLEAN],
  ["int", sql.INT],
  ["long", sql.BIGINT],
  ["float", sql.FLOAT],
  ["double", sql.DOUBLE],
  ["string", sql.STRING],
  ["bytes", sql.BYTES],
  ["fixed", sql.BYTES],
]);

const LOGICAL = new Map<string, SqlType>([
  ["int date", sql.DATE],
  ["int time-millis", sql.time(3)],
  ["long time-micros", sql.time(3)],
  ...Object.entries(UNITS).flatMap(([unit, precision]): [string, SqlType][] => [
    [`long timestamp-${unit}`, sql.timestampLtz(precision)],
    [`long local-timestamp-${unit}`, sql.timestamp(precision)],
  ]),
]);

/** The SQL type whose values are those of a scalar. That of `time-micros` has a thousandth of them. */
export function naturalType({ kind, logicalType, precision, scale }: Scalar): SqlType {
  if (logicalType === "decimal" && (kind === "bytes" || kind === "fixed")) return sql.decimal(precision!, scale!);
  return LOGICAL.get(`${kind} ${logicalType}`) ?? PLAIN.get(kind) ?? sql.NULL;
}

/** What a scalar is taken to hold for a column. As in Flink, plain integers may be days or milliseconds, and back. */
export function storedType(scalar: Scalar, column: SqlType): SqlType {
  const natural = naturalType(scalar);
  if (scalar.kind !== "int" && scalar.kind !== "long") return sql.isBinary(column) ? PLAIN.get(scalar.kind)! : natural;
  if (sql.isInteger(column)) return PLAIN.get(scalar.kind)!;
  if (!sql.isInteger(natural)) return natural;
  if (scalar.kind === "long") return sql.isTimestamp(column) ? sql.timestamp(3) : natural;
  return column.kind === "DATE" ? column : column.kind === "TIME" ? sql.time(3) : natural;
}

/** Gives `undefined` for a value that does not fit, and is `undefined` for types that are too different. */
export function numberConverter(from: SqlType, to: SqlType): ((value: Exact) => Exact | undefined) | undefined {
  if (sql.sameType(from, to) && to.kind !== "DECIMAL") return (value) => value;
  if (from.kind.startsWith("INTERVAL") && sql.isInteger(to)) return (value) => value;
  return valueConverter(from, to) as ReturnType<typeof numberConverter>;
}

/** The columns that SQL has types for. It has none for a union of several types, or a record inside itself. */
export function inferFields(record: AvroRecord, ancestors: readonly AvroType[] = []): Field[] {
  return record.fields.flatMap(({ name, type }) => {
    const inferred = inferType(type, [...ancestors, record]);
    return inferred === undefined ? [] : [{ name, type: inferred }];
  });
}

const MAX_INFERRED_DEPTH = 16;

function inferType(given: AvroType, ancestors: readonly AvroType[]): SqlType | undefined {
  const [type, ...others] = presentBranches(given);
  if (type === undefined || others.length > 0 || ancestors.includes(type)) return undefined;
  if (ancestors.length > MAX_INFERRED_DEPTH) return undefined;
  switch (type.kind) {
    case "union":
      return inferType(type, ancestors);
    case "enum":
      return sql.STRING;
    case "record": {
      const fields = inferFields(type, ancestors);
      return fields.length === 0 ? undefined : sql.rowOf(fields);
    }
    case "array":
    case "map": {
      const items = inferType(type.items, ancestors);
      return items && (type.kind === "array" ? sql.arrayOf(items) : sql.mapOf(sql.STRING, items));
    }
    default:
      return (type.precision ?? 0) > sql.MAX_PRECISION ? sql.BYTES : naturalType(type);
  }
}

const ROOT_NAME = "org.apache.flink.avro.generated.record";

/**
 * The schema that Flink derives from a table. In its `legacy` mapping a TIMESTAMP is an instant. Only columns can be
 * NOT NULL, so all that is inside them is optional.
 */
export function deriveSchema(fields: readonly (Field & { readonly nullable?: boolean })[], legacy: boolean): string {
  const record = (fullName: string, members: typeof fields, path: string): Json => ({
    type: "record",
    name: fullName.slice(fullName.lastIndexOf(".") + 1),
    namespace: path === "" ? fullName.slice(0, fullName.lastIndexOf(".")) : undefined,
    fields: members.map(({ name, type, nullable = true }) => {
      const place = [`${fullName}_${name}`, path === "" ? name : `${path}.${name}`] as const;
      return nullable
        ? { name, type: optional(type, ...place), default: null }
        : { name, type: present(type, ...place) };
    }),
  });

  const optional = (type: SqlType, name: string, path: string): Json =>
    type.kind === "NULL" ? "null" : ["null", present(type, name, path)];

  const present = (type: SqlType, name: string, path: string): Json => {
    if (type.kind === "ROW") return record(name, type.fields, path);
    if (type.kind === "ARRAY") return { type: "array", items: optional(type.element, name, path) };
    if (type.kind !== "MAP" && type.kind !== "MULTISET") return scalarSchema(type, legacy);
    const [key, value] = (sql.itemTypeOf(type) as sql.RowType).fields.map((field) => field.type);
    if (sql.isText(key)) return { type: "map", values: optional(value, name, path) };
    throw new SqlError(
      `Avro cannot hold ${sql.quoteName(path)} of type ${sql.typeName(type)}: the keys of a map must be text.`,
    );
  };

  return JSON.stringify(record(ROOT_NAME, fields, ""));
}

function scalarSchema(type: SqlType, legacy: boolean): Json {
  if (sql.isText(type)) return "string";
  if (sql.isBinary(type)) return "bytes";
  switch (type.kind) {
    case "NULL":
    case "BOOLEAN":
    case "FLOAT":
    case "DOUBLE":
      return type.kind.toLowerCase();
    case "BIGINT":
    case "INTERVAL_DAY_TIME":
      return "long";
    case "DECIMAL":
      return { type: "bytes", logicalType: "decimal", precision: type.precision, scale: type.scale };
    case "DATE":
      return { type: "int", logicalType: "date" };
    case "TIME":
      return { type: "int", logicalType: "time-millis" };
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const [unit] = Object.entries(UNITS).find(([, precision]) => type.precision <= precision)!;
      return { type: "long", logicalType: `${type.kind === "TIMESTAMP" && !legacy ? "local-" : ""}timestamp-${unit}` };
    }
    default:
      return "int";
  }
}
