import type { Batch } from "../../data/batch.js";
import { sliceBatch } from "../../data/slice.js";
import type { LimitOperator } from "../../planner/operators.js";
import type { Operator } from "./operator.js";

export class Limit implements Operator {
  private toSkip: number;
  private toGive: number;

  constructor({ offset, count }: LimitOperator) {
    this.toSkip = offset;
    this.toGive = count ?? Infinity;
  }

  get satisfied(): boolean {
    return this.toGive === 0;
  }

  process(batch: Batch): Batch[] {
    const start = Math.min(this.toSkip, batch.length);
    const end = Math.min(start + this.toGive, batch.length);
    this.toSkip -= start;
    this.toGive -= end - start;
    return start < end ? [sliceBatch(batch, start, end)] : [];
  }

  finish(): Batch[] {
    return [];
  }
}
