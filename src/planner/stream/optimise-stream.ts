import type { PlannerContext, Rule } from "../context.js";
import { applyRules } from "../optimise.js";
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
  return applyRules(query, NORMALISING, IMPROVING, context);
}
