import type { Batch } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import type { ChainContext, OperatorContext } from "../operator.js";

/** The watermark before any, and the one that ends the input and closes every window. */
export const NO_WATERMARK = -Infinity;
export const END_OF_TIME = Infinity;

/** The state of one operator, as bytes by key group. They depend on SQL values alone, and groups may be left out. */
export type KeyGroupBytes = ReadonlyMap<number, Uint8Array>;

/** A stateful operator. As in a batch, the task pulls its output a bounded step at a time. */
export interface StreamOperator {
  process(batch: Batch, input: number): Iterable<Batch>;
  /** Called when `context.watermark` has moved on. */
  onWatermark?(): Iterable<Batch>;
  /** Called a few times a second, for processing time and for expiry. */
  onClock?(): Iterable<Batch>;
  /** How far the watermark that leaves must stay behind the one that came in. */
  readonly watermarkDelayMs?: number;
  readonly satisfied?: boolean;
  /** `onlyChanges` gives bytes that, appended to those of the last snapshot, stand for the present state. */
  snapshot(onlyChanges?: boolean): KeyGroupBytes;
  /** Called before anything else, with the groups that this task owns. */
  restore(state: KeyGroupBytes): void;
}

export interface StreamServices {
  readonly keyGroups: number;
  nowMs(): number;
  /** Notes rows that were dropped because the watermark had passed them. */
  countLate(uid: string, rows: number): void;
}

export interface StreamOperatorContext extends Omit<OperatorContext, "nowMs">, StreamServices {
  /** Never goes back, not even across a restore. With two inputs, it is the lower of theirs. */
  readonly watermark: number;
}

export interface StreamChainContext extends Omit<ChainContext, "nowMs">, StreamServices {
  /** A lease for one operator's state that holds it to the budget. Without it, state is counted on `memory`. */
  readonly stateMemory?: (uid: string) => Lease;
}

/** All the operators of a stream vertex, as its task sees them. */
export interface StreamChain {
  process(batch: Batch, input: number): Iterable<Batch>;
  /** The task then sends `outputWatermark` on, if that has moved. */
  advance(watermark: number): Iterable<Batch>;
  tick(): Iterable<Batch>;
  readonly outputWatermark: number;
  /** No further input can change the output. */
  readonly satisfied: boolean;
  /** By the operators' uids. */
  snapshot(onlyChanges?: boolean): ReadonlyMap<string, OperatorSnapshot>;
  restore(snapshots: ReadonlyMap<string, OperatorSnapshot>): void;
}

export interface OperatorSnapshot {
  /** On a restore, the highest among the operator's former tasks. */
  readonly watermark: number;
  readonly keyGroups: KeyGroupBytes;
  readonly onlyChanges?: boolean;
}
