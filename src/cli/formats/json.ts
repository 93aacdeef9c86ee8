import { changesOfSlice } from "../../client/changelog.js";
import type { ResultSet } from "../../client/outcome.js";
import { portableText } from "../../client/portable-text.js";
import { SqlError } from "../../common/errors.js";
import { readRows } from "../../data/read.js";
import { ROW_KIND_NAMES } from "../../data/row-kind.js";
import { shortestFloat } from "../../data/text/numbers.js";
import { INT, rowOf, type SqlType, STRING, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { escapeControls } from "../../common/printable.js";

/** One line for the whole result, with its columns' names and types. */
export async function* formatJson({ columns, batches }: ResultSet): AsyncGenerator<string> {
  const types = columns.map(({ type }) => type);
  const described = columns.map(({ name, type }) => `{"name":${quote(name)},"type":${quote(typeName(type))}}`);
  yield `{"columns":[${described.join(",")}],"rows":[`;
  let separator = "";
  for await (const batch of batches) {
    const rows = readRows(batch, types).map((row) => `[${row.map((value, at) => encode(value, types[at])).join(",")}]`);
    yield separator + rows.join(",");
    separator = ",";
  }
  yield "]}\n";
}

const OP = "_op";

/** One object for each row, which starts with its kind if the result is updating. */
export async function* formatJsonLines(result: ResultSet): AsyncGenerator<string> {
  const { columns, batches, stream } = result;
  const updating = stream?.updating ?? false;
  if (updating && columns.some(({ name }) => name === OP)) {
    throw new SqlError(`An updating result cannot have a column named '${OP}' in this format. Rename it with AS.`);
  }
  const rowType = rowOf(updating ? [{ name: OP, type: STRING }, ...columns] : columns);
  for await (const batch of batches) {
    yield changesOfSlice(batch, result)
      .map(({ kind, values }) => `${encode(updating ? [ROW_KIND_NAMES[kind], ...values] : values, rowType)}\n`)
      .join("");
  }
}

function encode(value: Value, type: SqlType): string {
  if (value === null) return "null";
  switch (type.kind) {
    case "BOOLEAN":
      return value ? "true" : "false";
    case "TINYINT":
    case "SMALLINT":
    case "INT":
    case "BIGINT":
      return typeof value === "bigint" ? `"${value}"` : (value as number).toString();
    case "FLOAT":
      return encodeFloating(shortestFloat(value as number));
    case "DOUBLE":
      return encodeFloating(value as number);
    case "ARRAY":
      return `[${(value as Value[]).map((item) => encode(item, type.element)).join(",")}]`;
    case "MAP":
      return encodeEntries(value as Value[][], type.key, type.value);
    case "MULTISET":
      return encodeEntries(value as Value[][], type.element, INT);
    case "ROW":
      return `{${type.fields.map((field, at) => `${quote(field.name)}:${encode((value as Value[])[at], field.type)}`).join(",")}}`;
    default:
      return quote(portableText(value, type));
  }
}

function encodeFloating(value: number): string {
  if (Object.is(value, -0)) return "-0.0";
  return Number.isFinite(value) ? String(value) : `"${value}"`;
}

function encodeEntries(entries: Value[][], keyType: SqlType, valueType: SqlType): string {
  return `{${entries.map(([key, value]) => `${quote(portableText(key, keyType))}:${encode(value, valueType)}`).join(",")}}`;
}

/** `JSON.stringify` leaves some control characters as they are. Their escapes are valid JSON too. */
function quote(text: string): string {
  return escapeControls(JSON.stringify(text));
}
