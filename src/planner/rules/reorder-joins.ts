import { isSafe } from "../../expr/safety.js";
import { JOIN_REORDER } from "../../options/planner-options.js";
import { outputsOf, select } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { PlannerContext, Rule } from "../context.js";
import { JoinGraph, type Relation } from "../joins/join-graph.js";
import { bestJoinOrder } from "../joins/join-order.js";
import type { Expr } from "../../expr/expr.js";
import { isSelection, type Join, type Plan } from "../plan.js";
import { mapInputs } from "../tree.js";

/** Enough for the longest FROM clause. Views of views can multiply that, and are then ordered piece by piece. */
const MAX_JOINS_PER_GROUP = 200;

/** Orders each group of neighbouring joins by cost. Runs after filters are pushed down and columns are pruned. */
export const reorderJoins: Rule = (plan, context) =>
  JOIN_REORDER.read(context.settings) ? reorder(plan, context) : plan;

function reorder(plan: Plan, context: PlannerContext): Plan {
  if (!isMovable(plan)) return mapInputs(plan, (input) => reorder(input, context));
  const relations: Relation[] = [];
  const conditions: Expr[] = [];
  let joins = 0;
  const collect = (node: Plan): void => {
    const inner = isSelection(node) ? node.input : node;
    if (!isMovable(inner) || ++joins > MAX_JOINS_PER_GROUP) {
      relations.push({ plan: reorder(node, context), type: "inner", conditions: [] });
      return;
    }
    collect(inner.left);
    if (inner.type === "inner") {
      collect(inner.right);
      for (const condition of conjunctsOf(inner.condition)) conditions.push(condition);
    } else {
      relations.push({
        plan: reorder(inner.right, context),
        type: inner.type,
        conditions: conjunctsOf(inner.condition),
      });
    }
  };
  collect(plan);
  return select(bestJoinOrder(new JoinGraph(relations, conditions), context), outputsOf(plan));
}

function isMovable(plan: Plan): plan is Join & { readonly type: Relation["type"] } {
  if (plan.kind !== "join") return false;
  return plan.type === "inner" || (["left", "semi", "anti"].includes(plan.type) && isSafe(plan.condition));
}
