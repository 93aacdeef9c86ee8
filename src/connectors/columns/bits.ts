import type { NumberArray } from "../../data/batch.js";

/** Zeros and ones, eight to a byte, starting with the lowest bit. */
export function packBits(values: NumberArray): Uint8Array {
  const bits = new Uint8Array((values.length + 7) >> 3);
  for (let row = 0; row < values.length; row++) bits[row >> 3] |= (values[row] & 1) << (row & 7);
  return bits;
}

export function unpackBits(bits: Uint8Array, rows: number): Uint8Array {
  if (rows > 8 * bits.length) throw new RangeError("a buffer is shorter than its values");
  const values = new Uint8Array(rows);
  for (let row = 0; row < rows; row++) values[row] = (bits[row >> 3] >> (row & 7)) & 1;
  return values;
}
