import type { FileSchema, WantedFields, Warnings } from "../format.js";
import { CLOSE_BRACE, CR, LF, OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../text/characters.js";
import { checkUtf8, type SpanParser } from "../text/column-parser.js";
import { lineStartFrom } from "../text/line-window.js";
import type { RecordDecoder } from "../text/read-text.js";
import { ABSENT, ENCODED, PLAIN, type Scanner, Spans } from "../text/spans.js";
import { TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import { asJsonLines } from "./json-documents.js";
import { type ObjectReader, readLine } from "./json-lines.js";
import { CHARSET, FAIL_ON_MISSING, IGNORE_ERRORS, timeSeparatorOf } from "./json-options.js";
import { jsonScanner, membersOf } from "./json-plan.js";
import { isNullAt, skipColon, skipComma, skipKey, skipPlainText, skipRestOfString } from "./json-syntax.js";
import { skipSpace, skipValue, stringAt } from "./json-syntax.js";
import { type JsonRules, missingKey, SAMPLE_MORE, unknownKey } from "./json-values.js";
import { memberParser } from "./row-parser.js";

/** A key as the file spells it, with its quotes, and its place among the wanted columns, or -1. */
interface Key {
  readonly bytes: Uint8Array;
  readonly slot: number;
}

const MAX_REMEMBERED_KEYS = 10_000;

export class JsonDecoder implements RecordDecoder {
  readonly spans: Spans;
  readonly parsers: readonly SpanParser[];
  readonly scanner: Scanner | undefined;
  readonly recordStartFrom = lineStartFrom;
  readonly adapt: RecordDecoder["adapt"];
  readonly rules: JsonRules;
  private readonly wanted: readonly string[];
  private readonly slots: Map<string, number>;
  private readonly keysBySpelling = new Map<string, Key>();
  /** The keys of the last record, in order. The next one most likely has the same, which saves looking them up. */
  private readonly expectedKeys: Key[] = [];
  private readonly seen: Uint8Array;

  /** In each row of the spans, the `spareCells` cells after the wanted columns are left to the caller. */
  constructor({ fields, options, inferred }: FileSchema, { columns }: WantedFields, context: Warnings, spareCells = 0) {
    const rules = (this.rules = {
      timeSeparators: inferred ? " T" : timeSeparatorOf(options),
      lossless: inferred,
      ignoreErrors: IGNORE_ERRORS.read(options),
      charsetKey: inferred ? CHARSET.key : undefined,
      advise: inferred ? () => `That type was inferred from the first rows. ${SAMPLE_MORE}` : undefined,
      failOnMissing: FAIL_ON_MISSING.read(options),
      warn: (message: string) => context.warn(message),
    });
    // Only lines say where a malformed record ends.
    this.adapt = rules.ignoreErrors ? undefined : asJsonLines;
    const wanted = columns.map(({ index }) => fields[index]);
    this.wanted = wanted.map(({ name }) => name);
    const { members, width } = membersOf(wanted, spareCells);
    this.spans = new Spans(width);
    this.seen = new Uint8Array(wanted.length);
    this.parsers = members.map((member) => memberParser(member, rules));
    this.slots = new Map(fields.map(({ name }) => [name, -1]));
    wanted.forEach(({ name }, slot) => this.slots.set(name, slot));
    const unwanted = fields
      .filter(({ name }) => this.slots.get(name) === -1)
      .map((field) => ({ ...field, column: -1 }));
    this.scanner = rules.failOnMissing ? undefined : jsonScanner([...members, ...unwanted], rules.lossless);
  }

  begin(source: TextSource): Promise<number> {
    return Promise.resolve(source.start);
  }

  readRecord(bytes: Buffer, start: number, readObject = this.readObject): number {
    const { spans } = this;
    const rowsBefore = spans.rows;
    try {
      return readLine(bytes, start, readObject);
    } catch (error) {
      if (!(error instanceof TextError && this.rules.ignoreErrors)) throw error;
      spans.rows = rowsBefore;
      spans.skipped++;
      let at = start;
      while (bytes[at] !== LF && bytes[at] !== CR) at++;
      return at;
    }
  }

  readonly readObject: ObjectReader = (bytes, start) => {
    const firstCell = this.spans.beginRow();
    if (this.rules.failOnMissing) this.seen.fill(0);
    let at = skipSpace(bytes, start + 1);
    for (let position = 0; bytes[at] !== CLOSE_BRACE; position++) {
      if (position > 0) at = skipComma(bytes, at, CLOSE_BRACE);
      const key = this.keyAt(bytes, at, position);
      at = skipColon(bytes, at + key.bytes.length);
      if (key.slot < 0) at = skipValue(bytes, at, 1);
      else {
        at = this.readValue(bytes, at, firstCell + key.slot);
        this.seen[key.slot] = 1;
      }
      at = skipSpace(bytes, at);
    }
    if (this.rules.failOnMissing && this.seen.includes(0)) throw missingKey(this.wanted[this.seen.indexOf(0)], start);
    this.spans.rows++;
    return at + 1;
  };

  private keyAt(bytes: Buffer, start: number, position: number): Key {
    if (position < this.expectedKeys.length) {
      const expected = this.expectedKeys[position];
      const spelling = expected.bytes;
      let matched = 0;
      while (matched < spelling.length && bytes[start + matched] === spelling[matched]) matched++;
      if (matched === spelling.length) return expected;
    }
    return (this.expectedKeys[position] = this.lookUpKey(bytes, start));
  }

  private lookUpKey(bytes: Buffer, start: number): Key {
    const end = skipKey(bytes, start);
    const spelling = bytes.toString("latin1", start, end);
    let key = this.keysBySpelling.get(spelling);
    if (key !== undefined) return key;
    checkUtf8(bytes, start, end);
    const name = stringAt(bytes, start, end);
    if (this.rules.lossless && !this.slots.has(name)) throw unknownKey(name, start);
    key = { bytes: new Uint8Array(bytes.subarray(start, end)), slot: this.slots.get(name) ?? -1 };
    if (this.keysBySpelling.size < MAX_REMEMBERED_KEYS) this.keysBySpelling.set(spelling, key);
    return key;
  }

  private readValue(bytes: Buffer, start: number, cell: number): number {
    const first = bytes[start];
    if (first !== QUOTE) {
      const end = skipValue(bytes, start, 1);
      const nested = first === OPEN_BRACE || first === OPEN_BRACKET;
      this.spans.set(cell, nested ? ENCODED : isNullAt(bytes, start) ? ABSENT : PLAIN, start, end);
      return end;
    }
    const stop = skipPlainText(bytes, start + 1);
    if (bytes[stop] === QUOTE) {
      this.spans.set(cell, PLAIN, start + 1, stop);
      return stop + 1;
    }
    const end = skipRestOfString(bytes, stop);
    this.spans.set(cell, ENCODED, start, end);
    return end;
  }
}
