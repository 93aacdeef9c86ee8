// Tests on a column of integers, which clear the bits of the rows that fail in a bitmap of 32-bit words. They take 16
// rows at a time. `width` is 1 for u8 values, 2 for i16 and 4 for i32. The tests of sets also take 8, for
// whole numbers as f64, of which they see the low 32 bits.

/** Keeps the rows whose value is one of the `span + 1` from `min` on. */
export function keepRange(bitmap: usize, words: i32, values: usize, width: i32, min: i32, span: u32): void {
  if (width == 1) keepRangeOf<u8>(bitmap, words, values, min, span);
  else if (width == 2) keepRangeOf<i16>(bitmap, words, values, min, span);
  else keepRangeOf<i32>(bitmap, words, values, min, span);
}

/** Keeps the rows whose left value is the lesser or, with `inverted`, those whose is not. */
export function keepLess(bitmap: usize, words: i32, left: usize, right: usize, width: i32, inverted: bool): void {
  const flip = inverted ? -1 : 0;
  if (width == 1) keepLessOf<u8>(bitmap, words, left, right, flip);
  else if (width == 2) keepLessOf<i16>(bitmap, words, left, right, flip);
  else keepLessOf<i32>(bitmap, words, left, right, flip);
}

/** Keeps the rows for which bit `value - min` of `set` is 1. It has `size` bits, then a 0, then 16 bytes of anything. */
export function keepMembers(
  bitmap: usize,
  words: i32,
  values: usize,
  width: i32,
  min: i32,
  set: usize,
  size: u32,
): void {
  if (width == 1) keepMembersOf<u8>(bitmap, words, values, min, set, size);
  else if (width == 2) keepMembersOf<i16>(bitmap, words, values, min, set, size);
  else if (width == 4) keepMembersOf<i32>(bitmap, words, values, min, set, size);
  else keepMembersOf<f64>(bitmap, words, values, min, set, size);
}

/** Keeps the rows for which bit `(value * factor) >>> shift` of `set` is 1, and the one in its byte that the next 3 bits name. */
export function keepHashed(
  bitmap: usize,
  words: i32,
  values: usize,
  width: i32,
  factor: i32,
  set: usize,
  shift: i32,
): void {
  if (width == 1) keepHashedOf<u8>(bitmap, words, values, factor, set, shift);
  else if (width == 2) keepHashedOf<i16>(bitmap, words, values, factor, set, shift);
  else if (width == 4) keepHashedOf<i32>(bitmap, words, values, factor, set, shift);
  else keepHashedOf<f64>(bitmap, words, values, factor, set, shift);
}

export function countRows(bitmap: usize, words: i32): i32 {
  let count = 0;
  for (let word = 0; word < words; word++) count += popcnt(load<u32>(bitmap + 4 * word));
  return count;
}

/** Writes the position of each row that is left as a u16, and up to four more. Returns the number of rows. */
export function listRows(bitmap: usize, words: i32, positions: usize): i32 {
  let end = positions;
  for (let word = 0; word < words; word++) {
    let bits = load<u32>(bitmap + 4 * word);
    let at = end;
    end += 2 * popcnt(bits);
    // Four at a time, whether or not there are so many, since the end of this loop is hard to predict.
    for (; bits != 0; at += 8) {
      store<u16>(at, 32 * word + ctz(bits));
      store<u16>(at, 32 * word + ctz((bits &= bits - 1)), 2);
      store<u16>(at, 32 * word + ctz((bits &= bits - 1)), 4);
      store<u16>(at, 32 * word + ctz((bits &= bits - 1)), 6);
      bits &= bits - 1;
    }
  }
  return (<i32>(end - positions)) >> 1;
}

function keepRangeOf<T>(bitmap: usize, words: i32, values: usize, min: i32, span: u32): void {
  const mins = i32x4.splat(min);
  const spans = i32x4.splat(span);
  for (const end = bitmap + 4 * words; bitmap < end; bitmap += 2, values += 16 * sizeof<T>()) {
    const passed = bitsOf(
      i32x4.le_u(i32x4.sub(quarter<T>(values, 0), mins), spans),
      i32x4.le_u(i32x4.sub(quarter<T>(values, 1), mins), spans),
      i32x4.le_u(i32x4.sub(quarter<T>(values, 2), mins), spans),
      i32x4.le_u(i32x4.sub(quarter<T>(values, 3), mins), spans),
    );
    store<u16>(bitmap, load<u16>(bitmap) & passed);
  }
}

function keepLessOf<T>(bitmap: usize, words: i32, left: usize, right: usize, flip: i32): void {
  for (const end = bitmap + 4 * words; bitmap < end; bitmap += 2, left += 16 * sizeof<T>(), right += 16 * sizeof<T>()) {
    const less = bitsOf(
      i32x4.lt_s(quarter<T>(left, 0), quarter<T>(right, 0)),
      i32x4.lt_s(quarter<T>(left, 1), quarter<T>(right, 1)),
      i32x4.lt_s(quarter<T>(left, 2), quarter<T>(right, 2)),
      i32x4.lt_s(quarter<T>(left, 3), quarter<T>(right, 3)),
    );
    store<u16>(bitmap, load<u16>(bitmap) & (less ^ flip));
  }
}

function keepMembersOf<T>(bitmap: usize, words: i32, values: usize, min: i32, set: usize, size: u32): void {
  const mins = i32x4.splat(min);
  const sizes = i32x4.splat(size);
  for (const end = bitmap + 4 * words; bitmap < end; bitmap += 2, values += 16 * sizeof<T>()) {
    const a = i32x4.min_u(i32x4.sub(quarter<T>(values, 0), mins), sizes);
    const b = i32x4.min_u(i32x4.sub(quarter<T>(values, 1), mins), sizes);
    const c = i32x4.min_u(i32x4.sub(quarter<T>(values, 2), mins), sizes);
    const d = i32x4.min_u(i32x4.sub(quarter<T>(values, 3), mins), sizes);
    store<u16>(bitmap, load<u16>(bitmap) & bitsAt(set, a, b, c, d));
  }
}

function keepHashedOf<T>(bitmap: usize, words: i32, values: usize, factor: i32, set: usize, shift: i32): void {
  const factors = i32x4.splat(factor);
  for (const end = bitmap + 4 * words; bitmap < end; bitmap += 2, values += 16 * sizeof<T>()) {
    const a = i32x4.shr_u(i32x4.mul(quarter<T>(values, 0), factors), shift - 3);
    const b = i32x4.shr_u(i32x4.mul(quarter<T>(values, 1), factors), shift - 3);
    const c = i32x4.shr_u(i32x4.mul(quarter<T>(values, 2), factors), shift - 3);
    const d = i32x4.shr_u(i32x4.mul(quarter<T>(values, 3), factors), shift - 3);
    const bytes = i32x4(
      fourBytesAt(set, i32x4.shr_u(a, 6)),
      fourBytesAt(set, i32x4.shr_u(b, 6)),
      fourBytesAt(set, i32x4.shr_u(c, 6)),
      fourBytesAt(set, i32x4.shr_u(d, 6)),
    );
    const sixBits = i32x4.splat(63);
    const pairs = narrow(v128.and(a, sixBits), v128.and(b, sixBits), v128.and(c, sixBits), v128.and(d, sixBits));
    const masks = v128.or(masksOf(i8x16.shr_u(pairs, 3)), masksOf(v128.and(pairs, i8x16.splat(7))));
    store<u16>(bitmap, load<u16>(bitmap) & holding(bytes, masks));
  }
}

/** The bits at 16 positions. */
function bitsAt(set: usize, a: v128, b: v128, c: v128, d: v128): i32 {
  const bytes = bytesAt(set, i32x4.shr_u(a, 3), i32x4.shr_u(b, 3), i32x4.shr_u(c, 3), i32x4.shr_u(d, 3));
  const sevens = i32x4.splat(7);
  const bits = narrow(v128.and(a, sevens), v128.and(b, sevens), v128.and(c, sevens), v128.and(d, sevens));
  return holding(bytes, masksOf(bits));
}

function masksOf(bits: v128): v128 {
  return i8x16.swizzle(i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0), bits);
}

/** A bit for each byte that has all the bits of its mask. */
function holding(bytes: v128, masks: v128): i32 {
  return i8x16.bitmask(i8x16.eq(v128.and(bytes, masks), masks));
}

/** The bytes at 16 positions. If those lie close together, as in a small set or a sorted column, one load gets all. */
function bytesAt(set: usize, a: v128, b: v128, c: v128, d: v128): v128 {
  const start = <u32>i32x4.extract_lane(a, 0) < 16 ? 0 : i32x4.extract_lane(a, 0);
  const starts = i32x4.splat(start);
  const near = narrow(i32x4.sub(a, starts), i32x4.sub(b, starts), i32x4.sub(c, starts), i32x4.sub(d, starts));
  if (!v128.any_true(v128.and(near, i8x16.splat(-16)))) return i8x16.swizzle(v128.load(set + start), near);
  return i32x4(fourBytesAt(set, a), fourBytesAt(set, b), fourBytesAt(set, c), fourBytesAt(set, d));
}

function fourBytesAt(set: usize, positions: v128): i32 {
  const low = i64x2.extract_lane(positions, 0);
  const high = i64x2.extract_lane(positions, 1);
  return (
    (<i32>load<u8>(set + <u32>low)) |
    ((<i32>load<u8>(set + <u32>(low >>> 32))) << 8) |
    ((<i32>load<u8>(set + <u32>high)) << 16) |
    ((<i32>load<u8>(set + <u32>(high >>> 32))) << 24)
  );
}

/** Four of the 16 values at an address, as i32. */
function quarter<T>(values: usize, which: i32): v128 {
  const at = values + 4 * which * sizeof<T>();
  if (sizeof<T>() == 8) return v128.shuffle<i32>(inLowWords(v128.load(at)), inLowWords(v128.load(at, 16)), 0, 2, 4, 6);
  if (sizeof<T>() == 1) return i32x4.extend_low_i16x8_u(v128.load8x8_u(at));
  return sizeof<T>() == 2 ? v128.load16x4_s(at) : v128.load(at);
}

/** Two doubles whose low words are those of two whole numbers. Below 2^53, a double counts in ones from 2^52 on. */
function inLowWords(numbers: v128): v128 {
  const high = f64x2.mul(f64x2.floor(f64x2.mul(numbers, f64x2.splat(1 / 4294967296.0))), f64x2.splat(4294967296.0));
  return f64x2.add(f64x2.sub(numbers, high), f64x2.splat(4503599627370496.0));
}

/** Sixteen i32 as i8, with saturation. */
function narrow(a: v128, b: v128, c: v128, d: v128): v128 {
  return i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d));
}

function bitsOf(a: v128, b: v128, c: v128, d: v128): i32 {
  return i8x16.bitmask(narrow(a, b, c, d));
}
