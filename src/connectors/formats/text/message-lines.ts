import { type Heap, withHeap } from "../kernels/heap.js";
import type { Messages } from "../message-format.js";
import { LF } from "./characters.js";

/** Messages one after the other, each ending with a line break, as decoders expect. A null one takes no bytes. */
export interface Lines {
  readonly bytes: Buffer;
  /** One more than there are messages. */
  readonly offsets: Int32Array;
  /** Whether it is known that no message has a line break before its end. */
  readonly oneLineEach: boolean;
}

/** `joinLines` rewrites a message that has line breaks, for a format whose decoder allows none in a record. */
export function linesOf(messages: Messages, joinLines?: (message: Buffer) => Buffer): Lines {
  return withHeap((heap) => {
    const lines = linesIn(heap, messages, joinLines);
    return { ...lines, bytes: Buffer.from(lines.bytes) };
  });
}

/** The same, but the bytes may lie in the heap. */
export function linesIn(heap: Heap, messages: Messages, joinLines?: (message: Buffer) => Buffer): Lines {
  return singleLinesOf(heap, messages) ?? anyLinesOf(messages, joinLines);
}

/** The fast path, for messages without line breaks and byte order marks. */
function singleLinesOf(heap: Heap, { length, bytes, starts, ends }: Messages): Lines | undefined {
  let first = bytes.length;
  let last = 0;
  let size = length;
  for (let index = 0; index < length; index++) {
    if (starts[index] < 0) continue;
    first = Math.min(first, starts[index]);
    last = Math.max(last, ends[index]);
    size += ends[index] - starts[index];
  }
  const source = heap.place(bytes.subarray(first, last)) - first;
  const [lines, offsets] = [heap.allocate(size), heap.allocate(4 * (length + 1))];
  const [from, to] = [starts, ends].map((positions) => heap.place(positions.subarray(0, length)));
  if (!heap.kernels.joinMessages(source, from, to, length, lines, offsets)) return undefined;
  const joined = heap.bytes.subarray(lines, lines + heap.words[offsets / 4 + length]);
  return { bytes: joined, offsets: heap.take(Int32Array, offsets, length + 1), oneLineEach: true };
}

const LINE_BREAK = Uint8Array.of(LF);

function anyLinesOf({ length, bytes, starts, ends }: Messages, joinLines?: (message: Buffer) => Buffer): Lines {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const offsets = new Int32Array(length + 1);
  const pieces: Uint8Array[] = [];
  for (let index = 0, at = 0; index < length; offsets[++index] = at) {
    const start = starts[index];
    if (start < 0) continue;
    const marked =
      ends[index] - start >= 3 && source[start] === 0xef && source[start + 1] === 0xbb && source[start + 2] === 0xbf;
    const given = source.subarray(marked ? start + 3 : start, ends[index]);
    const message = joinLines?.(given) ?? given;
    pieces.push(message);
    at += message.length;
    if (message[message.length - 1] === LF) continue;
    pieces.push(LINE_BREAK);
    at++;
  }
  return { bytes: Buffer.concat(pieces, offsets[length]), offsets, oneLineEach: joinLines !== undefined };
}
