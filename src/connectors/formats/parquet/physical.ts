/** PLAIN values, by physical type. Each function reads `count` values, none of them NULL. */
import type { BytesColumn, Column } from "../../../data/batch.js";
import { NumberBuilder } from "../../../data/builders.js";
import { add, exact, multiply } from "../../../data/exact.js";
import { MS_PER_DAY } from "../../../data/time/calendar.js";
import { unpackBits } from "../../columns/bits.js";
import { wordsOf } from "../../columns/integers.js";

export type PlainDecoder = (page: Uint8Array, count: number) => Column;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export const booleans: PlainDecoder = (page, count) => ({
  encoding: "number",
  validity: null,
  values: unpackBits(page, count),
});

export const floats: PlainDecoder = (page, count) => {
  const { buffer, byteOffset } = wordsOf(page, count);
  return { encoding: "number", validity: null, values: new Float32Array(buffer, byteOffset, count) };
};

export const doubles: PlainDecoder = (page, count) => {
  const values = new Float64Array(count);
  new Uint8Array(values.buffer).set(checkedPrefix(page, 8 * count));
  return { encoding: "number", validity: null, values };
};

/** Each value follows its length. */
export function byteArrays(page: Uint8Array, count: number): BytesColumn {
  const view = viewOf(checkedPrefix(page, Math.max(page.length, 4 * count)));
  const offsets = new Int32Array(count + 1);
  // Short values move four bytes at a time. What overruns is overwritten by the next, or lies in the spare end.
  const bytes = new Uint8Array(page.length);
  const target = viewOf(bytes);
  let from = 0;
  let to = 0;
  for (let row = 0; row < count; row++) {
    const length = view.getUint32(from, true);
    from += 4;
    const end = from + length;
    if (end > page.length) throw new RangeError("a value runs past the end of its page");
    if (length > 128 || end + 4 > page.length) bytes.set(page.subarray(from, end), to);
    else
      for (let done = 0; done < length; done += 4) target.setInt32(to + done, view.getInt32(from + done, true), true);
    from = end;
    offsets[row + 1] = to += length;
  }
  return { encoding: "bytes", validity: null, offsets, bytes: bytes.subarray(0, to) };
}

export function fixedByteArrays(page: Uint8Array, count: number, width: number): BytesColumn {
  const bytes = checkedPrefix(page, count * width);
  return { encoding: "bytes", validity: null, offsets: new Int32Array(count + 1).map((_, row) => row * width), bytes };
}

/** Big-endian two's complement of any length. */
export function bigEndianIntegers({ offsets, bytes }: BytesColumn): Column {
  const builder = new NumberBuilder(false);
  for (let row = 0; row + 1 < offsets.length; row++) {
    const [start, end] = [offsets[row], offsets[row + 1]];
    let value = start < end && bytes[start] >= 0x80 ? -1 : 0;
    let at = start;
    while (at < end && Math.abs(value) < 2 ** 44) value = value * 256 + bytes[at++];
    if (at === end) builder.appendNumber(value);
    else
      builder.appendExact(
        exact(bytes.subarray(at, end).reduce((big, byte) => big * 256n + BigInt(byte), BigInt(value))),
      );
  }
  return builder.finish();
}

const JULIAN_DAY_OF_EPOCH = 2_440_588;

/** The nanosecond of the day, then the Julian day. */
export const int96Timestamps: PlainDecoder = (page, count) => {
  const view = viewOf(page);
  const builder = new NumberBuilder(false);
  for (let at = 0; at < 12 * count; at += 12) {
    const days = view.getInt32(at + 8, true) - JULIAN_DAY_OF_EPOCH;
    builder.appendExact(add(multiply(days, MS_PER_DAY * 1e6), exact(view.getBigInt64(at, true))));
  }
  return builder.finish();
};

function checkedPrefix(page: Uint8Array, length: number): Uint8Array {
  if (length > page.length) throw new RangeError("a page is shorter than its values");
  return page.subarray(0, length);
}
