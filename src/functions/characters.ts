import { DataError } from "../common/errors.js";

/** SQL counts code points where JavaScript counts UTF-16 units. Most text has no surrogates, so the two agree. */
const SURROGATE = /[\ud800-\udbff]/;

export function codePointCount(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let offset = 0; offset < text.length; offset = nextOffset(text, offset)) count++;
  return count;
}

function nextOffset(text: string, offset: number): number {
  return offset + (text.codePointAt(offset)! > 0xffff ? 2 : 1);
}

/** The offset that lies `count` code points after `start`, or the end. */
export function advance(text: string, start: number, count: number): number {
  let offset = start;
  for (let left = count; left > 0 && offset < text.length; left--) offset = nextOffset(text, offset);
  return offset;
}

export function sliceCodePoints(text: string, start: number, count: number): string {
  const offset = advance(text, 0, start);
  return text.slice(offset, count >= text.length ? text.length : advance(text, offset, count));
}

const MAX_RESULT_LENGTH = 2 ** 26;

/** Guards a function whose arguments say how long its result is. */
export function checkLength(length: number): number {
  if (length <= MAX_RESULT_LENGTH) return length;
  throw new DataError(`The result would be ${length} characters long, and the limit is ${MAX_RESULT_LENGTH}.`);
}

/** Guards a function that joins texts, bytes or arrays: a value that is doubled again and again soon fills any heap. */
export function checkJoinedLength(parts: readonly ({ readonly length: number } | null)[], between = 0): void {
  let length = -between;
  for (const part of parts) length += (part?.length ?? 0) + between;
  if (length > MAX_RESULT_LENGTH) {
    throw new DataError(`The result would have a length of ${length}, and the limit is ${MAX_RESULT_LENGTH}.`);
  }
}

const EXCERPT_LENGTH = 60;

/** A value in quotes, short enough for an error message. */
export function excerpt(text: string): string {
  const start = sliceCodePoints(text, 0, EXCERPT_LENGTH);
  return `'${start}${start.length < text.length ? "…" : ""}'`;
}
