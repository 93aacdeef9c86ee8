/** PLAIN values, by physical type. Each function reads `count` values, none of them NULL. */
import type { BytesColumn, Column, NumberArray } from "../../../data/batch.js";
import { NumberBuilder } from "../../../data/builders.js";
import { viewOf } from "../../../data/byte-views.js";
import { add, exact, multiply } from "../../../data/exact.js";
import { MS_PER_DAY } from "../../../data/time/calendar.js";
import { unpackBits } from "../../columns/bits.js";
import { fromIntegers, type IntegerLayout } from "../../columns/integers.js";
import type { ArrayClass, Heap } from "../kernels/heap.js";

/** The page may lie in the heap, so the column must not refer to it. */
export type PlainDecoder<Result = Column> = (page: Uint8Array, count: number, heap: Heap) => Result;

export const booleans: PlainDecoder = (page, count) => ({
  encoding: "number",
  validity: null,
  values: unpackBits(page, count),
});

function numbersOf(kind: ArrayClass<NumberArray>): PlainDecoder {
  return (page, count, heap) => {
    const address = heap.place(checkedPrefix(page, count * kind.BYTES_PER_ELEMENT));
    return { encoding: "number", validity: null, values: heap.take(kind, address, count) };
  };
}

export const floats = numbersOf(Float32Array);
export const doubles = numbersOf(Float64Array);

export function integers(layout: IntegerLayout): PlainDecoder {
  const anyIntegers: PlainDecoder = (page, count) => fromIntegers(page, count, layout, null);
  if (!layout.signed) return anyIntegers;
  if (layout.words === 1) return numbersOf(Int32Array);
  return (page, count, heap) => {
    const values = safeLongs(page, count, heap);
    return values ? { encoding: "number", validity: null, values } : anyIntegers(page, count, heap);
  };
}

const safeLongs: PlainDecoder<NumberArray | undefined> = (page, count, heap) => {
  const [longs, target] = [heap.place(checkedPrefix(page, 8 * count)), heap.allocate(8 * count)];
  if (heap.kernels.longsToWords(longs, count, target)) return heap.take(Int32Array, target, count);
  return heap.kernels.longsToDoubles(longs, count, target) ? heap.take(Float64Array, target, count) : undefined;
};

/** Each value follows its length. */
export const byteArrays: PlainDecoder<BytesColumn> = (page, count, heap) => {
  checkedPrefix(page, 4 * count);
  const [starts, target] = [heap.allocate(4 * (count + 1)), heap.allocate(page.length)];
  if (!heap.kernels.splitByteArrays(heap.place(page), page.length, count, starts, target)) {
    throw new RangeError("a value runs past the end of its page");
  }
  const offsets = heap.take(Int32Array, starts, count + 1);
  return { encoding: "bytes", validity: null, offsets, bytes: heap.take(Uint8Array, target, offsets[count]) };
};

export function fixedByteArrays(page: Uint8Array, count: number, width: number): BytesColumn {
  const bytes = new Uint8Array(checkedPrefix(page, count * width));
  const offsets = new Int32Array(count + 1);
  for (let row = 0; row <= count; row++) offsets[row] = row * width;
  return { encoding: "bytes", validity: null, offsets, bytes };
}

/** Decimals of a fixed width, which is how most writers store them. */
export function fixedBigEndians(width: number): PlainDecoder {
  return (page, count, heap) => {
    const [source, longs] = [heap.place(checkedPrefix(page, count * width)), heap.allocate(8 * count)];
    const fit = width <= 16 && heap.kernels.bigEndiansToLongs(source, width, count, longs);
    const values = fit ? safeLongs(heap.view(longs, 8 * count), count, heap) : undefined;
    return values
      ? { encoding: "number", validity: null, values }
      : bigEndianIntegers(fixedByteArrays(page, count, width));
  };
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
  if (!(length >= 0 && length <= page.length)) throw new RangeError("a page is shorter than its values");
  return page.subarray(0, length);
}
