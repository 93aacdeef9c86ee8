import { type Batch, byteSizeOf } from "../../data/batch.js";
import { compactBatch } from "../../data/compact.js";
import { concatBatches } from "../../data/concat.js";
import { gatherBatch } from "../../data/gather.js";
import type { Lease } from "../../data/memory.js";
import type { ColumnRef, SortKey } from "../../expr/expr.js";
import type { Comparator } from "../codegen/comparator.js";
import { sortedPositions } from "../codegen/merge-sort.js";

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
    if (batch.length === 0) return;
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
    return { rows, order: sortedPositions({ keys, columns: this.columns }, rows) };
  }

  takeInOrder(keys: readonly SortKey[]): Batch {
    const { rows, order } = this.takeSorted(keys);
    return gatherBatch(rows, order);
  }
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
