import { OPTIMISER } from "../options/planner-options.js";
import { outputsOf, perNode, select, withoutRepeats } from "./columns.js";
import type { PlannerContext, Rule } from "./context.js";
import type { Plan, Query } from "./plan.js";
import { addRuntimeFilters } from "./rules/add-runtime-filters.js";
import { aggregateBeforeJoin } from "./rules/aggregate-before-join.js";
import { decorrelate } from "./rules/decorrelate.js";
import { groupDistinctArgument } from "./rules/group-distinct-argument.js";
import { guardSubqueries } from "./rules/guard-subqueries.js";
import { joinLookups } from "./rules/join-lookups.js";
import { mergeValues } from "./rules/merge-values.js";
import { mirrorRightJoins } from "./rules/mirror-right-joins.js";
import { orderConditions } from "./rules/order-conditions.js";
import { pruneColumns } from "./rules/prune-columns.js";
import { pushFilters } from "./rules/push-filters.js";
import { pushLimits } from "./rules/push-limits.js";
import { reorderJoins } from "./rules/reorder-joins.js";
import { rewriteSetOperations } from "./rules/rewrite-set-operations.js";
import { shareSubplans } from "./rules/share-subplans.js";
import { simplifyExpressions } from "./rules/simplify-expressions.js";
import { splitAggregates } from "./rules/split-aggregates.js";
import { strengthenOuterJoins } from "./rules/strengthen-outer-joins.js";
import { useTopN } from "./rules/use-top-n.js";
import { rewrite } from "./tree.js";

/** These leave a plan without subqueries, right joins, or set operations other than UNION ALL. */
const NORMALISING: readonly Rule[] = [
  joinLookups,
  simplifyExpressions,
  guardSubqueries,
  mirrorRightJoins,
  rewriteSetOperations,
  pushFilters,
  pushLimits,
  decorrelate,
];

const IMPROVING: readonly Rule[] = [
  pushFilters,
  strengthenOuterJoins,
  pushFilters,
  useTopN,
  groupDistinctArgument,
  splitAggregates,
  pruneColumns,
  mergeValues,
  reorderJoins,
  orderConditions,
  pruneColumns,
  aggregateBeforeJoin,
  shareSubplans,
  addRuntimeFilters,
];

/** Those without which a plan cannot run. */
const ESSENTIAL: readonly Rule[] = [joinLookups, guardSubqueries, mirrorRightJoins, rewriteSetOperations, decorrelate];

export function optimise(query: Query, context: PlannerContext): Plan {
  if (!OPTIMISER.read(context.settings)) return applyRules(query, ESSENTIAL, [], context);
  return applyRules(query, NORMALISING, IMPROVING, context);
}

export function applyRules(
  query: Query,
  normalising: readonly Rule[],
  improving: readonly Rule[],
  context: PlannerContext,
): Plan {
  const run = (rules: readonly Rule[], plan: Plan): Plan => {
    const outputs = outputsOf(plan);
    return rules.reduce((current, rule) => select(rule(current, context), outputs), plan);
  };
  // Rules stop at shared nodes, so each source is improved by itself.
  const improve: (plan: Plan) => Plan = perNode((plan) =>
    run(
      improving,
      rewrite(plan, (node) => (node.kind === "shared" ? { ...node, source: improve(node.source) } : node)),
    ),
  );
  return improve(run(normalising, select(query.plan, withoutRepeats(query.output))));
}
