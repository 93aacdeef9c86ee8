import { occurrences } from "../../../common/occurrences.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "../../../data/heap.js";
import { type Field, isBinary, isNumeric, isText, isTimestamp, type SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { FieldRules } from "../text/column-parser.js";
import { hint } from "../text/file-text-options.js";
import { plainMoment, plainNumber } from "../text/local-spellings.js";
import { scalarParser, type ScalarParser } from "../text/scalars.js";
import { shown } from "../text/text-error.js";
import { type CsvDialect, DATE_ORDER, DECIMAL_SEPARATOR, NULL_LITERAL } from "./csv-options.js";
import { DELIMITER, IGNORE_ERRORS, SAMPLE_SIZE, SKIP_LINES, TEXT_COLUMNS } from "./csv-options.js";

export function valueParser(type: SqlType, dialect: CsvDialect, rules: FieldRules): ScalarParser {
  if (type.kind !== "ARRAY" && type.kind !== "ROW") {
    const parse = respelling(scalarParser(type, rules), type, dialect, rules.lossless);
    return isText(type) || isBinary(type) ? parse : (text) => (text.trim() === "" ? null : parse(text));
  }
  const partTypes = type.kind === "ARRAY" ? [type.element] : type.fields.map((field) => field.type);
  const parsers = partTypes.map((partType) => valueParser(partType, dialect, rules));
  return (text) => {
    if (text === "") return type.kind === "ARRAY" ? [] : null;
    claimHeap(HEAP_BYTES_PER_CHARACTER.cut * occurrences(text, dialect.itemDelimiter));
    const parts = text.split(dialect.itemDelimiter);
    if (type.kind === "ROW" && parts.length !== parsers.length) return undefined;
    const values = parts.map((part, index) =>
      part === dialect.nullLiteral ? null : parsers[index % parsers.length](part),
    );
    if (rules.ignoreErrors) return values.map((value) => value ?? null);
    return values.includes(undefined) ? undefined : (values as Value[]);
  };
}

/** A declared table takes only Flink's spellings, unless its options ask for others. */
function respelling(parse: ScalarParser, type: SqlType, dialect: CsvDialect, inferred: boolean): ScalarParser {
  const { decimalSeparator, dateOrder } = dialect;
  if (isNumeric(type) && decimalSeparator !== undefined) {
    return (text) => {
      const plain = plainNumber(text.trim(), decimalSeparator);
      return plain === undefined ? undefined : parse(plain);
    };
  }
  if (!isMoment(type) || !(inferred || dateOrder !== undefined)) return parse;
  return (text) => parse(plainMoment(text.trim(), dateOrder));
}

function isMoment(type: SqlType): boolean {
  return type.kind === "DATE" || type.kind === "TIME" || isTimestamp(type);
}

export const ADVICE_ON_WIDTH =
  `If the table was misjudged, set '${DELIMITER.key}' or '${SKIP_LINES.key}'. To fill short records with NULL and ` +
  `skip long ones, add ${hint(IGNORE_ERRORS, "true")} after the file's name.`;

export function adviceForInferred(_: string, { name }: Field): string {
  return (
    `That type was inferred from the first rows. To infer from more, add ${hint(SAMPLE_SIZE, "1 gb")} after the ` +
    `file's name. Or set '${TEXT_COLUMNS.key}' = ${shown(name)}, or '${NULL_LITERAL.key}' if the value stands for NULL.`
  );
}

export function adviceForDeclared(text: string, { name, type }: Field, hasHeader: boolean): string {
  if (text.trim().toLowerCase() === name.toLowerCase()) {
    return hasHeader
      ? "This line may repeat the header, as when files were joined."
      : "If this line is a header, set 'csv.header' = 'true'.";
  }
  if (isNumeric(type) && /^-?\d[\d.]*,[\d.,]+$/.test(text)) return `Check the option '${DECIMAL_SEPARATOR.key}'.`;
  return isMoment(type) && plainMoment(text, "DMY") !== text ? `Check the option '${DATE_ORDER.key}'.` : "";
}
