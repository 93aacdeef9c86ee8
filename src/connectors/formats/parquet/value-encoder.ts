import type { Statistics } from "hyparquet";
import type { BytesColumn, Column, NumberArray, NumberColumn, WideColumn } from "../../../data/batch.js";
import { viewOf } from "../../../data/byte-views.js";
import { compareBytes } from "../../../data/compare.js";
import type { Exact } from "../../../data/exact.js";
import { readValue } from "../../../data/read.js";
import { BIGINT, storageOf } from "../../../data/types.js";
import { packBits } from "../../columns/bits.js";
import { rowsOf, withBestEncoding } from "../../columns/dictionary.js";
import { toIntegers } from "../../columns/integers.js";
import type { LeafNode } from "./schema-tree.js";

export interface EncodedValues {
  /** PLAIN: the values themselves or, if there are codes, the dictionary's entries. */
  readonly plain: Uint8Array;
  readonly count: number;
  readonly codes?: Uint8Array | Int16Array | Int32Array;
  readonly bounds?: Pick<Statistics, "min_value" | "max_value">;
}

/** Exact values that span less than this get a dictionary, built by direct addressing. */
const MAX_DICTIONARY_SPAN = 2 ** 15;

/** `column` has `count` values, at least one, and no NULLs. */
export function encodeValues(column: Column, count: number, leaf: LeafNode): EncodedValues {
  if (column.encoding === "bytes" || column.encoding === "dictionary") {
    const best = withBestEncoding(column);
    const values = best.encoding === "bytes" ? best : best.dictionary;
    const codes = best.encoding === "bytes" ? undefined : best.codes;
    return { plain: plainBytes(values), count: rowsOf(values), codes, bounds: boundsOfBytes(values) };
  }
  if (storageOf(leaf.type) === "exact") return encodeExact(column as NumberColumn | WideColumn, count, leaf);
  const { values } = column as NumberColumn;
  if (leaf.type.kind === "BOOLEAN") return { plain: packBits(values), count };
  return {
    plain: new Uint8Array(new (leaf.type.kind === "FLOAT" ? Float32Array : Float64Array)(values).buffer),
    count,
  };
}

function encodeExact(column: NumberColumn | WideColumn, count: number, leaf: LeafNode): EncodedValues {
  let min: Exact = Infinity;
  let max: Exact = -Infinity;
  for (let row = 0; row < count; row++) {
    const value = column.encoding === "number" ? column.values[row] : (readValue(column, BIGINT, row) as Exact);
    if (value < min) min = value;
    if (value > max) max = value;
  }
  // hyparquet-writer takes a bigint as the unscaled value of a decimal.
  const stored = leaf.element.type === "INT32" && leaf.type.kind !== "DECIMAL" ? Number : BigInt;
  const bounds = { min_value: stored(min), max_value: stored(max) };
  const span = Number(max) - Number(min) + 1;
  if (column.encoding === "wide" || span > Math.min(MAX_DICTIONARY_SPAN, count >> 1)) {
    return { plain: plainIntegers(column, leaf), count, bounds };
  }
  const { entries, codes } = numberDictionary(column.values, min as number, span);
  return { plain: plainIntegers({ ...column, values: entries }, leaf), count: entries.length, codes, bounds };
}

function numberDictionary(
  values: NumberArray,
  min: number,
  span: number,
): { entries: Float64Array; codes: Int16Array } {
  const codeOf = new Int16Array(span).fill(-1);
  const entries = new Float64Array(span);
  const codes = new Int16Array(values.length);
  let size = 0;
  for (let row = 0; row < values.length; row++) {
    const slot = values[row] - min;
    if (codeOf[slot] < 0) entries[(codeOf[slot] = size++)] = values[row];
    codes[row] = codeOf[slot];
  }
  return { entries: entries.subarray(0, size), codes };
}

function plainIntegers(column: NumberColumn | WideColumn, { element }: LeafNode): Uint8Array {
  const words = element.type === "INT32" ? 1 : element.type === "INT64" ? 2 : 4;
  const bytes = new Uint8Array(toIntegers(column, words).buffer);
  // Sixteen-byte decimals are big-endian.
  for (let at = 0; words === 4 && at < bytes.length; at += 16) bytes.subarray(at, at + 16).reverse();
  return bytes;
}

function plainBytes({ offsets, bytes }: BytesColumn): Uint8Array {
  const rows = offsets.length - 1;
  const page = new Uint8Array(4 * rows + offsets[rows] - offsets[0]);
  const view = viewOf(page);
  for (let row = 0, at = 0; row < rows; row++) {
    view.setUint32(at, offsets[row + 1] - offsets[row], true);
    at += 4;
    for (let from = offsets[row], end = offsets[row + 1]; from < end; from++) page[at++] = bytes[from];
  }
  return page;
}

function boundsOfBytes({ offsets, bytes }: BytesColumn): EncodedValues["bounds"] {
  const compare = (a: number, b: number): number =>
    compareBytes(bytes, offsets[a], offsets[a + 1], bytes, offsets[b], offsets[b + 1]);
  let [min, max] = [0, 0];
  for (let row = 1; row + 1 < offsets.length; row++) {
    if (compare(row, min) < 0) min = row;
    else if (compare(row, max) > 0) max = row;
  }
  const copyOf = (row: number): Uint8Array => new Uint8Array(bytes.subarray(offsets[row], offsets[row + 1]));
  return { min_value: copyOf(min), max_value: copyOf(max) };
}
