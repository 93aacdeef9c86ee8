import type { Batch } from "../../../data/batch.js";
import { concatBatches } from "../../../data/concat.js";
import { gatherBatch } from "../../../data/gather.js";
import { sliceBatch } from "../../../data/slice.js";
import { typesOf } from "../../../data/types.js";
import { comparator, type Ordering } from "../../codegen/comparator.js";

/** For one batch after another, none of them empty: 1 for each row whose keys are not those of the row before it. */
export function keyChanges({ keys, columns }: Ordering): (batch: Batch) => Uint8Array {
  const types = typesOf(columns);
  let last: Batch | null = null;
  return (batch) => {
    const changes = new Uint8Array(batch.length);
    const seam = last && concatBatches([last, sliceBatch(batch, 0, 1)], types);
    if (seam === null || comparator(keys, columns, seam)(0, 1) !== 0) changes[0] = 1;
    const compare = comparator(keys, columns, batch);
    for (let row = 1; row < changes.length; row++) if (compare(row - 1, row) !== 0) changes[row] = 1;
    last = gatherBatch(batch, Int32Array.of(batch.length - 1));
    return changes;
  };
}
