import { type Batch, type Column, isValid, type Validity } from "./batch.js";

/** Rows `start` up to `end`, sharing the buffers. */
export function sliceBatch(batch: Batch, start: number, end: number): Batch {
  if (start === 0 && end === batch.length) return batch;
  return { length: end - start, columns: batch.columns.map((column) => sliceColumn(column, start, end)) };
}

export function sliceColumn(column: Column, start: number, end: number): Column {
  const validity = sliceValidity(column.validity, start, end);
  switch (column.encoding) {
    case "number":
      return { ...column, validity, values: column.values.subarray(start, end) };
    case "wide":
      return { ...column, validity, words: column.words.subarray(2 * start, 2 * end) };
    case "bytes":
    case "list":
      return { ...column, validity, offsets: column.offsets.subarray(start, end + 1) };
    case "dictionary":
      return { ...column, validity, codes: column.codes.subarray(start, end) };
    case "struct":
      return { ...column, validity, fields: column.fields.map((field) => sliceColumn(field, start, end)) };
  }
}

function sliceValidity(source: Validity, start: number, end: number): Validity {
  if (source === null) return null;
  if (start % 8 === 0) return source.subarray(start >> 3, (end + 7) >> 3);
  const validity = new Uint8Array((end - start + 7) >> 3);
  for (let row = 0; row < end - start; row++) {
    if (isValid(source, start + row)) validity[row >> 3] |= 1 << (row & 7);
  }
  return validity;
}

export function* slicesOf(batch: Batch, rows: number): Iterable<Batch> {
  for (let start = 0; start < batch.length; start += rows) {
    yield sliceBatch(batch, start, Math.min(start + rows, batch.length));
  }
}
