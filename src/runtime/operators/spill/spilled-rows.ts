import { type Batch, byteSizeOf } from "../../../data/batch.js";
import { compactBatch } from "../../../data/compact.js";
import { concatBatches } from "../../../data/concat.js";
import { slicesOf } from "../../../data/slice.js";
import type { SqlType } from "../../../data/types.js";
import type { Extent } from "../../exchange/result-file.js";
import type { SpillSpace } from "./spill-space.js";

/** Each batch costs objects beside its buffers. */
const MAX_WAITING_BATCHES = 256;

/** Rows on disk, which can be read any number of times in the order in which they were added. */
export class SpilledRows {
  length = 0;
  /** About what they take in memory. */
  byteLength = 0;
  private readonly extents: Extent[] = [];
  /** The number of rows up to the end of each frame. */
  private readonly ends: number[] = [];
  private waiting: Batch[] = [];
  private waitingBytes = 0;

  constructor(
    private readonly types: readonly SqlType[],
    private readonly space: SpillSpace,
  ) {}

  add(batch: Batch): void {
    if (batch.length === 0) return;
    const kept = compactBatch(batch);
    const bytes = byteSizeOf(kept);
    this.length += kept.length;
    this.byteLength += bytes;
    this.waiting.push(kept);
    this.waitingBytes += bytes;
    if (this.waitingBytes >= this.space.frameBytes || this.waiting.length === MAX_WAITING_BATCHES) this.flush();
  }

  /** Writes the rows that wait for a full frame. */
  flush(): void {
    if (this.waiting.length === 0) return;
    const rows = concatBatches(this.waiting, this.types);
    [this.waiting, this.waitingBytes] = [[], 0];
    const frames = Math.max(1, Math.floor(rows.length / this.space.frameRows(rows)));
    for (const frame of slicesOf(rows, Math.ceil(rows.length / frames))) {
      this.extents.push(this.space.file.write(frame));
      this.ends.push((this.ends.at(-1) ?? 0) + frame.length);
    }
  }

  *batches(): Generator<Batch, void> {
    this.flush();
    for (const extent of this.extents) yield this.space.file.read(extent);
  }

  /** The frame that has this row, and the position of the frame's first. */
  frameAt(row: number): { readonly rows: Batch; readonly start: number } {
    this.flush();
    let [low, high] = [0, this.ends.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.ends[middle] <= row) low = middle + 1;
      else high = middle;
    }
    return { rows: this.space.file.read(this.extents[low]), start: low === 0 ? 0 : this.ends[low - 1] };
  }
}
