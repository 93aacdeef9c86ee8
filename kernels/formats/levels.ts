/** Sets a bit for each word that is `level`, clears the rest of the last byte, and returns how many it has set. */
export function markLevel(levels: usize, count: i32, level: i32, bitmap: usize): i32 {
  const wanted = i32x4.splat(level);
  let marked = 0;
  for (let index = 0; index < count; index += 8) {
    const low = i32x4.bitmask(i32x4.eq(v128.load(levels + 4 * index), wanted));
    const high = i32x4.bitmask(i32x4.eq(v128.load(levels + 4 * index, 16), wanted));
    const bits = (low | (high << 4)) & ((1 << min(8, count - index)) - 1);
    store<u8>(bitmap + (index >> 3), bits);
    marked += popcnt(bits);
  }
  return marked;
}

/** For each row, and for the end, stores how many rows before it are valid, or `most` if that is less. */
export function countValidBefore(validity: usize, rows: i32, most: i32, counts: usize): void {
  for (let row = 0, count = 0; row <= rows; row++) {
    store<i32>(counts + 4 * row, min(count, most));
    count += (load<u8>(validity + (row >> 3)) >> (row & 7)) & 1;
  }
}
