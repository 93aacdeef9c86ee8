import type { AggregateCall } from "../../expr/expr.js";
import { AGGREGATE_PHASES } from "../../options/planner-options.js";
import { outputsOf } from "../columns.js";
import { exprEstimate } from "../estimates/estimate.js";
import type { Aggregate } from "../plan.js";
import { append, type Flow, isGroupedBy } from "./flow.js";
import { groupBy, type Lowering } from "./lowering.js";

/** The function that merges each function's partial results. */
const MERGED_BY: ReadonlyMap<string, string> = new Map([
  ["COUNT", "$SUM"],
  ["$SUM", "$SUM"],
  ["MIN", "MIN"],
  ["MAX", "MAX"],
]);

export function lowerAggregate(plan: Aggregate, lowering: Lowering): Flow {
  const { keys } = plan;
  const input = lowering.lower(plan.input);
  const finish = (flow: Flow, aggregates: readonly AggregateCall[], rows: number): Flow =>
    append(
      groupBy(flow, keys, rows, lowering),
      { kind: "aggregate", keys, aggregates, partial: false },
      outputsOf(plan),
    );
  const inputRows = lowering.estimate(plan.input).rows;
  if (isGroupedBy(input, keys) || !hasTwoPhases(plan, lowering)) return finish(input, plan.aggregates, inputRows);

  const partials = plan.aggregates.map((call) => ({ ...call, output: lowering.newColumn(call.output) }));
  const merges = plan.aggregates.map((call, index) => ({
    ...call,
    name: MERGED_BY.get(call.name)!,
    args: [partials[index].output],
    filter: null,
  }));
  const columns = keys.concat(partials.map(({ output }) => output));
  const partial = append(input, { kind: "aggregate", keys, aggregates: partials, partial: true }, columns);
  const tasks = input.branches.reduce((total, { parallelism }) => total + parallelism, 0);
  return finish(partial, merges, Math.min(inputRows, lowering.estimate(plan).rows * tasks));
}

function hasTwoPhases({ input, keys, aggregates }: Aggregate, { settings, estimate }: Lowering): boolean {
  if (!aggregates.every(({ name, distinct }) => MERGED_BY.has(name) && !distinct)) return false;
  const strategy = AGGREGATE_PHASES.read(settings);
  if (strategy !== "AUTO") return strategy === "TWO_PHASE";
  // A needless first phase costs less than a needless shuffle, so it takes a nearly unique key to skip it.
  return !keys.some((key) => {
    const { distinct, domain, measured, min = NaN, max = NaN } = exprEstimate(key, estimate(input));
    // A file that keeps only bounds reports every value between them as present.
    const mayBeGuessed = !measured || domain === max - min + 1;
    return !mayBeGuessed && distinct > 0.85 * estimate(input).rows;
  });
}
