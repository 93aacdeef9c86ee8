import type { Batch, Column } from "./batch.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "./heap.js";
import { sliceBatch } from "./slice.js";

const MAX_SLICE_BYTES = 2 ** 20;
const VALUE_BYTES = 8;

/** Cuts a batch of wide rows into parts whose values, and their text, can be on the JavaScript heap all at once. */
export function* readableSlices(batch: Batch, start = 0, end = batch.length): Iterable<Batch> {
  const bytes = bytesOfBatch(batch, start, end);
  if (bytes > MAX_SLICE_BYTES && end - start > 1) {
    const middle = (start + end) >>> 1;
    yield* readableSlices(batch, start, middle);
    yield* readableSlices(batch, middle, end);
  } else {
    claimToPrint(bytes);
    yield sliceBatch(batch, start, end);
  }
}

/** For a row that is printed by itself. */
export function claimHeapForRow(batch: Batch, row: number): void {
  claimToPrint(bytesOfBatch(batch, row, row + 1));
}

/** A row's values are claimed one by one as they are read, but its text has them all at once, and escaped. */
function claimToPrint(bytes: number): void {
  if (bytes > MAX_SLICE_BYTES) claimHeap(HEAP_BYTES_PER_CHARACTER.escaped * bytes);
}

function bytesOfBatch({ columns }: Batch, start: number, end: number): number {
  return columns.reduce((total, column) => total + bytesOfRows(column, start, end), 0);
}

/** A dictionary's entry counts each time that it is used. */
function bytesOfRows(column: Column, start: number, end: number): number {
  let bytes = VALUE_BYTES * (end - start);
  switch (column.encoding) {
    case "bytes":
      return bytes + column.offsets[end] - column.offsets[start];
    case "dictionary": {
      const { codes, dictionary } = column;
      // The code of a NULL may name no entry.
      for (let row = start; row < end; row++) {
        bytes += dictionary.offsets[codes[row] + 1] - dictionary.offsets[codes[row]] || 0;
      }
      return bytes;
    }
    case "list":
      return bytes + bytesOfRows(column.items, column.offsets[start], column.offsets[end]);
    case "struct":
      return column.fields.reduce((total, field) => total + bytesOfRows(field, start, end), bytes);
    default:
      return bytes;
  }
}
