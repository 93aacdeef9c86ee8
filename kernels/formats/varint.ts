/** Unsigned integers of up to 32 bits, seven bits to a byte. */
import { byteAt } from "./bytes";

const MORE = 0x80;
const MAX_BYTES: usize = 5;

export function afterVarint(start: usize): usize {
  let at = start;
  while (byteAt(at++) >= MORE && at < start + MAX_BYTES);
  return at;
}

export function varintAt(start: usize): u32 {
  let value: u32 = 0;
  for (let at = afterVarint(start); at > start;) value = (value << 7) | (byteAt(--at) & ~MORE);
  return value;
}
