import type { SqlType } from "../data/types.js";
import type { ColumnRef } from "../expr/expr.js";
import type { FoldingContext } from "../expr/simplify.js";
import type { Settings } from "../options/option.js";
import type { CostModel } from "./estimates/cost-model.js";
import type { Estimate } from "./estimates/estimate.js";
import type { Plan } from "./plan.js";

/** What the stages of planning share for one statement. */
export interface PlannerContext {
  readonly settings: Settings;
  readonly functions: FoldingContext;
  readonly estimate: (plan: Plan) => Estimate;
  readonly costs: CostModel;
  /** A column with an id of its own. Pass an existing column to get its twin. */
  readonly newColumn: (like: { readonly name: string; readonly type: SqlType }) => ColumnRef;
}

/** Gives an equivalent plan with at least the same columns. */
export type Rule = (plan: Plan, context: PlannerContext) => Plan;
