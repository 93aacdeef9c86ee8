import { copyShort } from "./bytes";

/** Takes the lengths out from between Parquet's PLAIN byte arrays. Says whether the page held `count` of them. */
export function splitByteArrays(page: usize, size: usize, count: i32, offsets: usize, bytes: usize): bool {
  const end = page + size;
  let filled: usize = 0;
  store<u32>(offsets, 0);
  for (let row = 0, from = page; row < count; row++) {
    const length = load<usize>(from);
    if ((from += 4) > end || length > end - from) return false;
    copyShort(bytes + filled, from, length);
    from += length;
    store<u32>(offsets + 4 * row, (filled += length), 4);
  }
  return true;
}

/** The reverse: puts each length before its bytes. Says whether there were enough of them before `end`. */
export function joinByteArrays(lengths: usize, count: i32, bytes: usize, end: usize, page: usize): bool {
  for (let row = 0; row < count; row++) {
    const length = load<usize>(lengths + 4 * row);
    if (length > end - bytes) return false;
    store<usize>(page, length);
    copyShort(page + 4, bytes, length);
    page += 4 + length;
    bytes += length;
  }
  return true;
}
