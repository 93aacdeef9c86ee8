import type { ResultSet } from "../../client/outcome.js";
import { portableText } from "../../client/portable-text.js";
import { readRows } from "../../data/read.js";
import { shortestFloat } from "../../data/text/numbers.js";
import { INT, rowOf, type SqlType, typeName } from "../../data/types.js";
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

/** One object for each row. */
export async function* formatJsonLines({ columns, batches }: ResultSet): AsyncGenerator<string> {
  const types = columns.map(({ type }) => type);
  const rowType = rowOf(columns);
  for await (const batch of batches) {
    yield readRows(batch, types)
      .map((row) => `${encode(row, rowType)}\n`)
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
