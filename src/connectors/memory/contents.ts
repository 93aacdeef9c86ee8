import type { Batch } from "../../data/batch.js";
import type { SqlType } from "../../data/types.js";
import { type ColumnSummary, mergeSummaries, summarize } from "../columns/summary.js";
import { type Chunk, chunkOf, shrinkBatch } from "./chunk.js";

/** The rows of an in-memory table, or those that one task adds to it. Immutable, so a scan of it is a snapshot. */
export interface Contents {
  readonly chunks: readonly Chunk[];
  /** One for each column, or none while there are no rows. */
  readonly summaries: readonly ColumnSummary[];
}

export const EMPTY: Contents = { chunks: [], summaries: [] };

export function contentsOf(batch: Batch, types: readonly SqlType[]): Contents {
  const shrunk = shrinkBatch(batch, types);
  const summaries = shrunk.columns.map((column) => summarize(column, batch.length));
  return { chunks: [chunkOf(shrunk, summaries)], summaries };
}

export function append(first: Contents, second: Contents): Contents {
  if (first.chunks.length === 0) return second;
  if (second.chunks.length === 0) return first;
  return {
    chunks: [...first.chunks, ...second.chunks],
    summaries: first.summaries.map((summary, index) => mergeSummaries(summary, second.summaries[index])),
  };
}
