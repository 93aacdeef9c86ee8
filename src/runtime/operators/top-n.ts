import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { gatherBatch } from "../../data/gather.js";
import { sliceBatch, slicesOf } from "../../data/slice.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { TopNOperator } from "../../planner/operators.js";
import { ascending, comparator, rowsAhead } from "../codegen/comparator.js";
import type { Operator, OperatorContext } from "./operator.js";
import { RowBuffer, runsOf } from "./row-buffer.js";

const MIN_ROWS_BETWEEN_CUTS = 256;

/**
 * Buffers rows, and cuts the buffer back to the best whenever it has doubled. Without partitions, the last row kept is
 * then a bar that most later rows fail with one comparison.
 */
export class TopN implements Operator {
  private readonly buffer: RowBuffer;
  private cutAt: number;
  private bar: Batch | null = null;

  constructor(
    private readonly spec: TopNOperator,
    private readonly columns: readonly ColumnRef[],
    { memory }: OperatorContext,
  ) {
    this.buffer = new RowBuffer(columns, memory);
    this.cutAt = 2 * spec.count + MIN_ROWS_BETWEEN_CUTS;
  }

  get satisfied(): boolean {
    return this.spec.count === 0;
  }

  process(batch: Batch): Batch[] {
    for (let start = 0; start < batch.length;) {
      const end = Math.min(start + (this.bar === null ? this.cutAt - this.buffer.length : BATCH_ROWS), batch.length);
      this.buffer.add(this.aboveBar(sliceBatch(batch, start, end)));
      if (this.buffer.length >= this.cutAt) this.cut();
      start = end;
    }
    return [];
  }

  finish(): Iterable<Batch> {
    return slicesOf(this.takeBest(), BATCH_ROWS);
  }

  private aboveBar(batch: Batch): Batch {
    const { bar, columns, spec } = this;
    return bar === null
      ? batch
      : gatherBatch(batch, rowsAhead({ keys: spec.keys, columns }, batch, bar, spec.withTies));
  }

  private cut(): void {
    const best = this.takeBest();
    this.buffer.add(best);
    this.cutAt = 2 * best.length + MIN_ROWS_BETWEEN_CUTS;
    if (this.spec.partitionBy.length === 0) this.bar = gatherBatch(best, Int32Array.of(best.length - 1));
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
