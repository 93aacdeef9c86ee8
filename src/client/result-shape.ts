import type { ConnectorTable } from "../connectors/connector.js";
import type { StreamSource } from "../connectors/stream-connector.js";
import type { BoundQuery, LogicalPlan } from "../sql/logical-plan.js";
import { inputsOf } from "../sql/plan-structure.js";
import type { ResultOrder } from "./outcome.js";

/** The keys of the query's ORDER BY, as far as they are among its result's columns. */
export function resultOrderOf({ plan, output }: BoundQuery): ResultOrder[] {
  const top = withoutProjections(plan);
  const sort = top.kind === "limit" ? withoutProjections(top.input) : top;
  const order: ResultOrder[] = [];
  for (const { column, descending, nullsFirst } of sort.kind === "sort" ? sort.keys : []) {
    const position = output.findIndex(({ id }) => id === column.id);
    if (position < 0) break;
    order.push({ position, descending, nullsFirst });
  }
  return order;
}

export function hasLimit({ plan }: BoundQuery): boolean {
  const top = withoutProjections(plan);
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

function withoutProjections(plan: LogicalPlan): LogicalPlan {
  return plan.kind === "project" ? withoutProjections(plan.input) : plan;
}
