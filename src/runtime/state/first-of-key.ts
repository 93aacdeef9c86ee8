import { type BytesColumn, type Column, isValid, type NumberArray, type Validity } from "../../data/batch.js";
import { sameBytes, viewOf } from "../../data/byte-views.js";

/**
 * For each row, an earlier row with the same values, or else the row itself. Keys tend to recur within a batch, and this
 * lets an operator look each up once. It may miss a repeat, but never takes different rows for the same. `hashes` are
 * those of `hashRows`.
 */
export function firstOfKey(columns: readonly Column[], hashes: Int32Array): Int32Array {
  const firsts = firstOfHash(hashes);
  for (const column of columns) {
    if (column.validity !== null) separateNulls(firsts, column.validity);
    if (column.encoding === "number") separateNumbers(firsts, column.values);
    else if (column.encoding === "dictionary") separateNumbers(firsts, column.codes);
    else if (column.encoding === "bytes") separateBytes(firsts, column);
    else return firsts.map((_, row) => row);
  }
  return firsts;
}

/** A slot remembers only the latest hash that fell in it. */
function firstOfHash(hashes: Int32Array): Int32Array {
  const shift = Math.max(18, Math.clz32(hashes.length | 1));
  const latest = new Int32Array(2 ** (32 - shift));
  const firsts = new Int32Array(hashes.length);
  for (let row = 0; row < hashes.length; row++) {
    const slot = hashes[row] >>> shift;
    firsts[row] = hashes[latest[slot]] === hashes[row] ? latest[slot] : (latest[slot] = row);
  }
  return firsts;
}

function separateNulls(firsts: Int32Array, validity: Validity): void {
  for (let row = 0; row < firsts.length; row++) {
    if (isValid(validity, row) !== isValid(validity, firsts[row])) firsts[row] = row;
  }
}

function separateNumbers(firsts: Int32Array, values: NumberArray): void {
  for (let row = 0; row < firsts.length; row++) if (values[row] !== values[firsts[row]]) firsts[row] = row;
}

function separateBytes(firsts: Int32Array, { bytes, offsets }: BytesColumn): void {
  const view = viewOf(bytes);
  for (let row = 0; row < firsts.length; row++) {
    const first = firsts[row];
    const length = offsets[row + 1] - offsets[row];
    if (first === row) continue;
    const isSame =
      length === offsets[first + 1] - offsets[first] && sameBytes(view, offsets[row], view, offsets[first], length);
    if (!isSame) firsts[row] = row;
  }
}
