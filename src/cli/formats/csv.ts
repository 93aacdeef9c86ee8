import type { ResultSet } from "../../client/outcome.js";
import { portableText } from "../../client/portable-text.js";
import { escapeControls } from "../../common/printable.js";
import { replaceCharacters } from "../../common/replace-characters.js";
import { escapeFormula } from "../../connectors/formats/csv/formulas.js";
import { readRows } from "../../data/read.js";
import { formatValue } from "../../data/text/format.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";

export interface CsvStyle {
  readonly toTerminal: boolean;
  readonly escapeFormulas: boolean;
}

/** RFC 4180 with a header. NULL is an empty field, and empty text is `""`. Only a terminal gets escapes. */
export async function* formatCsv(
  { columns, batches, timeZone }: ResultSet,
  { toTerminal, escapeFormulas }: CsvStyle,
): AsyncGenerator<string> {
  const types = columns.map(({ type }) => type);
  const field = (given: string, isText: boolean): string => {
    const text = escapeFormulas && isText ? escapeFormula(given) : given;
    return quote(toTerminal ? escapeControls(text) : text);
  };
  const encode = (value: Value, type: SqlType): string =>
    value === null
      ? ""
      : field(
          Array.isArray(value) ? formatValue(value, type, timeZone) : portableText(value, type),
          typeof value === "string",
        );
  yield `${columns.map(({ name }) => field(name, true)).join(",")}\n`;
  for await (const batch of batches) {
    yield readRows(batch, types)
      .map((row) => `${row.map((value, at) => encode(value, types[at])).join(",")}\n`)
      .join("");
  }
}

function quote(text: string): string {
  return text === "" || /[",\r\n]/.test(text) ? `"${replaceCharacters(text, /"/g, () => '""')}"` : text;
}
