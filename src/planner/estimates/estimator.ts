import { required } from "../../common/assert.js";
import type { ConnectorTable, TableStatistics } from "../../connectors/connector.js";
import type { AggregateCall, ColumnRef, Expr } from "../../expr/expr.js";
import { exprKey } from "../../expr/walk.js";
import { outputsOf, pairUp, perNode } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { Aggregate, Plan, SetOperation, TimeWindow } from "../plan.js";
import {
  type ColumnEstimate,
  columnEstimate,
  type Estimate,
  estimateOf,
  exprEstimate,
  groupCount,
} from "./estimate.js";
import { estimateJoin } from "./join-estimate.js";
import { filtered, selectivity } from "./selectivity.js";

const ITEMS_PER_COLLECTION = 5;

/** Estimates plans that have no subqueries left. */
export function createEstimator(statisticsOf: (table: ConnectorTable) => TableStatistics): (plan: Plan) => Estimate {
  const estimate: (plan: Plan) => Estimate = perNode((plan): Estimate => {
    switch (plan.kind) {
      case "scan": {
        const { rows, columns } = statisticsOf(plan.table);
        const origin = { rows: Math.max(1, rows) };
        return estimateOf(
          rows,
          plan.columns.map(({ index, output }) => [output.id, columnEstimate(output.type, origin, columns[index])]),
        );
      }
      case "values":
        return withRows(plan, plan.rows.length, new Map());
      case "shared": {
        const source = estimate(plan.source);
        const columns = outputsOf(plan.source).map(({ id }) => required(source.columns, id));
        return { rows: source.rows, columns: pairUp(plan.columns, columns) };
      }
      case "join":
        return estimateJoin(plan, estimate(plan.left), estimate(plan.right));
      case "temporal-join":
        return estimate({ ...plan, kind: "join" });
      case "set-operation":
        return estimateUnion(plan, estimate);
      default:
        return estimateStep(plan, estimate(plan.input));
    }
  });
  return estimate;
}

function estimateStep(plan: Extract<Plan, { input: Plan }>, input: Estimate): Estimate {
  const giving = (rows: number): Estimate => withRows(plan, rows, input.columns);
  switch (plan.kind) {
    case "filter":
      return filtered(input, conjunctsOf(plan.condition));
    case "project": {
      const resultOf = (expr: Expr): ColumnEstimate =>
        expr.type.kind === "BOOLEAN"
          ? { ...exprEstimate(expr, input), trueFraction: selectivity(expr, input) }
          : exprEstimate(expr, input);
      const columns = new Map(plan.assignments.map(({ output, expr }) => [output.id, resultOf(expr)]));
      return { rows: input.rows, columns };
    }
    case "aggregate":
      return estimateAggregate(plan, input);
    case "expand":
      return estimateExpand(plan, input);
    case "unnest":
      return giving(input.rows * ITEMS_PER_COLLECTION);
    case "time-window":
      return giving(input.rows * windowsPerRow(plan));
    case "limit":
      return giving(Math.min(input.rows - plan.offset, plan.count ?? Infinity));
    case "top-n":
      return giving(Math.min(input.rows, groupCount(plan.partitionBy, input) * plan.count));
    case "over":
    case "match-recognize":
    case "sort":
    case "apply":
      return giving(input.rows);
  }
}

/** Of a column that is not among `known`, nothing is known. */
function withRows(plan: Plan, rows: number, known: Estimate["columns"]): Estimate {
  const origin = { rows: Math.max(1, rows) };
  return estimateOf(
    rows,
    outputsOf(plan).map(({ id, type }) => [id, known.get(id) ?? columnEstimate(type, origin)]),
  );
}

function estimateAggregate(plan: Aggregate, input: Estimate): Estimate {
  const origin = { rows: groupCount(plan.keys, input) };
  const columns = new Map(input.columns);
  for (const call of plan.aggregates) {
    const share = meanShareOfRow(call, input);
    const mean = share === undefined ? undefined : (share * input.rows) / origin.rows;
    columns.set(call.output.id, { ...columnEstimate(call.output.type, origin), mean });
  }
  return withRows(plan, origin.rows, columns);
}

/** What a row adds to a count, or to a sum of values that are never negative. */
function meanShareOfRow({ name, args }: AggregateCall, input: Estimate): number | undefined {
  if (name !== "$SUM") return name === "COUNT" ? 1 : undefined;
  const { mean, min = NaN, max = NaN } = exprEstimate(args[0], input);
  return mean ?? (min >= 0 ? (min + max) / 2 : undefined);
}

/** An added column has the values of its variants, so grouping sets do not multiply the estimate of the groups. */
function estimateExpand(plan: Extract<Plan, { kind: "expand" }>, input: Estimate): Estimate {
  const origin = { rows: input.rows * plan.variants.length };
  const added = plan.columns.map(({ type }, index): ColumnEstimate => {
    const exprs = [...new Map(plan.variants.map((variant) => [exprKey(variant[index]), variant[index]])).values()];
    const parts = exprs.map((expr) => exprEstimate(expr, input));
    const distinct = parts.reduce((total, part) => total + part.distinct, 0);
    const measured = parts.every((part, at) => part.measured || exprs[at].kind === "literal");
    return { ...columnEstimate(type, origin, { distinct }), measured };
  });
  return withRows(plan, origin.rows, new Map([...input.columns, ...pairUp(plan.columns, added)]));
}

function windowsPerRow({ window }: TimeWindow): number {
  if (window.kind === "hop") return window.sizeMs / window.slideMs;
  return window.kind === "cumulate" ? (window.sizeMs / window.stepMs + 1) / 2 : 1;
}

function estimateUnion(plan: SetOperation, estimate: (plan: Plan) => Estimate): Estimate {
  const inputs = plan.inputs.map((input) => estimate(input.plan));
  const origin = { rows: inputs.reduce((total, { rows }) => total + rows, 0) };
  const merge = ({ type }: ColumnRef, index: number): ColumnEstimate => {
    const parts = inputs.map((input, branch) => exprEstimate(plan.inputs[branch].columns[index], input));
    const distinct = parts.reduce((total, part) => total + part.distinct, 0);
    const measured = parts.every((part) => part.measured);
    return { ...columnEstimate(type, origin, { distinct }), measured, bytes: parts[0].bytes };
  };
  return estimateOf(origin.rows, pairUp(plan.columns, plan.columns.map(merge)));
}
