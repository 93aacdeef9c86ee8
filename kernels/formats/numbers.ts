/** Rewrites whole doubles in place as the narrowest of u8, i16 and i32 that holds them. Returns the size of one. */
export function packDoubles(values: usize, count: i32): i32 {
  let lows = f64x2.splat(0);
  let highs = lows;
  let row = 0;
  for (; row + 4 <= count; row += 4) {
    const first = v128.load(values + 8 * row);
    const second = v128.load(values + 8 * row, 16);
    lows = f64x2.pmin(lows, f64x2.pmin(first, second));
    highs = f64x2.pmax(highs, f64x2.pmax(first, second));
  }
  for (; row < count; row++) {
    lows = f64x2.pmin(lows, v128.load64_splat(values + 8 * row));
    highs = f64x2.pmax(highs, v128.load64_splat(values + 8 * row));
  }
  const least = min(f64x2.extract_lane(lows, 0), f64x2.extract_lane(lows, 1));
  const most = max(f64x2.extract_lane(highs, 0), f64x2.extract_lane(highs, 1));
  if (least >= 0 && most <= u8.MAX_VALUE) return packAs<u8>(values, count);
  if (least >= i16.MIN_VALUE && most <= i16.MAX_VALUE) return packAs<i16>(values, count);
  return least >= i32.MIN_VALUE && most <= i32.MAX_VALUE ? packAs<i32>(values, count) : 8;
}

/** Adding 1.5 * 2^52 leaves an integer in the low bits, without the range checks of a conversion. */
const INTEGER_BIAS: f64 = 6_755_399_441_055_744;

function packAs<T>(values: usize, count: i32): i32 {
  for (let row = 0; row < count; row++) {
    store<T>(values + sizeof<T>() * row, <i32>reinterpret<i64>(load<f64>(values + 8 * row) + INTEGER_BIAS));
  }
  return sizeof<T>();
}

/** The greatest of some unsigned words, or 0. */
export function greatestWord(words: usize, count: i32): f64 {
  let lanes = i32x4.splat(0);
  let index = 0;
  for (; index + 4 <= count; index += 4) lanes = i32x4.max_u(lanes, v128.load(words + 4 * index));
  let most = max<u32>(i32x4.extract_lane(lanes, 0), i32x4.extract_lane(lanes, 1));
  most = max<u32>(most, max<u32>(i32x4.extract_lane(lanes, 2), i32x4.extract_lane(lanes, 3)));
  for (; index < count; index++) most = max(most, load<u32>(words + 4 * index));
  return most;
}

/** Rewrites words in place as the u8 or i16 that they are known to fit. */
export function packWords(words: usize, count: i32, size: i32): void {
  for (let index = 0; index < count && size < 4; index += 8) {
    const halves = i16x8.narrow_i32x4_s(v128.load(words + 4 * index), v128.load(words + 4 * index, 16));
    if (size == 2) v128.store(words + 2 * index, halves);
    else v128.store64_lane(words + index, i8x16.narrow_i16x8_u(halves, halves), 0);
  }
}

/** Stores signed 64-bit integers as words, and says whether they all fit. */
export function longsToWords(longs: usize, count: i32, words: usize): bool {
  let misfits = i32x4.splat(0);
  let index = 0;
  for (; index + 4 <= count; index += 4) {
    const first = v128.load(longs + 8 * index);
    const second = v128.load(longs + 8 * index, 16);
    const lows = v128.shuffle<i32>(first, second, 0, 2, 4, 6);
    misfits = v128.or(misfits, v128.xor(v128.shuffle<i32>(first, second, 1, 3, 5, 7), i32x4.shr_s(lows, 31)));
    v128.store(words + 4 * index, lows);
  }
  for (; index < count; index++) {
    const value = load<i64>(longs + 8 * index);
    if (value != <i32>value) return false;
    store<i32>(words + 4 * index, <i32>value);
  }
  return !v128.any_true(misfits);
}

/** Stores signed 64-bit integers as doubles, and says whether they all are safe. */
export function longsToDoubles(longs: usize, count: i32, doubles: usize): bool {
  for (let index = 0; index < count; index++) {
    const value = <f64>load<i64>(longs + 8 * index);
    if (abs(value) > f64.MAX_SAFE_INTEGER) return false;
    store<f64>(doubles + 8 * index, value);
  }
  return true;
}

/** Looks codes up among values of `size` bytes each. The target may be the codes themselves, unless it is larger. */
export function lookUp(values: usize, size: i32, codes: usize, count: i32, target: usize): void {
  if (size == 1) lookUpAs<u8>(values, codes, count, target);
  else if (size == 2) lookUpAs<u16>(values, codes, count, target);
  else if (size == 4) lookUpAs<u32>(values, codes, count, target);
  else lookUpAs<u64>(values, codes, count, target);
}

function lookUpAs<T>(values: usize, codes: usize, count: i32, target: usize): void {
  const size = sizeof<T>();
  const end = codes + 4 * count;
  for (; codes + 16 <= end; codes += 16, target += 4 * size) {
    store<T>(target, load<T>(values + size * load<u32>(codes)));
    store<T>(target, load<T>(values + size * load<u32>(codes, 4)), sizeof<T>());
    store<T>(target, load<T>(values + size * load<u32>(codes, 8)), 2 * sizeof<T>());
    store<T>(target, load<T>(values + size * load<u32>(codes, 12)), 3 * sizeof<T>());
  }
  for (; codes < end; codes += 4, target += size) store<T>(target, load<T>(values + size * load<u32>(codes)));
}

/** Stores big-endian two's complement of 1 to 16 bytes as 64-bit integers, and says whether they all fit. */
export function bigEndiansToLongs(source: usize, width: i32, count: i32, longs: usize): bool {
  for (let index = 0; index < count; index++, source += width) {
    const head = bswap<i64>(load<i64>(source));
    const value = width <= 8 ? head >> (64 - 8 * width) : bswap<i64>(load<i64>(source + width - 8));
    if (width > 8 && head >> (128 - 8 * width) != value >> 63) return false;
    store<i64>(longs + 8 * index, value);
  }
  return true;
}
