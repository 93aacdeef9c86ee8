import type { Batch } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import type { FunctionContext } from "../../functions/definition.js";
import type { SpillSpace } from "./spill/spill-space.js";

/**
 * Turns batches into batches, in bounded steps: the task pulls one output at a time, and between two it may wait for
 * credit, let other tasks run or notice a cancellation. An empty batch is no more than such a chance.
 */
export interface Operator {
  process(batch: Batch): Iterable<Batch>;
  /** Called once, after the last input. */
  finish(): Iterable<Batch>;
  /** No key by which the operator groups its input so far will come again, so it may hand those groups on. */
  endOfKeys?(): Iterable<Batch>;
  /** No further input can change the output, so the task may stop reading and call `finish`. */
  readonly satisfied?: boolean;
}

export interface OperatorContext extends FunctionContext {
  /** Released when the task ends. */
  readonly memory: Lease;
  /** A stream has none. */
  readonly spill?: SpillSpace;
}

/** Where a build side goes that turns out not to fit in memory. */
export interface BuildOverflow<T> {
  /** Counts the rows so far on the lease, if they fit. */
  admit(lease: Lease, bytes: number, rows: number): boolean;
  /** `add` then gets every batch, and `value` stands for what would have been built. */
  open(): { readonly value: T; add(batch: Batch): void };
}

export interface ChainContext extends OperatorContext {
  /**
   * Gives `build` the batches that this task gets from a blocking edge. What it makes of a broadcast edge is kept, with
   * its lease, for the job's next task in the same slot, for as long as the edge's producers are not run again.
   */
  buildFrom<T>(
    edge: number,
    build: (batches: readonly Batch[], memory: Lease) => T,
    overflow?: BuildOverflow<T>,
  ): Promise<T>;
}

/** The empty batch with which an operator gives the task its turn back. */
export const NO_ROWS: Batch = { length: 0, columns: [] };

/** All that an operator gives for these batches, with a chance to stop after each. */
export function* run(operator: Operator, batches: Iterable<Batch>): Iterable<Batch> {
  for (const batch of batches) {
    if (operator.satisfied === true) break;
    if (batch.length > 0) yield* operator.process(batch);
    yield NO_ROWS;
  }
  yield* operator.finish();
}
