import { type Batch, byteSizeOf } from "../../data/batch.js";
import { compactBatch } from "../../data/compact.js";
import { concatBatches } from "../../data/concat.js";
import type { Lease } from "../../data/memory.js";
import { typesOf } from "../../data/types.js";
import type { ColumnRef, SortKey } from "../../expr/expr.js";
import type { Comparator } from "../codegen/comparator.js";
import { sortedPositions } from "../codegen/merge-sort.js";
import type { OperatorContext } from "./operator.js";

/** For the two arrays of positions that a sort merges between. */
const SORT_BYTES_PER_ROW = 8;

/**
 * Holds the rows of an operator that must see them all before it can answer. They count twice, as they are copied into
 * one batch. Rows that were taken still count, until others are added or the buffer is released.
 */
export class RowBuffer {
  length = 0;
  /** The budget has no room for the rows that were added last. */
  isFull = false;
  private batches: Batch[] = [];
  private rowBytes = 0;
  private readonly memory: Lease;

  constructor(
    private readonly columns: readonly ColumnRef[],
    private readonly context: OperatorContext,
  ) {
    this.memory = context.memory.part();
  }

  add(batch: Batch): void {
    if (batch.length === 0) return;
    const kept = compactBatch(batch);
    this.rowBytes += byteSizeOf(kept);
    this.length += kept.length;
    this.batches.push(kept);
    const bytes = 2 * this.rowBytes + SORT_BYTES_PER_ROW * this.length;
    this.isFull = this.context.spill?.fits(this.memory, bytes, this.length) === false;
    this.memory.holdInAll(bytes);
  }

  takeBatches(): Batch[] {
    const { batches } = this;
    [this.batches, this.rowBytes, this.length, this.isFull] = [[], 0, 0, false];
    return batches;
  }

  take(): Batch {
    const types = typesOf(this.columns);
    return concatBatches(this.takeBatches(), types);
  }

  /** Gives the rows with their positions in sorted order. Rows that tie keep their order. */
  takeSorted(keys: readonly SortKey[]): { rows: Batch; order: Int32Array } {
    const rows = this.take();
    return { rows, order: sortedPositions({ keys, columns: this.columns }, rows) };
  }

  release(): void {
    this.memory.release();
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
