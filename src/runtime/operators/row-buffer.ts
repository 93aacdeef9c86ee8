import { type Batch, byteSizeOf } from "../../data/batch.js";
import { compactBatch } from "../../data/compact.js";
import { concatBatches } from "../../data/concat.js";
import { allRows, gatherBatch } from "../../data/gather.js";
import type { Lease } from "../../data/memory.js";
import type { ColumnRef, SortKey } from "../../expr/expr.js";
import { type Comparator, comparator } from "../codegen/comparator.js";

/** Holds the rows of an operator that must see them all before it can answer. */
export class RowBuffer {
  length = 0;
  private batches: Batch[] = [];
  private heldBytes = 0;

  constructor(
    private readonly columns: readonly ColumnRef[],
    private readonly memory: Lease,
  ) {}

  add(batch: Batch): void {
    const kept = compactBatch(batch);
    const bytes = byteSizeOf(kept);
    this.memory.hold(bytes);
    this.heldBytes += bytes;
    this.length += kept.length;
    this.batches.push(kept);
  }

  /** Empties the buffer, and gives its rows with their positions in sorted order. Rows that tie keep their order. */
  takeSorted(keys: readonly SortKey[]): { rows: Batch; order: Int32Array } {
    const types = this.columns.map((column) => column.type);
    const rows = concatBatches(this.batches, types);
    this.memory.hold(-this.heldBytes);
    [this.batches, this.heldBytes, this.length] = [[], 0, 0];
    const positions = allRows(rows.length);
    return { rows, order: keys.length === 0 ? positions : mergeSort(positions, comparator(keys, this.columns, rows)) };
  }

  takeInOrder(keys: readonly SortKey[]): Batch {
    const { rows, order } = this.takeSorted(keys);
    return gatherBatch(rows, order);
  }
}

/** The built-in sort of a typed array copies it to the heap, and refuses more than about 130 million entries. */
function mergeSort(rows: Int32Array, compare: Comparator): Int32Array {
  let source = rows;
  let target: Int32Array = new Int32Array(rows.length);
  for (let width = 1; width < rows.length; width *= 2) {
    for (let start = 0; start < rows.length; start += 2 * width) {
      const middle = Math.min(start + width, rows.length);
      const end = Math.min(start + 2 * width, rows.length);
      let left = start;
      let right = middle;
      let at = start;
      if (middle < end && compare(source[middle - 1], source[middle]) > 0) {
        while (left < middle && right < end) {
          target[at++] = compare(source[left], source[right]) <= 0 ? source[left++] : source[right++];
        }
      }
      while (left < middle) target[at++] = source[left++];
      while (right < end) target[at++] = source[right++];
    }
    [source, target] = [target, source];
  }
  return source;
}

/** The runs of neighbouring rows, from `start` up to `end`, that `compare` finds equal. */
export function* runsOf(compare: Comparator, start: number, end: number): Iterable<[start: number, end: number]> {
  for (let first = start; first < end;) {
    let after = first + 1;
    while (after < end && compare(first, after) === 0) after++;
    yield [first, after];
    first = after;
  }
}
