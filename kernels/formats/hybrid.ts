/** Parquet's mix of repeated values and bit packing. */
import { afterVarint, varintAt } from "./varint";

/** A 32-bit lane holds a value of up to this many bits, wherever in a byte it starts. */
const MAX_VECTOR_WIDTH: u32 = 25;

/** Stores `count` words. Says whether the input held that many. */
export function decodeHybrid(input: usize, inputSize: usize, width: u32, target: usize, count: u32): bool {
  if (width > 32) return false;
  const inputEnd = input + inputSize;
  const mask = <u32>(((<u64>1) << width) - 1);
  for (let from = input; count > 0;) {
    const header = varintAt(from);
    from = afterVarint(from);
    const packed = header & 1;
    const length = packed ? <u32>min<u64>(8 * <u64>(header >> 1), count) : min(header >> 1, count);
    const size = ((packed ? <u64>length : 1) * width + 7) >> 3;
    if (<u64>from + size > <u64>inputEnd) return false;
    if (!packed) fill(target, length, load<u32>(from) & (<u32>(((<u64>1) << (8 * size)) - 1)));
    else if (width <= MAX_VECTOR_WIDTH) unpackVectors(from, width, mask, target, length);
    else unpackWords(from, width, mask, target, length);
    from += <usize>size;
    target += 4 * length;
    count -= length;
  }
  return true;
}

function fill(target: usize, count: u32, value: u32): void {
  for (let index: u32 = 0; index < count; index += 4) v128.store(target + 4 * index, i32x4.splat(value));
}

/** Eight values take `width` bytes. Each lane picks the four bytes that hold its value, and lines it up at bit 7. */
function unpackVectors(from: usize, width: u32, mask: u32, target: usize, count: u32): void {
  const lowBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width));
  const highBits = i32x4.add(lowBits, i32x4.splat((4 * width) & 7));
  const lowBytes = bytesAt(lowBits);
  const highBytes = bytesAt(highBits);
  const lowFactors = factorsFor(lowBits);
  const highFactors = factorsFor(highBits);
  const masks = i32x4.splat(mask);
  for (const end = target + 4 * count; target < end; target += 32, from += width) {
    const low = i32x4.mul(i8x16.swizzle(v128.load(from), lowBytes), lowFactors);
    const high = i32x4.mul(i8x16.swizzle(v128.load(from + (width >> 1)), highBytes), highFactors);
    v128.store(target, v128.and(i32x4.shr_u(low, 7), masks));
    v128.store(target, v128.and(i32x4.shr_u(high, 7), masks), 16);
  }
}

function bytesAt(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** Lanes cannot be shifted by different amounts, but they can be multiplied. */
function factorsFor(bits: v128): v128 {
  const powers = i8x16(-128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0);
  return v128.and(i8x16.swizzle(powers, v128.and(bits, i32x4.splat(7))), i32x4.splat(0xff));
}

function unpackWords(from: usize, width: u32, mask: u32, target: usize, count: u32): void {
  for (let index: u32 = 0, bit: u64 = 0; index < count; index++, bit += width) {
    store<u32>(target + 4 * index, (<u32>(load<u64>(from + <usize>(bit >> 3)) >> (bit & 7))) & mask);
  }
}
