import { replaceCharacters } from "../../../common/replace-characters.js";
import { DataError } from "../../../common/errors.js";
import { type Field, isBinary, isText, type SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { FileEncoder, FileSchema } from "../format.js";
import { HASH, NONE } from "../text/characters.js";
import { lineEncoder } from "../text/line-encoder.js";
import type { RowTemplate } from "../text/row-template.js";
import type { RowSpeller } from "../text/row-writer.js";
import { scalarFormatter, scientific } from "../text/scalars.js";
import { shown } from "../text/text-error.js";
import { checkWritable, type CsvDialect, dialectOf } from "./csv-options.js";
import { escapeFormula } from "./formulas.js";

const COMMENT = /^[ \t]*#/;

/** What numbers, times and booleans are spelled with. A template looks for special characters only in text. */
const IN_OTHER_VALUES = /[-.: \w]/;

export function csvEncoder({ fields, options }: FileSchema): FileEncoder {
  checkWritable(options);
  const dialect = dialectOf(options);
  const [protect, delimiter] = [protector(dialect), String.fromCharCode(dialect.delimiter)];
  const names = fields.map(({ name }) => protect(dialect.escapeFormulas ? escapeFormula(name) : name));
  const header = dialect.header ? `${names.join(delimiter)}\n` : "";
  return lineEncoder(fields, recordWriter(fields, dialect), header);
}

export function recordWriter(fields: readonly Field[], dialect: CsvDialect): RowSpeller {
  const delimiter = String.fromCharCode(dialect.delimiter);
  const protect = protector(dialect);
  const formatters = fields.map(({ type }) => fieldFormatter(type, dialect));
  const nullText = dialect.nullLiteral ?? "";
  const write = (row: Value[]): string => {
    let line = "";
    for (let index = 0; index < row.length; index++) {
      if (index > 0) line += delimiter;
      line += row[index] === null ? nullText : protect(formatters[index](row[index]));
    }
    return line;
  };
  const special = [dialect.delimiter, dialect.quote, dialect.escape, dialect.comments ? HASH : NONE];
  if (dialect.escapeFormulas || IN_OTHER_VALUES.test(String.fromCharCode(...special))) return write;
  const template: RowTemplate = {
    fields: fields.map(({ type }, index) => ({
      type,
      prefix: index === 0 ? "" : delimiter,
      nullText,
      quote: type.kind === "DECIMAL" && dialect.scientific ? undefined : "",
      write: (value) => protect(formatters[index](value)),
    })),
    end: "",
    special: special.filter((byte) => byte !== NONE),
    timeSeparator: " ",
  };
  return Object.assign(write, { template });
}

function fieldFormatter(type: SqlType, dialect: CsvDialect): (value: Value) => string {
  const format = valueFormatter(type, dialect);
  const free = isText(type) || isBinary(type) || type.kind === "ARRAY" || type.kind === "ROW";
  return dialect.escapeFormulas && free ? (value) => escapeFormula(format(value)) : format;
}

function valueFormatter(type: SqlType, dialect: CsvDialect): (value: Value) => string {
  if (type.kind !== "ARRAY" && type.kind !== "ROW") {
    const format = scalarFormatter(type);
    return type.kind === "DECIMAL" && dialect.scientific ? (value) => scientific(format(value)) : format;
  }
  const partTypes = type.kind === "ARRAY" ? [type.element] : type.fields.map((field) => field.type);
  const formatters = partTypes.map((partType) => valueFormatter(partType, dialect));
  const formatPart = (part: Value, index: number): string => {
    const text = part === null ? (dialect.nullLiteral ?? "") : formatters[index % formatters.length](part);
    if (!text.includes(dialect.itemDelimiter)) return text;
    throw new DataError(
      `Cannot write ${shown(text)} inside an ${type.kind}: choose another 'csv.array-element-delimiter'.`,
    );
  };
  return (value) => (value as Value[]).map(formatPart).join(dialect.itemDelimiter);
}

/** Quotes or escapes a field where it would otherwise be read back as something else. */
function protector({ delimiter, quote, escape, comments }: CsvDialect): (text: string) => string {
  const inPattern = (byte: number): string => (byte === NONE ? "" : `\\x${byte.toString(16).padStart(2, "0")}`);
  const special = `[\\n\\r${[delimiter, quote, escape].map(inPattern).join("")}]`;
  const needsCare = new RegExp(comments ? `${special}|${COMMENT.source}` : special);
  const [quoteText, escapeText] = [quote, escape].map((byte) => (byte === NONE ? "" : String.fromCharCode(byte)));
  if (quote !== NONE) {
    const doubled = new RegExp(`[${inPattern(quote)}${inPattern(escape)}]`, "g");
    return (text) =>
      needsCare.test(text) ? quoteText + replaceCharacters(text, doubled, (match) => match + match) + quoteText : text;
  }
  const escaped = new RegExp(special, "g");
  return (text) => {
    if (!needsCare.test(text)) return text;
    if (escape === NONE) {
      throw new DataError(`Cannot write ${shown(text)} as CSV without a quote character or an escape character.`);
    }
    const safe = replaceCharacters(text, escaped, (match) => escapeText + match);
    return comments && COMMENT.test(safe) ? escapeText + safe : safe;
  };
}
