/** Parquet's DELTA_BINARY_PACKED: blocks of differences, less their least, in miniblocks that each have a bit width. */
import { byteAt } from "./bytes";
import { afterVarint, longVarintAt, varintAt } from "./varint";

const LONG_VARINT_BYTES: usize = 10;

/** Stores `count` integers of `size` bytes, 4 or 8. Returns where they end, or 0 if they are malformed or too few. */
export function decodeDeltas(input: usize, inputSize: usize, count: u32, size: i32, target: usize): usize {
  const end = input + inputSize;
  const blockLength = varintAt(input);
  let from = afterVarint(input);
  const miniblocks = varintAt(from);
  if (varintAt((from = afterVarint(from))) < count || miniblocks == 0) return 0;
  const miniblockLength = blockLength / miniblocks;
  if (miniblockLength == 0 || miniblockLength % 8 != 0 || blockLength % miniblocks != 0) return 0;
  let value = zigZagAt((from = afterVarint(from)));
  if ((from = afterVarint(from, LONG_VARINT_BYTES)) > end) return 0;
  // Each store of a word leaves a high half, which the next overwrites.
  store<i64>(target, value);
  for (let left = max(count, 1) - 1; left > 0;) {
    const least = zigZagAt(from);
    const widths = afterVarint(from, LONG_VARINT_BYTES);
    if (<u64>widths + miniblocks > <u64>end) return 0;
    from = widths + miniblocks;
    for (let miniblock: u32 = 0; miniblock < miniblocks && left > 0; miniblock++) {
      const width: u64 = byteAt(widths + miniblock);
      const length = min(miniblockLength, left);
      if (width > 64 || <u64>from + ((width * length + 7) >> 3) > <u64>end) return 0;
      const mask = width == 64 ? u64.MAX_VALUE : ((<u64>1) << width) - 1;
      for (let index: u32 = 0, bit: u64 = 0; index < length; index++, bit += width) {
        store<i64>((target += size), (value += least + (bitsAt(from + <usize>(bit >> 3), bit & 7) & mask)));
      }
      // The last miniblock is padded to its full length.
      from = <usize>min<u64>(<u64>from + ((width * miniblockLength) >> 3), end);
      left -= length;
    }
  }
  return from;
}

function zigZagAt(at: usize): i64 {
  const folded = longVarintAt(at, LONG_VARINT_BYTES);
  return (folded >> 1) ^ (0 - (folded & 1));
}

function bitsAt(at: usize, shift: u64): u64 {
  return (load<u64>(at) >> shift) | ((load<u64>(at, 8) << 1) << (63 - shift));
}
