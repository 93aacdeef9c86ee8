import type { Batch } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import type { SqlType } from "../../../data/types.js";
import { saltedPartitioner } from "../hash-partitioner.js";
import type { SpillSpace } from "./spill-space.js";
import { SpilledRows } from "./spilled-rows.js";

/** Only keys whose hashes are all equal get this far. */
export const MAX_DEPTH = 12;

/** Rows on disk, divided by the hash of the columns at `keys`. Each depth divides them in another way. */
export class HashPartitions {
  private readonly parts: readonly SpilledRows[];
  private readonly divide: (batch: Batch) => Batch[];
  private readonly buffers: Lease;

  constructor(types: readonly SqlType[], keys: readonly number[], depth: number, space: SpillSpace, memory: Lease) {
    const count = keys.length === 0 ? 1 : space.fanOut;
    this.parts = Array.from({ length: count }, () => new SpilledRows(types, space));
    this.divide = saltedPartitioner(types, keys, count, depth + 1);
    this.buffers = memory.part();
    this.buffers.hold(count * space.frameBytes);
  }

  add(batch: Batch): void {
    if (batch.length > 0) this.divide(batch).forEach((rows, index) => this.parts[index].add(rows));
  }

  /** Ends the writing. */
  close(): readonly SpilledRows[] {
    for (const part of this.parts) part.flush();
    this.buffers.release();
    return this.parts;
  }
}
