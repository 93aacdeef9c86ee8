import { type Batch, BATCH_ROWS } from "../../../data/batch.js";
import { gatherBatch } from "../../../data/gather.js";
import { slicesOf } from "../../../data/slice.js";
import { type SqlType, typesOf } from "../../../data/types.js";
import type { Ordering } from "../../codegen/comparator.js";
import { NO_ROWS, type OperatorContext } from "../operator.js";
import { RowBuffer } from "../row-buffer.js";
import { mergeRuns } from "./merge-runs.js";
import { SpilledRows } from "./spilled-rows.js";

/** A stable sort of any number of rows. Whenever its buffer is full, it writes them to disk as one sorted run. */
export class Sorter {
  private readonly buffer: RowBuffer;
  private readonly types: readonly SqlType[];
  private runs: SpilledRows[] = [];

  constructor(
    readonly ordering: Ordering,
    private readonly context: OperatorContext,
  ) {
    this.buffer = new RowBuffer(ordering.columns, context);
    this.types = typesOf(ordering.columns);
  }

  get hasSpilled(): boolean {
    return this.runs.length > 0;
  }

  /** Gives no rows, only chances to stop. */
  *add(batch: Batch): Iterable<Batch> {
    for (const rows of slicesOf(batch, Math.min(batch.length, this.context.spill?.stepRows ?? Infinity))) {
      this.buffer.add(rows);
      if (this.buffer.isFull) this.runs.push(yield* this.write(this.bufferInOrder()));
    }
  }

  /** Some of the batches may be empty. */
  *sorted(): Iterable<Batch, void> {
    if (!this.hasSpilled) return yield* this.bufferInOrder();
    this.runs.push(yield* this.write(this.bufferInOrder()));
    const { fanOut, frameBytes } = this.context.spill!;
    const frames = this.context.memory.part();
    frames.hold(4 * Math.min(fanOut, this.runs.length) * frameBytes);
    while (this.runs.length > fanOut) {
      const longer: SpilledRows[] = [];
      // A pass ends as soon as the last merge can take all that is left.
      while (this.runs.length > 1 && longer.length + this.runs.length > fanOut) {
        longer.push(yield* this.write(mergeRuns(this.runs.splice(0, fanOut), this.ordering)));
      }
      this.runs = [...longer, ...this.runs];
    }
    yield* mergeRuns(this.runs, this.ordering);
    frames.release();
  }

  /** All the rows as one batch. Only if none was spilled. */
  takeInOrder(): Batch {
    const { rows, order } = this.buffer.takeSorted(this.ordering.keys);
    return gatherBatch(rows, order);
  }

  private *bufferInOrder(): Iterable<Batch, void> {
    const { rows, order } = this.buffer.takeSorted(this.ordering.keys);
    for (let start = 0; start < order.length; start += BATCH_ROWS) {
      yield gatherBatch(rows, order.subarray(start, start + BATCH_ROWS));
    }
    this.buffer.release();
  }

  private *write(batches: Iterable<Batch>): Generator<Batch, SpilledRows> {
    const run = new SpilledRows(this.types, this.context.spill!);
    for (const batch of batches) {
      run.add(batch);
      yield NO_ROWS;
    }
    run.flush();
    return run;
  }
}
