/** Between exact columns and the little-endian integers of Arrow and Parquet, without a BigInt for each value. */
import { type Column, isValid, type NumberColumn, type Validity, type WideColumn } from "../../data/batch.js";
import { NumberBuilder } from "../../data/builders.js";
import { DataError } from "../../common/errors.js";
import { exact } from "../../data/exact.js";

export interface IntegerLayout {
  /** How many 32-bit words a value takes. */
  readonly words: number;
  readonly signed: boolean;
}

const TWO_32 = 2 ** 32;
/** With a high word below this in size, a 64-bit integer is safe. */
const SAFE_HIGH = 2 ** 21 - 1;

/** The bytes as 32-bit words. They are copied only if they are not aligned. */
export function wordsOf(view: ArrayBufferView, words: number): Int32Array {
  if (4 * words > view.byteLength) throw new RangeError("a buffer is shorter than its values");
  if (view.byteOffset % 4 === 0) return new Int32Array(view.buffer, view.byteOffset, words);
  return new Int32Array(view.buffer.slice(view.byteOffset, view.byteOffset + 4 * words));
}

/** Whatever stands under a NULL is ignored. */
export function fromIntegers(view: ArrayBufferView, rows: number, layout: IntegerLayout, validity: Validity): Column {
  const source = wordsOf(view, rows * layout.words);
  if (layout.words === 1) {
    const values = layout.signed ? source : new Float64Array(new Uint32Array(source));
    return { encoding: "number", validity, values };
  }
  const values = asInt32(source, layout) ?? asDoubles(source, layout);
  return values ? { encoding: "number", validity, values } : asExact(source, layout, validity);
}

function asInt32(source: Int32Array, { words, signed }: IntegerLayout): Int32Array | undefined {
  const values = new Int32Array(source.length / words);
  for (let row = 0, at = 0; row < values.length; row++, at += words) {
    const low = source[at];
    if (source[at + 1] !== low >> 31 || (low < 0 && !signed)) return undefined;
    for (let word = 2; word < words; word++) if (source[at + word] !== low >> 31) return undefined;
    values[row] = low;
  }
  return values;
}

function asDoubles(source: Int32Array, { words, signed }: IntegerLayout): Float64Array | undefined {
  const values = new Float64Array(source.length / words);
  for (let row = 0, at = 0; row < values.length; row++, at += words) {
    const high = source[at + 1];
    if (high > SAFE_HIGH || high < (signed ? -SAFE_HIGH : 0)) return undefined;
    for (let word = 2; word < words; word++) if (source[at + word] !== high >> 31) return undefined;
    values[row] = high * TWO_32 + (source[at] >>> 0);
  }
  return values;
}

function asExact(source: Int32Array, { words, signed }: IntegerLayout, validity: Validity): Column {
  const builder = new NumberBuilder(false);
  for (let row = 0; row < source.length / words; row++) {
    let value = 0n;
    for (let word = words - 1; word >= 0; word--) value = (value << 32n) | BigInt(source[row * words + word] >>> 0);
    builder.append(isValid(validity, row) ? exact(signed ? BigInt.asIntN(32 * words, value) : value) : null);
  }
  return builder.finish();
}

/** Signed integers of one, two or four words each. */
export function toIntegers(column: NumberColumn | WideColumn, words: 1 | 2 | 4): Int32Array {
  if (column.encoding === "wide") return narrowWords(column, words);
  const { values } = column;
  if (words === 1) return new Int32Array(values);
  const target = new Int32Array(values.length * words);
  for (let row = 0, at = 0; row < values.length; row++, at += words) {
    const high = Math.floor(values[row] / TWO_32);
    target[at] = values[row] - high * TWO_32;
    target[at + 1] = high;
    if (words === 4) target[at + 2] = target[at + 3] = high >> 31;
  }
  return target;
}

function narrowWords(column: WideColumn, words: number): Int32Array {
  const source = wordsOf(column.words, 2 * column.words.length);
  const target = new Int32Array((source.length / 4) * words);
  for (let row = 0; row < source.length / 4; row++) {
    for (let word = 0; word < 4; word++) {
      if (word < words) target[row * words + word] = source[4 * row + word];
      else if (source[4 * row + word] !== source[4 * row + words - 1] >> 31 && isValid(column.validity, row)) {
        // Every other type's values fit the integers that stand for it.
        throw new DataError("Nanosecond timestamps can only be stored from 1677 to 2262. Cast to TIMESTAMP(6).");
      }
    }
  }
  return target;
}
