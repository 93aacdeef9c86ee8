import { type Batch, byteSizeOf } from "../../data/batch.js";
import { compactBatch } from "../../data/compact.js";
import { concatBatches } from "../../data/concat.js";
import { sliceBatch } from "../../data/slice.js";
import type { SqlType } from "../../data/types.js";

const MAX_BYTES = 64 * 2 ** 20;

/** Regroups batches of any size into groups of `groupRows` rows, or fewer where the rows are large. */
export class RowBuffer {
  private pending: Batch[] = [];
  private rows = 0;
  private bytes = 0;

  constructor(
    private readonly types: readonly SqlType[],
    private readonly groupRows: number,
  ) {}

  /** Yields the groups that `batch` completes. */
  *add(batch: Batch): Generator<Batch> {
    for (let start = 0; start < batch.length;) {
      const end = Math.min(batch.length, start + this.groupRows - this.rows);
      const part = compactBatch(sliceBatch(batch, start, end));
      this.pending.push(part);
      this.rows += part.length;
      this.bytes += byteSizeOf(part);
      if (this.rows === this.groupRows || this.bytes >= MAX_BYTES) yield* this.flush();
      start = end;
    }
  }

  /** Yields the incomplete group, if there is one. */
  *flush(): Generator<Batch> {
    if (this.rows === 0) return;
    const group = concatBatches(this.pending, this.types);
    this.pending = [];
    this.rows = this.bytes = 0;
    yield group;
  }
}
