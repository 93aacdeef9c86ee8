/**
 * Shortens a message without changing its CRC-32C, by XOR alone. x^209 + x^144 + x^54 + x^39 + x^14 + 1 is a multiple of
 * the CRC's polynomial, and stays one with x^32 for x. So a word can be dropped if it is added to five later ones.
 */
import { CRC_REACH } from "../../src/connectors/formats/kernels/constants";

/** Takes a message that has `CRC_REACH` zeros before it, and destroys it. Returns the size of the one at `rest`. */
export function foldCrc32c(message: usize, size: i32, rest: usize): i32 {
  const dropped = max(0, size - CRC_REACH) & ~15;
  for (let at = message; at < message + dropped; at += 16) v128.store(at, withDropped(at));
  for (let done = dropped; done < size; done += 16) {
    v128.store(rest + done - dropped, withDropped(message + done));
    v128.store(message + done, i32x4.splat(0));
  }
  return size - dropped;
}

function withDropped(at: usize): v128 {
  const from = at - CRC_REACH;
  const early = v128.xor(v128.xor(v128.load(from), v128.load(from, 4 * 14)), v128.load(from, 4 * 39));
  return v128.xor(early, v128.xor(v128.xor(v128.load(from, 4 * 54), v128.load(from, 4 * 144)), v128.load(at)));
}
