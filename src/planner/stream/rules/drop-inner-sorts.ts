import type { Rule } from "../../context.js";
import type { Plan } from "../../plan.js";
import { mapInputs } from "../../tree.js";

/** Drops an ORDER BY that decides neither the order of the result nor the rows of a LIMIT, such as that of a view. */
export const dropInnerSorts: Rule = (plan) => drop(plan, true);

function drop(plan: Plan, orderMatters: boolean): Plan {
  if (plan.kind === "sort" && !orderMatters) return drop(plan.input, false);
  const matters = plan.kind === "limit" || (orderMatters && (plan.kind === "project" || plan.kind === "filter"));
  return mapInputs(plan, (input) => drop(input, matters));
}
