import { rowKindsOf } from "../connectors/columns/row-kinds.js";
import type { ConnectorTable } from "../connectors/connector.js";
import type { StreamSource } from "../connectors/stream-connector.js";
import type { Batch } from "../data/batch.js";
import { INSERT, isRetraction } from "../data/row-kind.js";
import type { BoundQuery, LogicalPlan } from "../sql/logical-plan.js";
import { inputsOf } from "../sql/plan-structure.js";
import type { ResultOrder } from "./outcome.js";

/** The keys of the query's ORDER BY, as far as they are among its result's columns. */
export function resultOrderOf({ plan, output }: BoundQuery): ResultOrder[] {
  const top = beneath(plan, "project");
  const sort = top.kind === "limit" ? beneath(top.input, "project") : top;
  const order: ResultOrder[] = [];
  for (const { column, descending, nullsFirst } of sort.kind === "sort" ? sort.keys : []) {
    const position = output.findIndex(({ id }) => id === column.id);
    if (position < 0) break;
    order.push({ position, descending, nullsFirst });
  }
  return order;
}

export function hasLimit({ plan }: BoundQuery): boolean {
  const top = beneath(plan, "project");
  return top.kind === "limit" && top.count !== null;
}

/** Whether every table without an end is read through a LIMIT that only passes on its first rows. */
export function readsOnlyFirstRows({ plan }: BoundQuery, sources: ReadonlyMap<ConnectorTable, StreamSource>): boolean {
  const onlyInserts = (node: LogicalPlan): boolean =>
    node.kind === "scan"
      ? sources.get(node.table)?.changelog === "insert-only"
      : (node.kind === "project" || node.kind === "filter") && onlyInserts(node.input);
  const ends = (node: LogicalPlan): boolean => {
    if (node.kind === "scan") return sources.get(node.table)?.bounded ?? true;
    return (node.kind === "limit" && node.count !== null && onlyInserts(node.input)) || inputsOf(node).every(ends);
  };
  return ends(plan);
}

/** The LIMIT of a query that only looks at some rows of one table. Updates to come are no reason to keep that open. */
export function sampleSizeOf({ plan }: BoundQuery): number | null {
  const top = beneath(plan, "project");
  return top.kind === "limit" && beneath(top.input, "project", "filter").kind === "scan" ? top.count : null;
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

function beneath(plan: LogicalPlan, ...kinds: readonly ("project" | "filter")[]): LogicalPlan {
  while ((plan.kind === "project" || plan.kind === "filter") && kinds.includes(plan.kind)) plan = plan.input;
  return plan;
}
