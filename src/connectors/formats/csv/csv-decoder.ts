import { equalBytes } from "../../../data/compare.js";
import type { Field } from "../../../data/types.js";
import type { FileSchema, WantedFields, Warnings } from "../format.js";
import { CR, LF, NONE } from "../text/characters.js";
import { ColumnParser, type FieldParser, type FieldRules, misfit } from "../text/column-parser.js";
import { lineStartFrom } from "../text/line-window.js";
import { INCOMPLETE, type RecordDecoder } from "../text/read-text.js";
import { type Scanner, Spans } from "../text/spans.js";
import { TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import { type Layout, layoutByHeader, layoutByPosition } from "./csv-header.js";
import { CHARSET, type CsvDialect, dialectOf } from "./csv-options.js";
import { afterLines, visitRecords } from "./csv-records.js";
import { afterLineBreak, CsvTokenizer, labelOf, nextLine } from "./csv-tokenizer.js";
import { ADVICE_ON_WIDTH, adviceForDeclared, adviceForInferred, valueParser } from "./csv-values.js";
import { recordStartFrom } from "./record-start.js";

export class CsvDecoder implements RecordDecoder {
  readonly spans: Spans;
  readonly parsers: readonly ColumnParser[];
  readonly recordStartFrom: RecordDecoder["recordStartFrom"];
  scanner: Scanner | undefined;
  private readonly dialect: CsvDialect;
  private readonly tokenizer: CsvTokenizer;
  private readonly nullLiteral: Uint8Array;
  private readonly nullLength: number;
  /** For each field of a record, its place among the wanted columns, or -1. */
  private slots = new Int32Array(0);

  constructor(
    private readonly schema: FileSchema,
    private readonly request: WantedFields,
    context: Warnings,
    ofFiles = true,
  ) {
    const dialect = (this.dialect = dialectOf(schema.options));
    this.tokenizer = new CsvTokenizer(dialect);
    this.nullLiteral = Buffer.from(dialect.nullLiteral ?? "");
    this.nullLength = dialect.nullLiteral === undefined ? -1 : this.nullLiteral.length;
    this.spans = new Spans(request.columns.length);
    const rules: FieldRules = {
      timeSeparators: " T",
      emptyIsNull: true,
      lossless: schema.inferred,
      ignoreErrors: dialect.ignoreErrors,
      decimalComma: dialect.decimalSeparator === ",",
      charsetKey: ofFiles ? CHARSET.key : undefined,
      advise: schema.inferred
        ? adviceForInferred
        : ofFiles
          ? (text, field) => adviceForDeclared(text, field, dialect.header)
          : undefined,
      warn: (message) => context.warn(message),
    };
    this.parsers = request.columns.map(({ index }) => {
      const field = schema.fields[index];
      return new ColumnParser(field.type, this.fieldParser(field, rules), rules);
    });
    this.recordStartFrom = recordFinder(dialect);
    this.arrange(layoutByPosition(schema));
  }

  begin(source: TextSource): Promise<number> {
    if (!this.dialect.header) return afterLines(source, this.dialect.skipLines);
    return visitRecords(source, this.dialect, ({ fields }) => {
      this.arrange(layoutByHeader(fields, this.schema, source.path));
      return false;
    });
  }

  readRecord(bytes: Buffer, start: number): number {
    const next = this.skipUnwanted(bytes, start);
    if (next !== start) return next;
    return this.dialect.ignoreErrors ? this.recordOrSkip(bytes, start) : this.record(bytes, start);
  }

  /** Where the next record starts if the one at `start` is not a row, and otherwise `start`. */
  private skipUnwanted(bytes: Buffer, start: number): number {
    const { tokenizer } = this;
    const { comments, skipEmpty, totalsLabel, ignoreErrors } = this.dialect;
    // A blank line is a row only where it can be one.
    let next = this.slots.length > 1 || comments ? tokenizer.skipIgnored(bytes, start) : start;
    if (next === start && skipEmpty) next = tokenizer.skipEmpty(bytes, start);
    if (next !== start || !totalsLabel) return next;
    try {
      const record = tokenizer.record(bytes, start);
      return record !== undefined && labelOf(record.fields) === totalsLabel ? record.next : start;
    } catch (error) {
      if (ignoreErrors && error instanceof TextError) return start;
      throw error;
    }
  }

  private arrange({ positions, width }: Layout): void {
    this.slots = new Int32Array(width).fill(-1);
    this.request.columns.forEach(({ index }, slot) => (this.slots[positions[index]] = slot));
    // Laid out as `Plan` in kernels/formats/csv.ts.
    const { delimiter, quote, escape, comments, skipEmpty, trim, totalsLabel } = this.dialect;
    const flags = [comments, skipEmpty].map(Number);
    const words = Int32Array.from([delimiter, quote, escape, ...flags, this.nullLength, width, ...this.slots]);
    const plan = Buffer.concat([new Uint8Array(words.buffer), this.nullLiteral]);
    this.scanner = width > 0 && !trim && !totalsLabel ? { kernel: "scanCsv", plan } : undefined;
  }

  private record(bytes: Buffer, start: number): number {
    const { tokenizer, spans, slots } = this;
    const { delimiter } = this.dialect;
    const firstCell = spans.beginRow();
    let at = start - 1;
    let count = 0;
    do {
      at = tokenizer.field(bytes, at + 1);
      if (at === INCOMPLETE) return INCOMPLETE;
      const slot = slots[count++];
      const { kind, start: from, end } = tokenizer;
      if (slot >= 0 && !this.isNull(bytes, from, end)) spans.set(firstCell + slot, kind, from, end);
    } while (bytes[at] === delimiter && count < slots.length);

    // One delimiter may follow the last field, as in dbgen's files.
    if (bytes[at] === delimiter) at++;
    const ended = bytes[at] === LF || bytes[at] === CR;
    // A spreadsheet writes one for each empty column that was ever touched.
    const next = ended ? afterLineBreak(bytes, at) : this.schema.inferred ? tokenizer.skipEmpty(bytes, at) : at;
    if (next === at) throw this.wrongCount("more", at);
    if (count < slots.length && !this.dialect.ignoreErrors) throw this.wrongCount(`only ${count}`, at);
    spans.rows++;
    return next;
  }

  private recordOrSkip(bytes: Buffer, start: number): number {
    try {
      return this.record(bytes, start);
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      this.spans.skipped++;
      return nextLine(bytes, error.at);
    }
  }

  private isNull(bytes: Buffer, start: number, end: number): boolean {
    return end - start === this.nullLength && equalBytes(bytes, start, end, this.nullLiteral, 0, this.nullLength);
  }

  private wrongCount(found: string, at: number): TextError {
    const expected = this.slots.length === 1 ? "1 field" : `${this.slots.length} fields`;
    const delimiter = JSON.stringify(String.fromCharCode(this.dialect.delimiter));
    const advice = this.schema.inferred ? ` ${ADVICE_ON_WIDTH}` : "";
    return new TextError(`expected ${expected} separated by ${delimiter}, but the record has ${found}.${advice}`, at);
  }

  private fieldParser(field: Field, rules: FieldRules): FieldParser {
    const parse = valueParser(field.type, this.dialect, rules);
    return (bytes, start, end, kind) => {
      const text = this.tokenizer.text(bytes, start, end, kind);
      const value = parse(text);
      if (value === undefined) throw misfit(text, field, start, rules);
      return value;
    };
  }
}

/** Escapes, comments, padding and skipped records all hide the meaning of a quote or line break from a reader in mid-file. */
function recordFinder(dialect: CsvDialect): RecordDecoder["recordStartFrom"] {
  if (dialect.escape !== NONE) return undefined;
  if (dialect.quote === NONE) return lineStartFrom;
  if (dialect.comments || dialect.ignoreErrors || dialect.trim) return undefined;
  // The quotes of a title need not be balanced.
  return async (source, offset) =>
    recordStartFrom({ ...source, start: await afterLines(source, dialect.skipLines) }, offset, dialect);
}
