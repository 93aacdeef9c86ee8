import { SqlError } from "../../../common/errors.js";
import { flag, integer, oneOf, text } from "../../../options/kinds.js";
import { option, type OptionKind, type Settings, unsetOption } from "../../../options/option.js";
import type { Warnings } from "../format.js";
import { CR, LF, NONE, SPACE } from "../text/characters.js";
import { charsetOption, sampleOption } from "../text/file-text-options.js";
import type { DateOrder, DecimalSeparator } from "../text/local-spellings.js";
import { type Encoding, encodingFrom } from "../text/text-source.js";

const character: OptionKind<number> = {
  expected: "one ASCII character other than a line break, or an escape such as '\\t' or '\\u0001'",
  parse(value) {
    const escaped = value === "\\t" ? 9 : /^\\u[0-9a-f]{4}$/i.test(value) ? parseInt(value.slice(2), 16) : undefined;
    const code = value.length === 1 ? value.charCodeAt(0) : escaped;
    return code !== undefined && code < 0x80 && code !== LF && code !== CR ? code : undefined;
  },
};

export const DELIMITER = option("csv.field-delimiter", character, ",", "Separates fields.");
export const QUOTE = option(
  "csv.quote-character",
  character,
  '"',
  "Encloses fields that hold delimiters or line breaks.",
);
export const NO_QUOTE = option("csv.disable-quote-character", flag, "false", "Treats quotes as ordinary characters.");
export const ESCAPE = unsetOption(
  "csv.escape-character",
  character,
  "Takes the special meaning from the next character.",
);
const COMMENTS = option("csv.allow-comments", flag, "false", "Skips blank lines and those that start with #.");
export const IGNORE_ERRORS = option(
  "csv.ignore-parse-errors",
  flag,
  "false",
  "Nulls bad fields and skips bad records.",
);
const ITEM_DELIMITER = option("csv.array-element-delimiter", text, ";", "Separates the parts of an ARRAY or a ROW.");
export const NULL_LITERAL = unsetOption("csv.null-literal", text, "The text that stands for NULL.");
export const HEADER = option("csv.header", flag, "false", "Each file starts with a record of column names.");
const SCIENTIFIC = option("csv.write-bigdecimal-in-scientific-notation", flag, "false", "Writes 100000 as 1E+5.");
const FORMULAS = option("csv.escape-formulas", flag, "false", "Writes ' before text that a spreadsheet would run.");

export const CHARSET = charsetOption("csv");
export const SKIP_LINES = option("csv.skip-lines", integer(0), "0", "How many lines stand above the table in a file.");
export const SKIP_EMPTY = option("csv.skip-empty-rows", flag, "false", "Skips records whose fields are all empty.");
export const TOTALS_LABEL = unsetOption("csv.totals-label", text, "Skips records whose first value is this text.");
export const TRIM = option("csv.trim-spaces", flag, "false", "Spaces around a field are not part of it.");
export const DECIMAL_SEPARATOR = unsetOption(
  "csv.decimal-separator",
  { ...oneOf(".", ","), expected: "'.' or ','" },
  "Stands before the fraction of a number. If it is set, thousands may be separated too.",
);
export const DATE_ORDER = unsetOption("csv.date-order", oneOf("DMY", "MDY", "YMD"), "How to read 03/04/2025.");
export const SAMPLE_SIZE = sampleOption("csv");
export const TEXT_COLUMNS = unsetOption("csv.text-columns", text, "The columns of FROM 'file' that stay text, or *.");

/** Those that messages have too. */
export const CSV_OPTIONS = [
  ...[DELIMITER, QUOTE, NO_QUOTE, ESCAPE, COMMENTS, IGNORE_ERRORS],
  ...[ITEM_DELIMITER, NULL_LITERAL, SCIENTIFIC],
];

export const CSV_FILE_OPTIONS = [
  ...[...CSV_OPTIONS, HEADER, FORMULAS, CHARSET, SKIP_LINES, SKIP_EMPTY, TOTALS_LABEL],
  ...[TRIM, DECIMAL_SEPARATOR, DATE_ORDER, SAMPLE_SIZE, TEXT_COLUMNS],
];

export interface CsvDialect {
  /** Bytes. The last two may be `NONE`. */
  readonly delimiter: number;
  readonly quote: number;
  readonly escape: number;
  readonly comments: boolean;
  readonly ignoreErrors: boolean;
  readonly itemDelimiter: string;
  readonly nullLiteral: string | undefined;
  readonly header: boolean;
  readonly scientific: boolean;
  readonly escapeFormulas: boolean;
  readonly skipLines: number;
  readonly skipEmpty: boolean;
  readonly totalsLabel: string | undefined;
  readonly trim: boolean;
  readonly decimalSeparator: DecimalSeparator | undefined;
  readonly dateOrder: DateOrder | undefined;
}

export function encodingOf(options: Settings, inferred: boolean, context: Warnings): Encoding {
  return encodingFrom(CHARSET, options, inferred, context);
}

/** Refuses the options with which a table could not read what it writes. */
export function checkWritable(options: Settings): void {
  const usual = [
    [CHARSET, "utf-8"],
    [SKIP_LINES, 0],
    [DECIMAL_SEPARATOR, "."],
  ] as const;
  const refused = usual.find(([own, value]) => (own.read(options) ?? value) !== value)?.[0];
  if (refused !== undefined) throw new SqlError(`Option '${refused.key}' is only for reading.`);
}

export function dialectOf(options: Settings): CsvDialect {
  if (NO_QUOTE.read(options) && Object.hasOwn(options, QUOTE.key)) {
    throw new SqlError(`Option '${QUOTE.key}' cannot be set together with '${NO_QUOTE.key}'.`);
  }
  const delimiter = DELIMITER.read(options);
  const quote = NO_QUOTE.read(options) ? NONE : QUOTE.read(options);
  const escape = ESCAPE.read(options) ?? NONE;
  if (delimiter === quote || delimiter === escape) {
    throw new SqlError(`Option '${DELIMITER.key}' must differ from the quote and escape characters.`);
  }
  if (ITEM_DELIMITER.read(options) === "") throw new SqlError(`Option '${ITEM_DELIMITER.key}' cannot be empty.`);
  return {
    delimiter,
    quote,
    // A quote that escapes a quote is the rule that holds anyway.
    escape: escape === quote ? NONE : escape,
    comments: COMMENTS.read(options),
    ignoreErrors: IGNORE_ERRORS.read(options),
    itemDelimiter: ITEM_DELIMITER.read(options),
    nullLiteral: NULL_LITERAL.read(options),
    header: HEADER.read(options),
    scientific: SCIENTIFIC.read(options),
    escapeFormulas: FORMULAS.read(options),
    skipLines: SKIP_LINES.read(options),
    skipEmpty: SKIP_EMPTY.read(options),
    totalsLabel: TOTALS_LABEL.read(options),
    trim: TRIM.read(options) && delimiter !== SPACE,
    decimalSeparator: DECIMAL_SEPARATOR.read(options),
    dateOrder: DATE_ORDER.read(options),
  };
}
