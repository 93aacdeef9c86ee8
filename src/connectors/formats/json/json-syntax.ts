/** Walks JSON in a buffer that ends with a line break. No value may span lines. */
import { occurrences } from "../../../common/occurrences.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "../../../data/heap.js";
import { decodeUtf8 } from "../../../data/utf8.js";
import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, CR, LF, MINUS } from "../text/characters.js";
import { OPEN_BRACE, OPEN_BRACKET, PLUS, POINT, QUOTE, SPACE, TAB, ZERO } from "../text/characters.js";
import { shown, TextError } from "../text/text-error.js";

export const MAX_DEPTH = 500;

const [TRUE, FALSE, NULL] = ["true", "false", "null"].map((word) => Buffer.from(word));
const SIMPLE_ESCAPES = new Map([...'"\\/bfnrt'].map((letter, index) => [letter, '"\\/\b\f\n\r\t'[index]]));

export function isNullAt(bytes: Buffer, at: number): boolean {
  return bytes[at] === NULL[0];
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === SPACE || bytes[at] === TAB) at++;
  return at;
}

export function unexpected(bytes: Buffer, at: number, expected: string): TextError {
  if (bytes[at] === LF || bytes[at] === CR) {
    return new TextError(`invalid JSON: expected ${expected}, but the record ends.`, at);
  }
  const found = bytes.toString("utf8", at, at + 20).split(/[\r\n]/)[0];
  return new TextError(`invalid JSON: expected ${expected}, but found ${shown(found)}.`, at);
}

/** The first quote, backslash or line break from `from` on. */
export function skipPlainText(bytes: Buffer, from: number): number {
  let at = from;
  for (let byte = bytes[at]; byte !== QUOTE && byte !== BACKSLASH && byte !== LF && byte !== CR;) byte = bytes[++at];
  return at;
}

/** Goes from inside a string to after its closing quote. */
export function skipRestOfString(bytes: Buffer, from: number): number {
  for (let at = skipPlainText(bytes, from); ; at = skipPlainText(bytes, at + 2)) {
    if (bytes[at] === QUOTE) return at + 1;
    if (bytes[at] !== BACKSLASH) throw unexpected(bytes, at, "a closing quote");
    const letter = String.fromCharCode(bytes[at + 1]);
    if (!SIMPLE_ESCAPES.has(letter) && !/^u[0-9a-fA-F]{4}/.test(bytes.toString("latin1", at + 1, at + 6))) {
      throw unexpected(bytes, at, "an escape such as \\n or \\u00e9");
    }
  }
}

/** Checks the value at `at`, and returns its end. */
export function skipValue(bytes: Buffer, at: number, depth = 0): number {
  const byte = bytes[at];
  if (byte === QUOTE) return skipRestOfString(bytes, at + 1);
  if (byte === OPEN_BRACE || byte === OPEN_BRACKET) return walk(bytes, at, undefined, depth);
  const word = byte === TRUE[0] ? TRUE : byte === FALSE[0] ? FALSE : byte === NULL[0] ? NULL : undefined;
  if (word === undefined) return skipNumber(bytes, at);
  for (let index = 1; index < word.length; index++) {
    if (bytes[at + index] !== word[index]) throw unexpected(bytes, at, "a value");
  }
  return at + word.length;
}

/** Sees each member of an object, or each item of an array under an empty key. */
export type Visitor = (key: string, start: number, end: number) => void;

/** Checks the object or array at `start`, and returns its end. */
export function walk(bytes: Buffer, start: number, visit?: Visitor, depth = 0): number {
  if (depth >= MAX_DEPTH) throw new TextError(`JSON is nested deeper than the limit of ${MAX_DEPTH} levels.`, start);
  const close = bytes[start] === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === close) return at + 1;
  for (;;) {
    let key = "";
    if (close === CLOSE_BRACE) {
      const keyEnd = skipKey(bytes, at);
      if (visit) key = stringAt(bytes, at, keyEnd);
      at = skipColon(bytes, keyEnd);
    }
    const end = skipValue(bytes, at, depth + 1);
    visit?.(key, at, end);
    at = skipSpace(bytes, end);
    if (bytes[at] === close) return at + 1;
    at = skipComma(bytes, at, close);
  }
}

export function skipKey(bytes: Buffer, at: number): number {
  if (bytes[at] !== QUOTE) throw unexpected(bytes, at, "a key in double quotes");
  return skipRestOfString(bytes, at + 1);
}

export function skipColon(bytes: Buffer, from: number): number {
  const at = skipSpace(bytes, from);
  if (bytes[at] !== COLON) throw unexpected(bytes, at, "':'");
  return skipSpace(bytes, at + 1);
}

export function skipComma(bytes: Buffer, at: number, close: number): number {
  if (bytes[at] !== COMMA) throw unexpected(bytes, at, `',' or '${String.fromCharCode(close)}'`);
  return skipSpace(bytes, at + 1);
}

/** The text of a string that has been checked. `start` and `end` include the quotes. */
export function stringAt(bytes: Buffer, start: number, end: number): string {
  const raw = decodeUtf8(bytes, start + 1, end - 1);
  if (!raw.includes("\\")) return raw;
  claimHeap(HEAP_BYTES_PER_CHARACTER.cut * occurrences(raw, "\\"));
  const text = raw.replace(/\\(?:u(....)|(.))/g, (_, hex: string | undefined, letter: string) =>
    hex === undefined ? SIMPLE_ESCAPES.get(letter)! : String.fromCharCode(parseInt(hex, 16)),
  );
  if (/\p{Surrogate}/u.test(text)) throw new TextError(`${shown(raw)} holds half of a surrogate pair.`, start);
  return text;
}

/** A value that has been checked, without the spaces between its tokens. */
export function compactAt(bytes: Buffer, start: number, end: number): string {
  const compact = Buffer.allocUnsafe(end - start);
  let length = 0;
  for (let at = start; at < end; at = skipSpace(bytes, at)) {
    const tokenEnd = bytes[at] === QUOTE ? skipRestOfString(bytes, at + 1) : at + 1;
    while (at < tokenEnd) compact[length++] = bytes[at++];
  }
  return decodeUtf8(compact, 0, length);
}

function skipNumber(bytes: Buffer, start: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let at = bytes[first] === ZERO ? first + 1 : skipDigits(bytes, first, start);
  if (bytes[at] === POINT) at = skipDigits(bytes, at + 1, start);
  if ((bytes[at] | 0x20) !== 0x65) return at;
  return skipDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1, start);
}

function skipDigits(bytes: Buffer, from: number, valueStart: number): number {
  let at = from;
  while ((bytes[at] - ZERO) >>> 0 <= 9) at++;
  if (at === from) throw unexpected(bytes, valueStart, "a value");
  return at;
}
