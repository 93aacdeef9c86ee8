import type { Batch } from "../../data/batch.js";
import { sliceBatch } from "../../data/slice.js";

/** Rows of a list of batches, numbered through all of them. */
export type RowRange = [start: number, end: number];

/** Whole batches would be uneven shares of a table that has few, and the stage waits for its largest. */
export function evenRanges(batches: readonly Batch[], wanted: number): RowRange[] {
  const rows = batches.reduce((total, batch) => total + batch.length, 0);
  const count = Math.min(wanted, batches.length);
  const boundary = (index: number): number => Math.floor((index * rows) / count);
  return Array.from({ length: count }, (_, index) => [boundary(index), boundary(index + 1)]);
}

export function* readRange(batches: readonly Batch[], [start, end]: RowRange): Iterable<Batch> {
  let first = 0;
  for (const batch of batches) {
    const [from, to] = [Math.max(start - first, 0), Math.min(end - first, batch.length)];
    if (from < to) yield sliceBatch(batch, from, to);
    first += batch.length;
  }
}
