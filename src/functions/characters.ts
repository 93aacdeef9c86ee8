import { DataError } from "../common/errors.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "../data/heap.js";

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
  if (length > MAX_RESULT_LENGTH) {
    throw new DataError(`The result would be ${length} characters long, and the limit is ${MAX_RESULT_LENGTH}.`);
  }
  return claimedFor(length, HEAP_BYTES_PER_CHARACTER.copied);
}

/** A shorter value is left to the checks between batches. */
const MIN_CLAIMED_LENGTH = 2 ** 14;

function claimedFor(length: number, bytesEach: number): number {
  if (length >= MIN_CLAIMED_LENGTH) claimHeap(length * bytesEach);
  return length;
}

/** Guards an argument of text or bytes, of which a function may make copies. */
export function toBeCopied<T extends { readonly length: number } | null>(value: T): T {
  if (value !== null) claimedFor(value.length, HEAP_BYTES_PER_CHARACTER.copied);
  return value;
}

/** Guards an argument that a function cuts into pieces. V8 ends the process over an array much longer than the limit. */
export function toBeCut<T extends { readonly length: number } | null>(value: T): T {
  if (value === null) return value;
  if (value.length > MAX_RESULT_LENGTH) {
    throw new DataError(`An argument has a length of ${value.length}, and the limit here is ${MAX_RESULT_LENGTH}.`);
  }
  claimedFor(value.length, HEAP_BYTES_PER_CHARACTER.cut);
  return value;
}

/** Guards a function that joins texts, bytes or arrays: a value that is doubled again and again soon fills any heap. */
export function checkJoinedLength(parts: readonly ({ readonly length: number } | null)[], between = 0): void {
  let length = -between;
  for (const part of parts) length += (part?.length ?? 0) + between;
  if (length > MAX_RESULT_LENGTH) {
    throw new DataError(`The result would have a length of ${length}, and the limit is ${MAX_RESULT_LENGTH}.`);
  }
  claimedFor(length, HEAP_BYTES_PER_CHARACTER.copied);
}

const EXCERPT_LENGTH = 60;

/** A value in quotes, short enough for an error message. */
export function excerpt(text: string): string {
  const start = sliceCodePoints(text, 0, EXCERPT_LENGTH);
  return `'${start}${start.length < text.length ? "…" : ""}'`;
}
