/** Snappy's raw format: a length, and then tags that each give literal bytes or copy earlier output. */
import { byteAt, copyShort } from "./bytes";
import { afterVarint, varintAt } from "./varint";

const LITERAL = 0;
const NEAR_COPY = 1;
const FAR_COPY = 3;
/** A literal's tag gives a longer length than this as a count of the bytes that hold it. */
const MAX_INLINE_LENGTH: usize = 60;

/** What a tag says by itself. Looking it up spares branches that no processor could predict. */
@unmanaged
class Tag {
  /** Which bits of the next four bytes belong to the distance, and the distance's other bits. */
  distanceMask: u32;
  distanceRest: u32;
  length: u32;
  /** The least distance with which one vector does the job. */
  shortFrom: u32;
}

const TAGS = memory.data(256 * offsetof<Tag>(), 16);
/** For each distance below 16, the lanes that repeat that many bytes. */
const PATTERNS = memory.data(16 * 16, 16);

for (let byte: u32 = 0; byte < 256; byte++) {
  const tag = tagOf(byte);
  const kind = byte & 3;
  tag.distanceMask = kind == FAR_COPY ? u32.MAX_VALUE : (1 << (8 * kind)) - 1;
  tag.distanceRest = kind == NEAR_COPY ? (byte >> 5) << 8 : 0;
  tag.length = kind == NEAR_COPY ? ((byte >> 2) & 7) + 4 : (byte >> 2) + 1;
  tag.shortFrom = tag.length > 16 || kind == FAR_COPY ? u32.MAX_VALUE : kind == LITERAL ? 0 : tag.length;
  if (byte >= 16) store<u8>(PATTERNS + byte, (byte & 15) % (byte >> 4));
}

function tagOf(byte: u32): Tag {
  return changetype<Tag>(TAGS + byte * <u32>offsetof<Tag>());
}

/** Says whether the input was well-formed and gave exactly `size` bytes. */
export function decompressSnappy(input: usize, inputSize: usize, output: usize, size: usize): bool {
  const inputEnd = input + inputSize;
  const end = output + size;
  if (<usize>varintAt(input) != size) return false;
  let from = afterVarint(input);
  let to = output;
  while (from < inputEnd && to < end) {
    const byte: u32 = byteAt(from);
    const tag = tagOf(byte);
    const kind = byte & 3;
    const distance: usize = (load<u32>(from, 1) & tag.distanceMask) | tag.distanceRest;
    let length: usize = tag.length;
    if (distance > to - output) return false;
    if (distance >= tag.shortFrom) {
      if (kind == LITERAL) {
        v128.store(to, v128.load(from + 1));
        from += (byte >> 2) + 2;
      } else {
        v128.store(to, v128.load(to - distance));
        from += kind + 1;
      }
    } else if (kind == LITERAL) {
      from++;
      if (length > MAX_INLINE_LENGTH) {
        const lengthBytes = length - MAX_INLINE_LENGTH;
        length = (load<u32>(from) & (u32.MAX_VALUE >> (32 - 8 * <u32>lengthBytes))) + 1;
        from += lengthBytes;
      }
      if (length - 1 >= end - to || from + length > inputEnd) return false;
      copyShort(to, from, length);
      from += length;
    } else {
      if (distance == 0 || length > end - to) return false;
      repeat(to, distance, length);
      from += kind == FAR_COPY ? 5 : kind + 1;
    }
    to += length;
  }
  return from == inputEnd && to == end;
}

/** The source may overlap the target. */
function repeat(to: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    for (let done: usize = 0; done < length; done += 16) v128.store(to + done, v128.load(to + done - distance));
    return;
  }
  const lanes = PATTERNS + 16 * distance;
  const pattern = i8x16.swizzle(v128.load(to - distance), v128.load(lanes));
  // Up to where the last repetition in the vector starts.
  const step = 15 - byteAt(lanes + 15);
  for (let done: usize = 0; done < length; done += step) v128.store(to + done, pattern);
}
