import { heapUse } from "../../../data/heap.js";
import type { Lease } from "../../../data/memory.js";
import type { AggregateOperator } from "../../../planner/operators.js";
import type { OperatorContext } from "../operator.js";
import { MIN_ROWS } from "../spill/spill-space.js";
import type { Accumulators } from "./accumulators.js";
import type { Grouping } from "./grouping.js";

/** Objects that were spilled from stay on the heap while their partitions are merged, which takes as much again. */
const MAX_HEAP_SHARE = 1 / 5;
/** Smaller estimates are not worth checking against the heap. */
const SMALL_HEAP_BYTES = 2 ** 20;

/** Counts all that a hash aggregate holds, and says when that is too much. */
export class AggregateMemory {
  /** Tables count themselves on this. */
  readonly lease: Lease;
  private readonly besideTables: Lease;

  constructor(private readonly context: OperatorContext) {
    this.lease = context.memory.part();
    this.besideTables = this.lease.part();
  }

  /** Whether a group for each value in the key's range would leave room for others. */
  hasRoomForRange({ keyRange, aggregates }: AggregateOperator): boolean {
    const groups = keyRange?.size ?? 0;
    return this.context.spill?.fits(this.lease, 2 * groups * (20 + 16 * aggregates.length), groups) ?? true;
  }

  /** Returns whether it fits. Buffers must fit twice, because they double as they grow and are copied as they leave. */
  count(groupings: readonly Grouping[], accumulators: readonly Accumulators[]): boolean {
    let [entries, tableBytes, bufferBytes, estimate] = [0, 0, 0, 0];
    for (const grouping of groupings) {
      const { groups, bytes } = grouping.table.added;
      entries = Math.max(entries, groups);
      tableBytes += bytes;
      bufferBytes += grouping.keyBytes("bufferBytes");
      estimate += grouping.keyBytes("heapBytes");
    }
    for (const state of accumulators) {
      entries = Math.max(entries, state.loggedRows);
      bufferBytes += state.logBytes;
      estimate += state.heapBytes;
    }
    if (entries <= MIN_ROWS) for (const state of accumulators) state.ensureRoom();
    const heapBytes = this.onHeap(estimate);
    const { spill } = this.context;
    const fits = spill?.fits(this.lease, 2 * (tableBytes + bufferBytes) + heapBytes, entries) ?? true;
    this.besideTables.holdInAll(bufferBytes + heapBytes);
    const crowdsHeap = heapBytes > SMALL_HEAP_BYTES && heapBytes > MAX_HEAP_SHARE * heapUse().limitBytes;
    return fits && !(crowdsHeap && entries > MIN_ROWS && spill !== undefined);
  }

  /** An estimate takes every row to be kept, which the heap may show to be untrue. */
  onHeap(estimate: number): number {
    return estimate <= SMALL_HEAP_BYTES ? estimate : Math.min(estimate, heapUse().usedBytes);
  }
}
