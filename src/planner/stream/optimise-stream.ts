import { outputsOf, perNode, select, withoutRepeats } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import type { Plan, Query } from "../plan.js";
import { decorrelate } from "../rules/decorrelate.js";
import { mergeValues } from "../rules/merge-values.js";
import { mirrorRightJoins } from "../rules/mirror-right-joins.js";
import { pruneColumns } from "../rules/prune-columns.js";
import { pushFilters } from "../rules/push-filters.js";
import { pushLimits } from "../rules/push-limits.js";
import { rewriteSetOperations } from "../rules/rewrite-set-operations.js";
import { simplifyExpressions } from "../rules/simplify-expressions.js";
import { strengthenOuterJoins } from "../rules/strengthen-outer-joins.js";
import { rewrite } from "../tree.js";
import { dropInnerSorts } from "./rules/drop-inner-sorts.js";
import { readClockPerRow } from "./rules/read-clock-per-row.js";
import { scanComputedTimes } from "./rules/scan-computed-times.js";
import { seedGlobalAggregates } from "./rules/seed-global-aggregates.js";

const NORMALISING: readonly Rule[] = [
  scanComputedTimes,
  readClockPerRow,
  dropInnerSorts,
  simplifyExpressions,
  mirrorRightJoins,
  rewriteSetOperations,
  pushFilters,
  pushLimits,
  decorrelate,
  seedGlobalAggregates,
];

/** None of these reads statistics, so that a job that resumes finds the plan that stored its state. */
const IMPROVING: readonly Rule[] = [pushFilters, strengthenOuterJoins, pushFilters, pruneColumns, mergeValues];

export function optimiseStream(query: Query, context: PlannerContext): Plan {
  const run = (rules: readonly Rule[], plan: Plan): Plan => {
    const outputs = outputsOf(plan);
    return rules.reduce((current, rule) => select(rule(current, context), outputs), plan);
  };
  const improve: (plan: Plan) => Plan = perNode((plan) =>
    run(
      IMPROVING,
      rewrite(plan, (node) => (node.kind === "shared" ? { ...node, source: improve(node.source) } : node)),
    ),
  );
  return improve(run(NORMALISING, select(query.plan, withoutRepeats(query.output))));
}
