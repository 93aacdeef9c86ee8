/**
 * Sets `mark` in the byte of each row that may hold a needle of `length` bytes, judging by the needle's first, middle
 * and last byte. `text` is where offset 0 would be. Reads up to 16 bytes beyond the last row.
 */
export function markHolders(
  text: usize,
  offsets: usize,
  rows: i32,
  length: i32,
  first: u8,
  middle: u8,
  last: u8,
  marks: usize,
  mark: u8,
): void {
  const firsts = i8x16.splat(first);
  const middles = i8x16.splat(middle);
  const lasts = i8x16.splat(last);
  const lastStart = <u32>load<i32>(offsets + 4 * rows) - length;
  if (<i32>lastStart < 0) return;
  let row = 0;
  for (let start = load<u32>(offsets); start <= lastStart; start += 16) {
    const at = text + start;
    const ends = v128.and(i8x16.eq(v128.load(at), firsts), i8x16.eq(v128.load(at + length - 1), lasts));
    let bits = i8x16.bitmask(v128.and(ends, i8x16.eq(v128.load(at + (length >> 1)), middles)));
    for (; bits != 0; bits &= bits - 1) {
      const position = start + <u32>ctz(bits);
      if (position > lastStart) return;
      while (load<u32>(offsets + 4 * row, 4) <= position) row++;
      store<u8>(marks + row, load<u8>(marks + row) | mark);
    }
  }
}
