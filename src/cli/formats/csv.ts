import type { ResultSet } from "../../client/outcome.js";
import { portableText } from "../../client/portable-text.js";
import { escapeControls } from "../../common/printable.js";
import { readRows } from "../../data/read.js";
import { formatValue } from "../../data/text/format.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";

/** RFC 4180 with a header. NULL is an empty field, and empty text is `""`. Only a terminal gets escapes. */
export async function* formatCsv(
  { columns, batches, timeZone }: ResultSet,
  toTerminal: boolean,
): AsyncGenerator<string> {
  const types = columns.map(({ type }) => type);
  const field = (text: string): string => quote(toTerminal ? escapeControls(text) : text);
  const encode = (value: Value, type: SqlType): string =>
    value === null ? "" : field(Array.isArray(value) ? formatValue(value, type, timeZone) : portableText(value, type));
  yield `${columns.map(({ name }) => field(name)).join(",")}\n`;
  for await (const batch of batches) {
    yield readRows(batch, types)
      .map((row) => `${row.map((value, at) => encode(value, types[at])).join(",")}\n`)
      .join("");
  }
}

function quote(text: string): string {
  return text === "" || /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
