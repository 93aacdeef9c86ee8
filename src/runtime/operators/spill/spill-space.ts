import { type Batch, BATCH_ROWS, byteSizeOf } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import type { MemoryBudget } from "../../../data/memory-budget.js";
import type { SpillFile } from "./spill-file.js";

/** So many rows or groups are held under any budget, or no operator could make progress. */
export const MIN_ROWS = 2;

const MAX_FRAME_BYTES = 2 ** 18;

/**
 * Tells a task's operators when to spill, and where to. Every size follows from the budget, so a tiny one takes a few
 * rows through all the paths that a real one takes billions through.
 */
export class SpillSpace {
  /** How much is written or read at once. */
  readonly frameBytes: number;
  /** How many partitions are written at once, and how many sorted runs are merged. */
  readonly fanOut: number;

  constructor(
    private readonly budget: MemoryBudget,
    readonly file: SpillFile,
  ) {
    this.frameBytes = Math.min(Math.floor(budget.bytes / 256), MAX_FRAME_BYTES);
    this.fanOut = budget.bytes < 2 ** 16 ? 4 : budget.bytes < 2 ** 28 ? 8 : 32;
  }

  /** Whether the owner of `lease` may keep so many rows in memory, if they take `bytes` in all. */
  fits(lease: Lease, bytes: number, rows: number): boolean {
    return rows <= MIN_ROWS || this.budget.allows(lease, bytes);
  }

  /** The same, and if they fit they are counted. */
  admit(lease: Lease, bytes: number, rows: number): boolean {
    const fits = this.fits(lease, bytes, rows);
    if (fits) lease.holdInAll(bytes);
    return fits;
  }

  /** How many rows like these make a frame. */
  frameRows(sample: Batch): number {
    const rows = Math.floor((this.frameBytes * sample.length) / Math.max(byteSizeOf(sample), sample.length));
    return Math.max(MIN_ROWS, Math.min(rows, 4 * BATCH_ROWS));
  }

  /** The most rows that an operator should take in between two looks at its size. Only a small budget limits them. */
  get stepRows(): number {
    return this.frameBytes < 2 ** 16 ? Math.max(MIN_ROWS, this.frameBytes >> 3) : Infinity;
  }
}
