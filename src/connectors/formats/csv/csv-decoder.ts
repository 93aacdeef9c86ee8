import { equalBytes } from "../../../data/compare.js";
import { type Field, isBinary, isText, type SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { FileSchema, WantedFields, Warnings } from "../format.js";
import { CR, LF, NONE } from "../text/characters.js";
import { ColumnParser, type FieldParser, type FieldRules, misfit } from "../text/column-parser.js";
import { lineStartFrom } from "../text/line-window.js";
import { INCOMPLETE, type RecordDecoder } from "../text/read-text.js";
import { scalarParser, type ScalarParser } from "../text/scalars.js";
import { type Scanner, Spans } from "../text/spans.js";
import { TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import { type Layout, layoutByHeader, layoutByPosition, leadingRecords } from "./csv-header.js";
import { type CsvDialect, dialectOf } from "./csv-options.js";
import { afterLineBreak, CsvTokenizer, nextLine } from "./csv-tokenizer.js";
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
      warn: (message) => context.warn(message),
    };
    this.parsers = request.columns.map(({ index }) => {
      const field = schema.fields[index];
      return new ColumnParser(field.type, this.fieldParser(field, rules), rules);
    });
    this.recordStartFrom = recordFinder(dialect);
    this.arrange(layoutByPosition(schema));
  }

  async begin(source: TextSource): Promise<number> {
    if (!this.dialect.header) return source.start;
    for await (const { fields, end } of leadingRecords(source, this.tokenizer)) {
      this.arrange(layoutByHeader(fields, this.schema, source.path));
      return end;
    }
    return source.end;
  }

  readRecord(bytes: Buffer, start: number): number {
    // A blank line is a row only where it can be one.
    const next = this.slots.length > 1 || this.dialect.comments ? this.tokenizer.skipIgnored(bytes, start) : start;
    if (next !== start) return next;
    return this.dialect.ignoreErrors ? this.recordOrSkip(bytes, start) : this.record(bytes, start);
  }

  private arrange({ positions, width }: Layout): void {
    this.slots = new Int32Array(width).fill(-1);
    this.request.columns.forEach(({ index }, slot) => (this.slots[positions[index]] = slot));
    // Laid out as `Plan` in kernels/formats/csv.ts.
    const { delimiter, quote, escape, comments } = this.dialect;
    const words = Int32Array.from([delimiter, quote, escape, Number(comments), this.nullLength, width, ...this.slots]);
    const plan = Buffer.concat([new Uint8Array(words.buffer), this.nullLiteral]);
    this.scanner = width > 0 ? { kernel: "scanCsv", plan } : undefined;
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
    if (bytes[at] !== LF && bytes[at] !== CR) throw this.wrongCount("more", at);
    if (count < slots.length && !this.dialect.ignoreErrors) throw this.wrongCount(`only ${count}`, at);
    spans.rows++;
    return afterLineBreak(bytes, at);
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
    return new TextError(`expected ${expected} separated by ${delimiter}, but the record has ${found}.`, at);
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

/** Escapes, comments and skipped records all hide the meaning of a quote or line break from a reader in mid-file. */
function recordFinder(dialect: CsvDialect): RecordDecoder["recordStartFrom"] {
  if (dialect.escape !== NONE) return undefined;
  if (dialect.quote === NONE) return lineStartFrom;
  if (dialect.comments || dialect.ignoreErrors) return undefined;
  return (source, offset) => recordStartFrom(source, offset, dialect);
}

function valueParser(type: SqlType, dialect: CsvDialect, rules: FieldRules): ScalarParser {
  if (type.kind !== "ARRAY" && type.kind !== "ROW") {
    const parse = scalarParser(type, rules);
    return isText(type) || isBinary(type) ? parse : (text) => (text.trim() === "" ? null : parse(text));
  }
  const partTypes = type.kind === "ARRAY" ? [type.element] : type.fields.map((field) => field.type);
  const parsers = partTypes.map((partType) => valueParser(partType, dialect, rules));
  return (text) => {
    if (text === "") return type.kind === "ARRAY" ? [] : null;
    const parts = text.split(dialect.itemDelimiter);
    if (type.kind === "ROW" && parts.length !== parsers.length) return undefined;
    const values = parts.map((part, index) =>
      part === dialect.nullLiteral ? null : parsers[index % parsers.length](part),
    );
    if (rules.ignoreErrors) return values.map((value) => value ?? null);
    return values.includes(undefined) ? undefined : (values as Value[]);
  };
}
