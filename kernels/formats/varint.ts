/** Unsigned integers, seven bits to a byte. */
import { byteAt } from "./bytes";

const MORE = 0x80;
const WORD_BYTES: usize = 5;

export function afterVarint(start: usize, maxBytes: usize = WORD_BYTES): usize {
  let at = start;
  while (byteAt(at++) >= MORE && at < start + maxBytes);
  return at;
}

export function varintAt(start: usize): u32 {
  return <u32>longVarintAt(start, WORD_BYTES);
}

export function longVarintAt(start: usize, maxBytes: usize): u64 {
  let value: u64 = 0;
  for (let at = afterVarint(start, maxBytes); at > start;) value = (value << 7) | (byteAt(--at) & ~MORE);
  return value;
}
