/** Parquet's mix of run-length encoding and bit packing, which holds levels and dictionary codes. */
import { readVarInt } from "hyparquet/src/thrift.js";
import { viewOf } from "./physical.js";

export function bitWidthOf(max: number): number {
  return 32 - Math.clz32(max);
}

/** Fills `target`, and returns the largest value. */
export function decodeHybrid(bytes: Uint8Array, width: number, target: Int32Array): number {
  const reader = { view: viewOf(bytes), offset: 0 };
  let largest = 0;
  for (let filled = 0; filled < target.length;) {
    const header = readVarInt(reader) >>> 0;
    const count = Math.min(target.length - filled, header & 1 ? 8 * (header >>> 1) : header >>> 1);
    if (header & 1) {
      largest = Math.max(largest, unpack(reader.view, reader.offset, width, target, filled, count));
      reader.offset += (header >>> 1) * width;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= reader.view.getUint8(reader.offset++) << shift;
      target.fill(value, filled, filled + count);
      largest = Math.max(largest, value >>> 0);
    }
    filled += count;
  }
  return largest;
}

/** Whether the first run already gives `value` `count` times, as the levels of a page without NULLs do. */
export function isOneRun(bytes: Uint8Array, value: number, count: number): boolean {
  const reader = { view: viewOf(bytes), offset: 0 };
  const header = count === 0 ? 0 : readVarInt(reader);
  return (header & 1) === 0 && header >>> 1 >= count && bytes[reader.offset] === value;
}

/** One unaligned 32-bit load holds any value of up to this many bits. */
const MAX_FAST_WIDTH = 25;

function unpack(
  view: DataView,
  offset: number,
  width: number,
  target: Int32Array,
  start: number,
  count: number,
): number {
  const mask = 2 ** width - 1;
  const loadable = Math.floor((8 * (view.byteLength - offset - 4)) / width);
  const fast = width > 0 && width <= MAX_FAST_WIDTH ? Math.max(0, Math.min(count, loadable)) : 0;
  let largest = 0;
  for (let index = 0, bit = 0; index < fast; index++, bit += width) {
    const value = (view.getInt32(offset + (bit >>> 3), true) >>> (bit & 7)) & mask;
    if (value > largest) largest = value;
    target[start + index] = value;
  }
  for (let index = fast; index < count; index++) {
    let value = 0;
    for (let place = 0, bit = index * width; place < width; place++, bit++) {
      value |= ((view.getUint8(offset + (bit >>> 3)) >> (bit & 7)) & 1) << place;
    }
    largest = Math.max(largest, value >>> 0);
    target[start + index] = value;
  }
  return largest;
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
