import { SqlError } from "../../../common/errors.js";
import { flag, text } from "../../../options/kinds.js";
import { option, type OptionKind, type Settings, unsetOption } from "../../../options/option.js";
import { CR, LF, NONE } from "../text/characters.js";

const character: OptionKind<number> = {
  expected: "one ASCII character other than a line break, or an escape such as '\\t' or '\\u0001'",
  parse(value) {
    const escaped = value === "\\t" ? 9 : /^\\u[0-9a-f]{4}$/i.test(value) ? parseInt(value.slice(2), 16) : undefined;
    const code = value.length === 1 ? value.charCodeAt(0) : escaped;
    return code !== undefined && code < 0x80 && code !== LF && code !== CR ? code : undefined;
  },
};

export const DELIMITER = option("csv.field-delimiter", character, ",", "Separates fields.");
const QUOTE = option("csv.quote-character", character, '"', "Encloses fields that hold delimiters or line breaks.");
const NO_QUOTE = option("csv.disable-quote-character", flag, "false", "Treats quotes as ordinary characters.");
const ESCAPE = unsetOption("csv.escape-character", character, "Takes the special meaning from the next character.");
const COMMENTS = option("csv.allow-comments", flag, "false", "Skips blank lines and those that start with #.");
const IGNORE_ERRORS = option("csv.ignore-parse-errors", flag, "false", "Nulls bad fields and skips bad records.");
const ITEM_DELIMITER = option("csv.array-element-delimiter", text, ";", "Separates the parts of an ARRAY or a ROW.");
export const NULL_LITERAL = unsetOption("csv.null-literal", text, "The text that stands for NULL.");
export const HEADER = option("csv.header", flag, "false", "Each file starts with a record of column names.");
const SCIENTIFIC = option("csv.write-bigdecimal-in-scientific-notation", flag, "false", "Writes 100000 as 1E+5.");

export const CSV_OPTIONS = [
  DELIMITER,
  QUOTE,
  NO_QUOTE,
  ESCAPE,
  COMMENTS,
  IGNORE_ERRORS,
  ITEM_DELIMITER,
  NULL_LITERAL,
  HEADER,
  SCIENTIFIC,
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
  };
}
