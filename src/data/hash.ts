/**
 * Key hashes. They depend on the SQL value alone, never on a column's encoding, so that equal keys meet whichever batch
 * they come from. Each value is first folded to 32 bits, and the folds of a key's parts are then mixed in order.
 */
import { type BytesColumn, type Column, isValid, type Validity } from "./batch.js";
import { viewOf } from "./byte-views.js";
import type { Exact } from "./exact.js";
import { readValue } from "./read.js";
import { itemTypeOf, type RowType, type SqlType, storageOf } from "./types.js";
import { encodeUtf8 } from "./utf8.js";
import type { Value } from "./value.js";

export const GOLDEN_RATIO = 0x9e3779b1 | 0;

export const NULL_FOLD = 0x2545f491;

/** Only the high bits of the result are well spread: a table takes `hash >>> shift`. */
export function mix(hash: number, fold: number): number {
  return Math.imul(((hash << 5) | (hash >>> 27)) ^ fold, GOLDEN_RATIO);
}

/** Spreads a hash over all its bits, so that the rows of one partition still fill a whole table. */
export function scramble(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 1;
}

/** A 32-bit integer is its own fold. */
export function foldExact(value: Exact): number {
  if (typeof value === "bigint") {
    return Number(BigInt.asIntN(32, value ^ ((value >> 32n) * 0x85ebca6bn) ^ (value >> 64n) ^ (value >> 96n)));
  }
  const low = value | 0;
  return low ^ Math.imul((value - low) / 2 ** 32, 0x85ebca6b);
}

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);

export function foldDouble(value: number): number {
  if (value === 0 || Number.isNaN(value)) return 0;
  double[0] = value;
  return doubleWords[0] ^ scramble(doubleWords[1]);
}

export function foldBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash = mix(hash, bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24));
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = mix(hash, bytes[at]);
  return hash ^ (hash >>> 15);
}

/** The same as `foldBytes`, and quicker. */
export function foldViewed(view: DataView, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash = mix(hash, view.getInt32(at, true));
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = mix(hash, view.getUint8(at));
  return hash ^ (hash >>> 15);
}

export function foldValue(value: Value, type: SqlType): number {
  if (value === null) return NULL_FOLD;
  switch (storageOf(type)) {
    case "boolean":
      return Number(value);
    case "exact":
      return foldExact(value as Exact);
    case "floating":
      return foldDouble(value as number);
    case "text":
    case "binary": {
      const bytes = typeof value === "string" ? encodeUtf8(value) : (value as Uint8Array);
      return foldBytes(bytes, 0, bytes.length);
    }
    case "list": {
      const itemType = itemTypeOf(type);
      // A sum, for the entries of a map, is the same in any order.
      const combine = type.kind === "ARRAY" ? mix : (hash: number, fold: number) => (hash + scramble(fold)) | 0;
      return (value as readonly Value[]).reduce<number>((hash, item) => combine(hash, foldValue(item, itemType)), 1);
    }
    case "struct": {
      const { fields } = type as RowType;
      return fields.reduce((hash, field, index) => mix(hash, foldValue((value as Value[])[index], field.type)), 1);
    }
  }
}

const entryFolds = new WeakMap<BytesColumn, Int32Array>();

export function foldDictionary(dictionary: BytesColumn): Int32Array {
  const { bytes, offsets } = dictionary;
  const folds = entryFolds.get(dictionary) ?? offsets.subarray(1).map((end, at) => foldBytes(bytes, offsets[at], end));
  entryFolds.set(dictionary, folds);
  return folds;
}

/** The hash of each row's key. */
export function hashRows(keys: readonly Column[], types: readonly SqlType[], length: number): Int32Array {
  const hashes = new Int32Array(length);
  keys.forEach((column, index) => mixAll(hashes, foldColumn(column, types[index], length), column.validity));
  return hashes;
}

function mixAll(hashes: Int32Array, folds: Int32Array, validity: Validity): void {
  for (let row = 0; row < hashes.length; row++) {
    hashes[row] = mix(hashes[row], isValid(validity, row) ? folds[row] : NULL_FOLD);
  }
}

function foldColumn(column: Column, type: SqlType, length: number): Int32Array {
  const exactNumbers = column.encoding === "number" && storageOf(type) !== "floating" ? column.values : undefined;
  if (exactNumbers instanceof Int32Array) return exactNumbers;
  if (exactNumbers !== undefined && exactNumbers.BYTES_PER_ELEMENT < 4) return new Int32Array(exactNumbers);

  const folds = new Int32Array(length);
  if (exactNumbers !== undefined) {
    for (let row = 0; row < length; row++) folds[row] = foldExact(exactNumbers[row]);
  } else if (column.encoding === "bytes") {
    const [view, { offsets }] = [viewOf(column.bytes), column];
    for (let row = 0; row < length; row++) folds[row] = foldViewed(view, offsets[row], offsets[row + 1]);
  } else if (column.encoding === "dictionary") {
    const entries = foldDictionary(column.dictionary);
    for (let row = 0; row < length; row++) folds[row] = entries[column.codes[row]];
  } else {
    for (let row = 0; row < length; row++) folds[row] = foldValue(readValue(column, type, row), type);
  }
  return folds;
}
