/** Parquet's mix of run-length encoding and bit packing, which holds levels and dictionary codes. */
import { readVarInt } from "hyparquet/src/thrift.js";
import { viewOf } from "../../../data/byte-views.js";
import type { Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";

export function bitWidthOf(max: number): number {
  return 32 - Math.clz32(max);
}

/** Stores `count` words at `target`, and perhaps a few more after them. */
export function decodeHybrid(heap: Heap, bytes: Uint8Array, width: number, target: Address, count: number): void {
  if (heap.kernels.decodeHybrid(heap.place(bytes), bytes.length, width, target, count)) return;
  throw new RangeError("a page is shorter than its values");
}

/** Whether the first run already gives `value` `count` times, as the levels of a page without NULLs do. */
export function isOneRun(bytes: Uint8Array, value: number, count: number): boolean {
  const reader = { view: viewOf(bytes), offset: 0 };
  const header = count === 0 ? 0 : readVarInt(reader);
  return (header & 1) === 0 && header >>> 1 >= count && bytes[reader.offset] === value;
}

/** One run: repeated if all the values are equal, and packed otherwise. `width` is at most 24. */
export function encodeHybrid(values: Uint8Array | Int16Array | Int32Array, width: number): Uint8Array {
  const groups = Math.ceil(values.length / 8);
  let same = 0;
  while (same < values.length && values[same] === values[0]) same++;
  const repeated = same === values.length;
  const bytes = new Uint8Array(8 + (repeated ? 0 : groups * width));
  let at = 0;
  let header = repeated ? values.length << 1 : (groups << 1) | 1;
  for (; header >= 0x80; header >>>= 7) bytes[at++] = header | 0x80;
  bytes[at++] = header;
  if (repeated) {
    for (let shift = 0; shift < width; shift += 8) bytes[at++] = values[0] >> shift;
    return bytes.subarray(0, at);
  }
  const end = at + groups * width;
  let pending = 0;
  for (let index = 0, bits = 0; index < values.length; index++) {
    pending |= values[index] << bits;
    for (bits += width; bits >= 8; bits -= 8, pending >>>= 8) bytes[at++] = pending;
  }
  if (at < end) bytes[at] = pending;
  return bytes.subarray(0, end);
}
