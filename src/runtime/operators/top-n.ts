import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { allRows, gatherBatch } from "../../data/gather.js";
import { sliceBatch, slicesOf } from "../../data/slice.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { TopNOperator } from "../../planner/operators.js";
import { ascending, comparator, rowsAhead } from "../codegen/comparator.js";
import { NO_ROWS, type Operator, type OperatorContext } from "./operator.js";
import { RowBuffer, runsOf } from "./row-buffer.js";
import { keyChanges } from "./spill/key-changes.js";
import { Sorter } from "./spill/sorter.js";

const MIN_ROWS_BETWEEN_CUTS = 256;

/**
 * Buffers rows, and cuts the buffer back to the best whenever it has doubled. Without partitions, the last row kept is
 * then a bar that most later rows fail with one comparison. If even the best do not fit in memory, all later rows
 * are sorted on disk, and cut in the end.
 */
export class TopN implements Operator {
  private readonly buffer: RowBuffer;
  private cutAt: number;
  private bar: Batch | null = null;
  private sorter: Sorter | null = null;

  constructor(
    private readonly spec: TopNOperator,
    private readonly columns: readonly ColumnRef[],
    private readonly context: OperatorContext,
  ) {
    this.buffer = new RowBuffer(columns, context);
    this.cutAt = 2 * spec.count + MIN_ROWS_BETWEEN_CUTS;
  }

  get satisfied(): boolean {
    return this.spec.count === 0;
  }

  *process(batch: Batch): Iterable<Batch> {
    const { buffer } = this;
    const step = this.context.spill?.stepRows ?? Infinity;
    let start = 0;
    while (start < batch.length && this.sorter === null) {
      const wanted = Math.min(this.bar === null ? this.cutAt - buffer.length : BATCH_ROWS, step);
      const end = Math.min(start + wanted, batch.length);
      buffer.add(this.aboveBar(sliceBatch(batch, start, end)));
      start = end;
      if (!buffer.isFull) {
        if (buffer.length >= this.cutAt) this.cut();
      } else if (buffer.length / 2 < this.cut() || buffer.isFull) {
        yield* this.goToDisk();
      }
    }
    if (this.sorter !== null) yield* this.sorter.add(this.aboveBar(sliceBatch(batch, start, batch.length)));
  }

  finish(): Iterable<Batch> {
    return this.sorter === null ? slicesOf(this.takeBest(), BATCH_ROWS) : this.bestOf(this.sorter.sorted());
  }

  private goToDisk(): Iterable<Batch> {
    const { spec, columns, buffer } = this;
    this.sorter = new Sorter({ keys: [...spec.partitionBy.map(ascending), ...spec.keys], columns }, this.context);
    const best = buffer.take();
    buffer.release();
    return this.sorter.add(best);
  }

  private *bestOf(sorted: Iterable<Batch>): Iterable<Batch> {
    const { spec, columns } = this;
    const partitionsIn = keyChanges({ keys: spec.partitionBy.map(ascending), columns });
    const peersIn = keyChanges({ keys: spec.keys, columns });
    let [seen, isKept] = [0, true];
    for (const batch of sorted) {
      yield NO_ROWS;
      if (batch.length === 0) continue;
      const [startsPartition, startsPeers] = [partitionsIn(batch), peersIn(batch)];
      const keeps = (row: number): boolean => {
        if (startsPartition[row] === 1) seen = 0;
        return (isKept = seen++ < spec.count || (isKept && spec.withTies && startsPeers[row] === 0));
      };
      yield gatherBatch(batch, allRows(batch.length).filter(keeps));
      if (!isKept && spec.partitionBy.length === 0) return;
    }
  }

  private aboveBar(batch: Batch): Batch {
    const { bar, columns, spec } = this;
    return bar === null
      ? batch
      : gatherBatch(batch, rowsAhead({ keys: spec.keys, columns }, batch, bar, spec.withTies));
  }

  /** Returns how many rows are left. */
  private cut(): number {
    const { partitionBy, count } = this.spec;
    const best = this.takeBest();
    this.buffer.add(best);
    this.cutAt = 2 * Math.max(best.length, count) + MIN_ROWS_BETWEEN_CUTS;
    if (partitionBy.length === 0 && best.length >= count) this.bar = gatherBatch(best, Int32Array.of(best.length - 1));
    return best.length;
  }

  private takeBest(): Batch {
    const { keys, count, withTies } = this.spec;
    const partitionKeys = this.spec.partitionBy.map(ascending);
    const { rows, order } = this.buffer.takeSorted([...partitionKeys, ...keys]);
    const byPartition = comparator(partitionKeys, this.columns, rows);
    const byKeys = comparator(keys, this.columns, rows);
    const kept = new Int32Array(rows.length);
    let keptCount = 0;
    for (const [start, end] of runsOf((a, b) => byPartition(order[a], order[b]), 0, rows.length)) {
      let cutOff = Math.min(start + count, end);
      while (withTies && cutOff < end && byKeys(order[cutOff - 1], order[cutOff]) === 0) cutOff++;
      for (let at = start; at < cutOff; at++) kept[keptCount++] = order[at];
    }
    return gatherBatch(rows, kept.subarray(0, keptCount));
  }
}
