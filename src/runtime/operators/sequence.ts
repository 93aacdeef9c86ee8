import type { Batch } from "../../data/batch.js";
import type { Operator } from "./operator.js";

/** Operators that feed one another, as one. */
export class Sequence implements Operator {
  constructor(private readonly operators: readonly Operator[]) {}

  get satisfied(): boolean {
    return this.satisfiedFrom(0);
  }

  process(batch: Batch): Iterable<Batch> {
    return this.feed([batch], 0);
  }

  endOfKeys(): Iterable<Batch> {
    return this.feed(this.operators[0].endOfKeys?.() ?? [], 1);
  }

  *finish(): Iterable<Batch> {
    for (const [index, operator] of this.operators.entries()) {
      if (!this.satisfiedFrom(index + 1)) yield* this.feed(operator.finish(), index + 1);
    }
  }

  /** Runs the batches through the operators from `index` on, and stops pulling once one of those wants no more. */
  private *feed(batches: Iterable<Batch>, index: number): Iterable<Batch> {
    for (const batch of batches) {
      if (this.satisfiedFrom(index)) return;
      if (batch.length === 0 || index === this.operators.length) yield batch;
      else yield* this.feed(this.operators[index].process(batch), index + 1);
    }
  }

  private satisfiedFrom(first: number): boolean {
    return this.operators.some((operator, index) => index >= first && operator.satisfied === true);
  }
}
