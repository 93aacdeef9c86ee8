import { SqlError } from "../../common/errors.js";
import type { ColumnId, ColumnRef } from "../../expr/expr.js";
import { idsOf, outputsOf } from "../columns.js";
import type { PlannerContext } from "../context.js";
import type { Plan } from "../plan.js";
import { isRepeatable } from "../properties.js";
import { mapColumns, nodesOf, outerColumnsOf, rewrite } from "../tree.js";

/** Nested subqueries copy each other's copies, so without a bound a plan would double at each level. */
const MAX_COPIED_NODES = 40;
/** The bound for a plan that has to be copied because it cannot be shared. */
const MAX_UNSHARED_NODES = 2000;

export interface Copy {
  readonly plan: Plan;
  /** The copy's column for each of the original's. Outer columns stay as they are. */
  readonly twinOf: (column: ColumnRef) => ColumnRef;
}

export function copy(plan: Plan, context: PlannerContext): Copy {
  if (nodesOf(plan).length > MAX_UNSHARED_NODES) {
    throw new SqlError("The statement is too complex: it nests too many correlated subqueries.");
  }
  const outer = idsOf(outerColumnsOf(plan));
  const twins = new Map<ColumnId, ColumnRef>();
  const twin = (column: ColumnRef): ColumnRef => {
    if (!outer.has(column.id) && !twins.has(column.id)) twins.set(column.id, context.newColumn(column));
    return twins.get(column.id) ?? column;
  };
  return { plan: rewrite(plan, (node) => mapColumns(node, twin)), twinOf: (column) => twins.get(column.id) ?? column };
}

/** Copies can each be optimised for their use, but they must agree. */
export function isFitToCopy(plan: Plan): boolean {
  return isRepeatable(plan) && nodesOf(plan).length <= MAX_COPIED_NODES;
}

/** A node whose copies all read one result. There is none for a plan that still reads an enclosing query. */
export function shared(plan: Plan): Plan | undefined {
  return outerColumnsOf(plan).length > 0 ? undefined : { kind: "shared", source: plan, columns: outputsOf(plan) };
}
