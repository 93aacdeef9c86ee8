import type { BoundQuery, LogicalPlan } from "../sql/logical-plan.js";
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

function withoutProjections(plan: LogicalPlan): LogicalPlan {
  return plan.kind === "project" ? withoutProjections(plan.input) : plan;
}
