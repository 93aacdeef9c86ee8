import { DataError } from "../../common/errors.js";
import * as types from "../../data/types.js";
import type { Field, SqlType } from "../../data/types.js";
import { commonType } from "../../functions/coercion.js";
import { isRecord, shown } from "../../functions/from-row-value.js";

/** Also ends the walk of an object that contains itself. */
const MAX_DEPTH = 32;

/** Looks at every row. Values are typed as parameters are, and a column that has none is STRING. */
export function inferFields(rows: readonly object[]): Field[] {
  const columns = new Map<string, SqlType>();
  rows.forEach((row, index) => {
    if (!isRecord(row)) throw new DataError(`Row ${index + 1} is ${shown(row)}, not an object.`);
    for (const [name, value] of Object.entries(row)) {
      const before = columns.get(name) ?? types.NULL;
      const type = widened(before, value, 0);
      if (type === undefined) {
        const fault =
          before.kind === "NULL" ? "has no SQL type" : `does not go with the ${types.typeName(before)} of earlier rows`;
        throw new DataError(`Row ${index + 1}, column '${name}': ${shown(value)} ${fault}.`);
      }
      columns.set(name, type);
    }
  });
  return [...columns].map(([name, type]) => ({ name, type: withoutNulls(type) }));
}

/** A type that holds the values of `type` and this one too. */
function widened(type: SqlType | undefined, value: unknown, depth: number): SqlType | undefined {
  if (type === undefined || value === null || value === undefined) return type;
  if (depth > MAX_DEPTH) return undefined;
  const isNew = type.kind === "NULL";
  const widenedByAll = (start: SqlType, values: readonly unknown[]): SqlType | undefined =>
    values.reduce<SqlType | undefined>((sofar, each) => widened(sofar, each, depth + 1), start);
  if (Array.isArray(value)) {
    const element =
      type.kind === "ARRAY" || isNew ? widenedByAll(isNew ? types.NULL : types.itemTypeOf(type), value) : undefined;
    return element && types.arrayOf(element);
  }
  if (value instanceof Map) {
    if (type.kind !== "MAP" && !isNew) return undefined;
    const keys = widenedByAll(type.kind === "MAP" ? type.key : types.NULL, [...(value.keys() as Iterable<unknown>)]);
    const values = widenedByAll(type.kind === "MAP" ? type.value : types.NULL, [
      ...(value.values() as Iterable<unknown>),
    ]);
    return keys && values && types.mapOf(keys, values);
  }
  if (isRecord(value)) {
    if (type.kind !== "ROW" && !isNew) return undefined;
    const fields = new Map(type.kind === "ROW" ? type.fields.map((field) => [field.name, field.type]) : []);
    for (const [name, part] of Object.entries(value)) {
      const field = widened(fields.get(name) ?? types.NULL, part, depth + 1);
      if (field === undefined) return undefined;
      fields.set(name, field);
    }
    return types.rowOf([...fields].map(([name, field]) => ({ name, type: field })));
  }
  const own = plainTypeOf(value);
  return own && (own === type ? type : commonType([type, own]));
}

const [INSTANT, HUGE] = [types.timestampLtz(3), types.decimal(types.MAX_PRECISION, 0)];

function plainTypeOf(value: unknown): SqlType | undefined {
  if (typeof value === "string") return types.STRING;
  if (typeof value === "boolean") return types.BOOLEAN;
  if (typeof value === "number") {
    return !Number.isSafeInteger(value) ? types.DOUBLE : (value | 0) === value ? types.INT : types.BIGINT;
  }
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? types.BIGINT : HUGE;
  return value instanceof Date ? INSTANT : value instanceof Uint8Array ? types.BYTES : undefined;
}

function withoutNulls(type: SqlType): SqlType {
  switch (type.kind) {
    case "NULL":
      return types.STRING;
    case "ARRAY":
      return types.arrayOf(withoutNulls(type.element));
    case "MAP":
      return types.mapOf(withoutNulls(type.key), withoutNulls(type.value));
    case "ROW":
      if (type.fields.length === 0) return types.mapOf(types.STRING, types.STRING);
      return types.rowOf(type.fields.map((field) => ({ ...field, type: withoutNulls(field.type) })));
    default:
      return type;
  }
}
