import type { Batch } from "../../data/batch.js";
import type { JobEdge } from "../../planner/job-graph.js";
import { hashPartitioner } from "../operators/hash-partitioner.js";

/** Takes batches that are not empty. */
export type Target = (batch: Batch) => void;

/** One producer's channels or subpartitions for one edge. */
export interface Outlets {
  readonly count: number;
  readonly send: (index: number, batch: Batch) => void;
}

/** Spreads a producer's batches over its outlets, as the edge asks. */
export function distribute(edge: JobEdge, producer: number, { count, send }: Outlets, keyGroups?: number): Target {
  const { distribution, types } = edge;
  if (count === 1) return (batch) => send(0, batch);
  if (distribution.kind === "hash" || distribution.kind === "key-group") {
    const groups = distribution.kind === "key-group" ? keyGroups : undefined;
    let partition: ((batch: Batch) => Batch[]) | undefined;
    return (batch) => {
      partition ??= hashPartitioner(types, distribution.keys, count, groups);
      for (const [index, part] of partition(batch).entries()) if (part.length > 0) send(index, part);
    };
  }
  if (distribution.kind === "broadcast") {
    return (batch) => {
      for (let index = 0; index < count; index++) send(index, batch);
    };
  }
  // Producers begin at different consumers, or short inputs would all land on the first.
  let turn = producer;
  return (batch) => send(turn++ % count, batch);
}
