/** Rewrites whole doubles in place as the narrowest of u8, i16 and i32 that holds them. Returns the size of one. */
export function packDoubles(values: usize, count: i32): i32 {
  let least: i64 = 0;
  let most: i64 = 0;
  for (let row = 0; row < count; row++) {
    const value = <i64>load<f64>(values + 8 * row);
    least = min(least, value);
    most = max(most, value);
  }
  if (least >= 0 && most <= <i64>u8.MAX_VALUE) return packAs<u8>(values, count);
  if (least >= i16.MIN_VALUE && most <= i16.MAX_VALUE) return packAs<i16>(values, count);
  return least >= i32.MIN_VALUE && most <= i32.MAX_VALUE ? packAs<i32>(values, count) : 8;
}

function packAs<T>(values: usize, count: i32): i32 {
  for (let row = 0; row < count; row++) store<T>(values + sizeof<T>() * row, <i32>load<f64>(values + 8 * row));
  return sizeof<T>();
}
