import { CR, HASH, LF, SPACE, TAB } from "../text/characters.js";
import { INCOMPLETE } from "../text/read-text.js";
import { ENCODED, PLAIN } from "../text/spans.js";
import { TextError } from "../text/text-error.js";
import { type CsvDialect, ESCAPE, NO_QUOTE } from "./csv-options.js";

const QUOTE_ADVICE =
  "A quote inside a quoted field must be doubled. " +
  `If this file escapes quotes, set '${ESCAPE.key}'; if they are ordinary text, set '${NO_QUOTE.key}'.`;
const ESCAPES = new Map([0, LF, CR, TAB].map((byte, index) => ["0nrt".charCodeAt(index), byte]));

/** Finds the fields of records in a buffer that ends with a line break. */
export class CsvTokenizer {
  /** The field that was found last, without its quotes unless it is `ENCODED`. */
  start = 0;
  end = 0;
  kind = PLAIN;
  /** 1 for the bytes at which an unquoted field needs a second look. */
  private readonly stops = new Uint8Array(256);

  constructor(private readonly dialect: CsvDialect) {
    for (const byte of [dialect.delimiter, dialect.escape, LF, CR]) if (byte >= 0) this.stops[byte] = 1;
  }

  /** Finds the field at `start`, and returns the position of the delimiter or line break after it. */
  field(bytes: Buffer, from: number): number {
    const { stops, dialect } = this;
    let start = from;
    if (dialect.trim) while (bytes[start] === SPACE) start++;
    if (bytes[start] === dialect.quote) return this.quotedField(bytes, start);
    let at = start;
    this.kind = PLAIN;
    for (;;) {
      while (stops[bytes[at]] === 0) at++;
      if (bytes[at] !== dialect.escape) break;
      this.kind = ENCODED;
      at += 2;
      if (at >= bytes.length) return INCOMPLETE;
    }
    this.start = start;
    this.end = at;
    if (dialect.trim && this.kind === PLAIN) while (this.end > start && bytes[this.end - 1] === SPACE) this.end--;
    return at;
  }

  /** The text of each field of the record at `start`, and where the next record starts. */
  record(bytes: Buffer, start: number): { fields: string[]; next: number } | undefined {
    const fields: string[] = [];
    for (let at = start; ; at++) {
      at = this.field(bytes, at);
      if (at === INCOMPLETE) return undefined;
      fields.push(this.text(bytes, this.start, this.end, this.kind));
      if (bytes[at] !== this.dialect.delimiter) return { fields, next: afterLineBreak(bytes, at) };
    }
  }

  /** Where the next line starts if the one at `start` is a comment or blank, and otherwise `start`. */
  skipIgnored(bytes: Buffer, start: number): number {
    const { comments, delimiter } = this.dialect;
    let at = start;
    while ((bytes[at] === SPACE || bytes[at] === TAB) && bytes[at] !== delimiter) at++;
    const ignored = bytes[at] === LF || bytes[at] === CR || (comments && bytes[at] === HASH);
    return ignored ? nextLine(bytes, at) : start;
  }

  /** Where the next line starts if the one at `start` has only empty fields, and otherwise `start`. */
  skipEmpty(bytes: Buffer, start: number): number {
    const { delimiter, quote } = this.dialect;
    for (let at = start; ; at++) {
      while (bytes[at] === SPACE && delimiter !== SPACE) at++;
      if (bytes[at] === quote && bytes[at + 1] === quote) at += 2;
      if (bytes[at] === LF || bytes[at] === CR) return afterLineBreak(bytes, at);
      if (bytes[at] !== delimiter) return start;
    }
  }

  text(bytes: Buffer, start: number, end: number, kind: number): string {
    if (kind === PLAIN) return bytes.toString("utf8", start, end);
    const { quote, escape } = this.dialect;
    const quoted = bytes[start] === quote;
    const plain = Buffer.allocUnsafe(end - start);
    let length = 0;
    for (let at = quoted ? start + 1 : start; at < (quoted ? end - 1 : end); at++) {
      if (bytes[at] === escape) plain[length++] = ESCAPES.get(bytes[++at]) ?? bytes[at];
      else plain[length++] = quoted && bytes[at] === quote ? bytes[++at] : bytes[at];
    }
    return plain.toString("utf8", 0, length);
  }

  private quotedField(bytes: Buffer, start: number): number {
    const { quote, escape, delimiter } = this.dialect;
    let at = start + 1;
    this.kind = PLAIN;
    for (; ; at += 2) {
      while (at < bytes.length && bytes[at] !== quote && bytes[at] !== escape) at++;
      if (at >= bytes.length) return INCOMPLETE;
      if (bytes[at] === quote && bytes[at + 1] !== quote) break;
      this.kind = ENCODED;
    }
    this.start = this.kind === PLAIN ? start + 1 : start;
    this.end = this.kind === PLAIN ? at : at + 1;
    const end = endAfterQuote(bytes, at, delimiter);
    if (end >= 0) return end;
    throw new TextError(`text follows a closing quote. ${QUOTE_ADVICE}`, at + 1);
  }
}

/** The first value of a record. */
export function labelOf(fields: readonly string[]): string | undefined {
  return fields.find((field) => field.trim() !== "")?.trim();
}

/** The delimiter or line break that follows a closing quote after any spaces, or -1 if something else does. */
export function endAfterQuote(bytes: Buffer, quoteAt: number, delimiter: number): number {
  let at = quoteAt + 1;
  while ((bytes[at] === SPACE || bytes[at] === TAB) && bytes[at] !== delimiter) at++;
  return bytes[at] === delimiter || bytes[at] === LF || bytes[at] === CR ? at : -1;
}

export function afterLineBreak(bytes: Buffer, at: number): number {
  return bytes[at] === CR && bytes[at + 1] === LF ? at + 2 : at + 1;
}

export function nextLine(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] !== LF && bytes[at] !== CR) at++;
  return afterLineBreak(bytes, at);
}
