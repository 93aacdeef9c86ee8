import { classOf } from "./arrays.js";
import {
  type Batch,
  type BytesColumn,
  type Column,
  type DictionaryColumn,
  isValid,
  type NumberArray,
  type Validity,
} from "./batch.js";
import { checkedByteLength } from "./builders.js";
import { copyBytes, viewOf } from "./byte-views.js";
import { bytesToPut, copyBench, MAX_PUT_BYTES } from "./copy-bench.js";

/** The rows of `column` at the given positions, in the same encoding. */
export function gatherColumn(column: Column, rows: Int32Array): Column {
  const validity = gatherValidity(column.validity, rows);
  switch (column.encoding) {
    case "number":
      return { encoding: "number", validity, values: gatherNumbers(column.values, rows) };
    case "wide": {
      const words = new BigInt64Array(2 * rows.length);
      for (let index = 0; index < rows.length; index++) {
        words[2 * index] = column.words[2 * rows[index]];
        words[2 * index + 1] = column.words[2 * rows[index] + 1];
      }
      return { encoding: "wide", validity, words };
    }
    case "bytes":
      return gatherBytes(column, rows, validity);
    case "dictionary":
      return {
        encoding: "dictionary",
        validity,
        codes: gatherNumbers(column.codes, rows),
        dictionary: column.dictionary,
      };
    case "list": {
      const offsets = gatherOffsets(column.offsets, rows);
      const itemRows = new Int32Array(offsets[rows.length]);
      for (let index = 0; index < rows.length; index++) {
        let item = column.offsets[rows[index]];
        for (let at = offsets[index]; at < offsets[index + 1]; at++) itemRows[at] = item++;
      }
      return { encoding: "list", validity, offsets, items: gatherColumn(column.items, itemRows) };
    }
    case "struct":
      return { encoding: "struct", validity, fields: column.fields.map((field) => gatherColumn(field, rows)) };
  }
}

/** Like `gatherColumn`, but text is not copied unless few of its rows are wanted. The result may keep `rows`. */
export function referToRows(column: Column, rows: Int32Array): Column {
  if (column.encoding !== "bytes" || 4 * rows.length < column.offsets.length) return gatherColumn(column, rows);
  const validity = gatherValidity(column.validity, rows);
  return { encoding: "dictionary", validity, codes: rows, dictionary: { ...column, validity: null } };
}

export function gatherBatch(batch: Batch, rows: Int32Array): Batch {
  return { length: rows.length, columns: batch.columns.map((column) => gatherColumn(column, rows)) };
}

export function decodeDictionary({ dictionary, codes, validity }: DictionaryColumn): BytesColumn {
  return gatherBytes(dictionary, codes instanceof Int32Array ? codes : new Int32Array(codes), validity);
}

/** The positions 0 up to `length`. */
export function allRows(length: number): Int32Array {
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
}

function gatherValidity(source: Validity, rows: Int32Array): Validity {
  if (source === null) return null;
  const validity = new Uint8Array((rows.length + 7) >> 3);
  let valid = 0;
  for (let index = 0; index < rows.length; index++) {
    if (isValid(source, rows[index])) {
      validity[index >> 3] |= 1 << (index & 7);
      valid++;
    }
  }
  return valid === rows.length ? null : validity;
}

function gatherNumbers<T extends NumberArray>(source: T, rows: Int32Array): T {
  const target = new (classOf(source))(rows.length);
  const copy = source instanceof Int32Array ? copyWords : source.BYTES_PER_ELEMENT < 4 ? copyNarrow : copyFloats;
  copy(source, rows, target);
  return target;
}

// The same loop three times, so that each copy sees few kinds of array and compiles to plain loads and stores.

function copyWords(source: NumberArray, rows: Int32Array, target: NumberArray): void {
  for (let index = 0; index < rows.length; index++) target[index] = source[rows[index]];
}

function copyNarrow(source: NumberArray, rows: Int32Array, target: NumberArray): void {
  for (let index = 0; index < rows.length; index++) target[index] = source[rows[index]];
}

function copyFloats(source: NumberArray, rows: Int32Array, target: NumberArray): void {
  for (let index = 0; index < rows.length; index++) target[index] = source[rows[index]];
}

function gatherOffsets(source: Int32Array, rows: Int32Array): Int32Array {
  const offsets = new Int32Array(rows.length + 1);
  let end = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    end += source[row + 1] - source[row];
    offsets[index + 1] = end;
  }
  checkedByteLength(end);
  return offsets;
}

function gatherBytes(column: BytesColumn, rows: Int32Array, validity: Validity): BytesColumn {
  return gatherByKernel(column, rows, validity) ?? gatherOneByOne(column, rows, validity);
}

const MIN_KERNEL_ROWS = 256;

/** The whole column must be copied to the kernel, so it is of use only if a good share of the rows is wanted. */
function gatherByKernel(column: BytesColumn, rows: Int32Array, validity: Validity): BytesColumn | undefined {
  const count = rows.length;
  if (count < MIN_KERNEL_ROWS || 6 * count < column.offsets.length) return undefined;
  if (bytesToPut(column) + 2 * rows.byteLength > MAX_PUT_BYTES) return undefined;
  const bench = copyBench();
  const [bytes, starts, wanted] = [bench.putBytes(column), bench.put(column.offsets), bench.put(rows)];
  const ends = bench.allocate(4 * (count + 1));
  const length = bench.kernels.gatherTexts(bytes, starts, wanted, count, ends, bench.top, bench.room);
  if (length < 0) return undefined;
  const offsets = new Int32Array(bench.take(ends, 4 * (count + 1)).buffer);
  return { encoding: "bytes", validity, offsets, bytes: bench.take(bench.top, length) };
}

function gatherOneByOne(column: BytesColumn, rows: Int32Array, validity: Validity): BytesColumn {
  const offsets = gatherOffsets(column.offsets, rows);
  const bytes = new Uint8Array(offsets[rows.length]);
  const [source, target, starts] = [viewOf(column.bytes), viewOf(bytes), column.offsets];
  for (let index = 0; index < rows.length; index++) {
    copyBytes(source, starts[rows[index]], offsets[index + 1] - offsets[index], target, offsets[index]);
  }
  return { encoding: "bytes", validity, offsets, bytes };
}
