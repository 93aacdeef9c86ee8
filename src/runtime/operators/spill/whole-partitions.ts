import type { Batch } from "../../../data/batch.js";
import { sliceBatch } from "../../../data/slice.js";
import { typesOf } from "../../../data/types.js";
import type { SortKey } from "../../../expr/expr.js";
import { NO_ROWS, type OperatorContext } from "../operator.js";
import { RowBuffer } from "../row-buffer.js";
import { keyChanges } from "./key-changes.js";
import type { Sorter } from "./sorter.js";
import { SpilledRows } from "./spilled-rows.js";

/**
 * A sorter's rows in order, cut only where its leading keys change. A batch has any number of such partitions, even
 * none. One that does not fit in memory comes alone, and on disk.
 */
export function* wholePartitions(
  sorter: Sorter,
  keys: readonly SortKey[],
  context: OperatorContext,
): Iterable<Batch | SpilledRows> {
  if (!sorter.hasSpilled) {
    yield sorter.takeInOrder();
    return;
  }
  const { columns } = sorter.ordering;
  const types = typesOf(columns);
  const changesIn = keyChanges({ keys, columns });
  const buffer = new RowBuffer(columns, context);
  let large: SpilledRows | null = null;
  const extend = (rows: Batch): void => {
    (large ?? buffer).add(rows);
    if (large !== null || !buffer.isFull) return;
    large = new SpilledRows(types, context.spill!);
    for (const held of buffer.takeBatches()) large.add(held);
    buffer.release();
  };
  for (const batch of sorter.sorted()) {
    yield NO_ROWS;
    if (batch.length === 0) continue;
    const changes = changesIn(batch);
    const [first, last] = [changes.indexOf(1), changes.lastIndexOf(1)];
    extend(sliceBatch(batch, 0, first < 0 ? batch.length : first));
    if (first < 0) continue;
    yield large ?? buffer.take();
    large = null;
    yield sliceBatch(batch, first, last);
    extend(sliceBatch(batch, last, batch.length));
  }
  yield large ?? buffer.take();
  buffer.release();
}
