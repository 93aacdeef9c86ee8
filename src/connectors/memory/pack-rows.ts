import type { Batch } from "../../data/batch.js";
import type { SqlType } from "../../data/types.js";
import { RowBuffer } from "../columns/row-buffer.js";
import { CHUNK_ROWS } from "./chunk.js";
import { append, type Contents, contentsOf, EMPTY } from "./contents.js";

/** What a task that wrote these rows would have prepared. */
export function packRows(batches: readonly Batch[], types: readonly SqlType[]): Contents {
  const buffer = new RowBuffer(types, CHUNK_ROWS);
  const groups = [...batches.flatMap((batch) => [...buffer.add(batch)]), ...buffer.flush()];
  return groups.reduce((contents, group) => append(contents, contentsOf(group, types)), EMPTY);
}
