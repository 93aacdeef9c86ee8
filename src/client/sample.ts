import { rowKindsOf } from "../connectors/columns/row-kinds.js";
import type { Batch } from "../data/batch.js";
import { INSERT, isRetraction } from "../data/row-kind.js";
import type { BoundQuery, LogicalPlan } from "../sql/logical-plan.js";

/** The LIMIT of a query that only looks at some rows of one table. Updates to come are no reason to keep that open. */
export function sampleSizeOf({ plan }: BoundQuery): number | null {
  const top = beneathRowSteps(plan, ["project"]);
  return top.kind === "limit" && beneathRowSteps(top.input, ["project", "filter"]).kind === "scan" ? top.count : null;
}

/** Tells, batch by batch, whether a changelog of `width` columns has come to hold `size` rows. */
export function fillsUp(size: number, width: number): (batch: Batch) => boolean {
  let rows = 0;
  return (batch) => {
    const kinds = rowKindsOf(batch, width);
    for (let row = 0; row < batch.length; row++) rows += isRetraction(kinds?.[row] ?? INSERT) ? -1 : 1;
    return rows >= size;
  };
}

function beneathRowSteps(plan: LogicalPlan, kinds: readonly ("project" | "filter")[]): LogicalPlan {
  while ((plan.kind === "project" || plan.kind === "filter") && kinds.includes(plan.kind)) plan = plan.input;
  return plan;
}
