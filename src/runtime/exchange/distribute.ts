import type { Batch } from "../../data/batch.js";
import type { JobEdge } from "../../planner/job-graph.js";
import { hashPartitioner } from "../operators/hash-partitioner.js";

/** Takes batches that are not empty. */
export type Target = (batch: Batch) => void;

/** Spreads one producer's batches over its channels or subpartitions, as the edge asks. */
export function distribute({ distribution, types }: JobEdge, producer: number, targets: readonly Target[]): Target {
  if (targets.length === 1) return targets[0];
  switch (distribution.kind) {
    case "hash": {
      const partition = hashPartitioner(types, distribution.keys, targets.length);
      return (batch) => {
        for (const [index, part] of partition(batch).entries()) if (part.length > 0) targets[index](part);
      };
    }
    case "rebalance": {
      // Producers begin at different consumers, or short inputs would all land on the first.
      let turn = producer;
      return (batch) => targets[turn++ % targets.length](batch);
    }
    case "broadcast":
      return (batch) => targets.forEach((target) => target(batch));
    case "forward":
    case "gather":
      return targets[0];
  }
}

/** A blocking edge whose consumers all get the same rows from a producer stores them once. */
export function hasOneSubpartition({ distribution }: JobEdge): boolean {
  return distribution.kind === "forward" || distribution.kind === "broadcast";
}
