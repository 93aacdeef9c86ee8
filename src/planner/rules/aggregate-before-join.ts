import { storageOf } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { AggregateCall, ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { columnsIn } from "../../expr/walk.js";
import { outputIdsOf, readsOnly } from "../columns.js";
import type { PlannerContext, Rule } from "../context.js";
import { exprEstimate } from "../estimates/estimate.js";
import { isMergeable, mergeOf } from "../partial-aggregates.js";
import { type Aggregate, isSelection, type Join, type Plan } from "../plan.js";
import { rewrite } from "../tree.js";

const MIN_ROWS_PER_GROUP = 4;
/** Estimates are rough, so the new plan must promise to cost no more than this share of the old. */
const MAX_COST_SHARE = 2 / 3;

/**
 * Where the aggregates above a join all read one side, first aggregates that side by the columns that the join and the
 * grouping need, so that far fewer rows are joined (Yan and Larson's eager aggregation). Runs after joins are ordered.
 */
export const aggregateBeforeJoin: Rule = (plan, context) =>
  rewrite(plan, (node) => {
    if (node.kind !== "aggregate" || node.keys.length === 0 || !node.aggregates.every(isMergeable)) return node;
    const join = isSelection(node.input) ? node.input.input : node.input;
    if (join.kind !== "join" || (join.type !== "inner" && join.type !== "left") || !isSafe(join.condition)) return node;
    const candidates = (["left", "right"] as const).flatMap((side) => aggregateSide(node, join, side, context) ?? []);
    return candidates.find((each) => context.costs.total(each) < MAX_COST_SHARE * context.costs.total(node)) ?? node;
  });

function aggregateSide(plan: Aggregate, join: Join, side: "left" | "right", context: PlannerContext): Plan | undefined {
  const input = join[side];
  const own = outputIdsOf(input);
  const isPadded = join.type === "left" && side === "right";
  const canMove = (aggregate: AggregateCall): boolean =>
    aggregate.args.concat(aggregate.filter ?? []).every((expr) => isSafe(expr) && readsOnly(expr, own)) &&
    (!isPadded || ignoresPaddedRows(aggregate));
  if (!plan.aggregates.every(canMove)) return undefined;

  const keys = columnsIn([join.condition, ...plan.keys]).filter(({ id }) => own.has(id));
  if (keys.length === 0 || !keys.every(hasOneFormPerValue)) return undefined;
  const estimate = context.estimate(input);
  const mostGroups = keys.reduce((product, key) => product * exprEstimate(key, estimate).distinct, 1);
  if (mostGroups * MIN_ROWS_PER_GROUP > estimate.rows) return undefined;

  const partials = plan.aggregates.map((whole) => ({ ...whole, output: context.newColumn(whole.output) }));
  const resultOf = ({ name, output }: AggregateCall): Expr =>
    isPadded && name === "COUNT" ? call("COALESCE", [output, literal(output.type, 0)]) : output;
  return {
    ...plan,
    input: { ...join, [side]: { kind: "aggregate", input, keys, aggregates: partials } satisfies Aggregate },
    aggregates: plan.aggregates.map((whole, index) => mergeOf(whole, resultOf(partials[index]))),
  };
}

function ignoresPaddedRows({ args }: AggregateCall): boolean {
  return args.some((arg) => arg.kind === "column");
}

/** Grouping puts 0.0 and -0.0 together, though a join's condition can tell them apart. */
function hasOneFormPerValue({ type }: ColumnRef): boolean {
  return ["boolean", "exact", "text", "binary"].includes(storageOf(type));
}
