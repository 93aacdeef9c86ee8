import type { Batch, NumberArray, NumberColumn } from "../../data/batch.js";

/** The row kinds that follow `width` columns, or `undefined` for a batch of inserts, which has none. */
export function rowKindsOf({ columns }: Batch, width: number): NumberArray | undefined {
  return (columns[width] as NumberColumn | undefined)?.values;
}
