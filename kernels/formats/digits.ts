/** Reads many digits at once. A loop over them would end at a branch that no processor could predict. */
import { POINT, ZERO } from "../../src/connectors/formats/text/characters";
import { byteAt } from "./bytes";

/** As many as a vector holds. */
export const MAX_DIGITS = 16;

const POWERS_OF_TEN = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
]);

export function powerOfTen(exponent: i32): f64 {
  return load<f64>(POWERS_OF_TEN + 8 * exponent);
}

/** The vector at `LAST_LANES + n` has its last n lanes set. */
const LAST_LANES = memory.data<i64>([0, 0, -1, -1]);

/** The last point among the last 16 bytes, or `end`. */
export function pointIn(start: usize, end: usize): usize {
  const points = i8x16.bitmask(i8x16.eq(v128.load(end - 16), i8x16.splat(<i8>POINT)));
  const distance: usize = clz(points << 16) + 1;
  return distance <= min<usize>(end - start, 16) ? end - distance : end;
}

/** The integer that the digits on both sides of `point` spell together, or -1. */
export function digitsAround(start: usize, point: usize, end: usize): i64 {
  const count = end - start - <usize>(point < end);
  if (count > <usize>MAX_DIGITS) return -1;
  let text = v128.load(end - 16);
  if (point < end) text = v128.bitselect(text, v128.load(end - 17), v128.load(LAST_LANES + (end - point - 1)));
  const digits = v128.and(i8x16.sub(text, i8x16.splat(<i8>ZERO)), v128.load(LAST_LANES + count));
  if (v128.any_true(i8x16.sub_sat_u(digits, i8x16.splat(9)))) return -1;
  const pairs = i16x8.shr_u(i16x8.mul(digits, i16x8.splat(10 * 256 + 1)), 8);
  const fours = i32x4.dot_i16x8_s(pairs, i32x4.splat(100 + (1 << 16)));
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), i32x4.splat(10_000 + (1 << 16)));
  return <i64>i32x4.extract_lane(eights, 0) * 100_000_000 + i32x4.extract_lane(eights, 1);
}

/** -1 unless both bytes are digits. */
export function twoDigits(at: usize): i32 {
  const tens: u32 = byteAt(at) - ZERO;
  const ones: u32 = byteAt(at + 1) - ZERO;
  return max(tens, ones) <= 9 ? 10 * tens + ones : -1;
}

export const EACH_BYTE = u64.MAX_VALUE / 255;
const SEPARATOR_BYTES: u64 = 0x0100_0001_0000;
const DIGIT_BYTES = EACH_BYTE - SEPARATOR_BYTES;

/** `12:34:56`, for `pairOf`, or -1. */
export function threePairs(at: usize, separator: u64): i64 {
  const digits = load<u64>(at) ^ (DIGIT_BYTES * <u64>ZERO + SEPARATOR_BYTES * separator);
  // A byte's high bit ends up set if it is above 9, or above 0 for a separator.
  const excess = digits | (digits + DIGIT_BYTES * (127 - 9) + SEPARATOR_BYTES * 127);
  return excess & (EACH_BYTE << 7) ? -1 : 10 * digits + (digits >> 8);
}

export function pairOf(pairs: i64, index: i32): i32 {
  return (<i32>(pairs >> (24 * index))) & 0xff;
}

/** The integer that the first one to eight bytes of a word spell, or -1. */
export function firstDigitsOf(word: u64, count: u32): i32 {
  const digits = (word ^ (EACH_BYTE * <u64>ZERO)) << (64 - 8 * count);
  if ((digits | (digits + EACH_BYTE * (127 - 9))) & (EACH_BYTE << 7)) return -1;
  const pairs = ((digits * (1 + (10 << 8))) >> 8) & (((<u64>0x00ff_00ff) << 32) | 0x00ff_00ff);
  const fours = ((pairs * (1 + (100 << 16))) >> 16) & 0x0000_ffff_0000_ffff;
  return <i32>((fours * (1 + ((<u64>10_000) << 32))) >> 32);
}
