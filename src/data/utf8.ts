import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "./heap.js";

const encoder = new TextEncoder();
/** What `Buffer.toString` calls. Unlike a TextDecoder, it needs no view to be made of the range. */
const { utf8Slice } = Buffer.prototype as { utf8Slice: (this: Uint8Array, start: number, end: number) => string };

/** Below this length a loop beats the call into the native decoder. */
const SHORT_TEXT = 12;

export function encodeUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Writes `text` at `offset`, where there must be room for three bytes per UTF-16 unit. Returns the end. */
export function encodeUtf8Into(text: string, target: Uint8Array, offset: number): number {
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit >= 0x80) return offset + encoder.encodeInto(text, target.subarray(offset)).written;
    target[offset + index] = unit;
  }
  return offset + text.length;
}

export function decodeUtf8(bytes: Uint8Array, start: number, end: number): string {
  if (end - start <= SHORT_TEXT) {
    let text = "";
    let at = start;
    for (; at + 4 <= end && (bytes[at] | bytes[at + 1] | bytes[at + 2] | bytes[at + 3]) < 0x80; at += 4) {
      text += String.fromCharCode(bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]);
    }
    while (at < end && bytes[at] < 0x80) text += String.fromCharCode(bytes[at++]);
    if (at === end) return text;
  }
  claimHeap(HEAP_BYTES_PER_CHARACTER.copied * (end - start));
  return utf8Slice.call(bytes, start, end);
}
