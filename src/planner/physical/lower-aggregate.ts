import { storageOf } from "../../data/types.js";
import type { AggregateCall } from "../../expr/expr.js";
import { AGGREGATE_PHASES } from "../../options/planner-options.js";
import { outputsOf } from "../columns.js";
import { exprEstimate, rowBytes } from "../estimates/estimate.js";
import type { AggregateOperator } from "../operators.js";
import { isMergeable, mergeOf } from "../partial-aggregates.js";
import type { Aggregate } from "../plan.js";
import { nodesOf } from "../tree.js";
import { append, type Flow, isGroupedBy } from "./flow.js";
import { groupBy, type Lowering } from "./lowering.js";

/** Each task makes a group for every value in a key's range. */
const MAX_KEY_RANGE = 2 ** 21;
const MIN_ROWS_PER_VALUE = 4;
/** A wider group is as much work to merge as several rows. */
const USUAL_GROUP_BYTES = 48;

export function lowerAggregate(plan: Aggregate, lowering: Lowering): Flow {
  const { keys } = plan;
  const input = lowering.lower(plan.input);
  const keyRange = keyRangeOf(plan, lowering);
  const groups = lowering.estimate(plan);
  const finish = (flow: Flow, aggregates: readonly AggregateCall[], rows: number): Flow => {
    const grouped = groupBy(flow, keys, rows, lowering);
    // A task of a partitioned stage sees too few of the range's values.
    const range = grouped.partitioning === null ? keyRange : {};
    const operator = { kind: "aggregate", keys, aggregates, partial: false, expectedGroups: groups.rows } as const;
    return append(grouped, { ...operator, ...range }, outputsOf(plan));
  };
  const inputRows = lowering.estimate(plan.input).rows;
  if (isGroupedBy(input, keys) || !hasTwoPhases(plan, lowering)) return finish(input, plan.aggregates, inputRows);

  const partials = plan.aggregates.map((call) => ({ ...call, output: lowering.newColumn(call.output) }));
  const merges = plan.aggregates.map((call, index) => mergeOf(call, partials[index].output));
  const columns = keys.concat(partials.map(({ output }) => output));
  const partial = append(input, { kind: "aggregate", keys, aggregates: partials, partial: true, ...keyRange }, columns);
  const tasks = input.branches.reduce((total, { parallelism }) => total + parallelism, 0);
  const weight = Math.max(1, rowBytes(groups) / USUAL_GROUP_BYTES);
  return finish(partial, merges, weight * Math.min(inputRows, groups.rows * tasks));
}

function keyRangeOf(
  { input, keys, aggregates }: Aggregate,
  { estimate }: Lowering,
): Pick<AggregateOperator, "keyRange"> {
  if (keys.length !== 1 || storageOf(keys[0].type) !== "exact") return {};
  if (!aggregates.every((call) => isMergeable(call) && ["exact", "floating"].includes(storageOf(call.output.type))))
    return {};
  const { min = NaN, max = NaN } = exprEstimate(keys[0], estimate(input));
  const size = max - min + 1;
  const isSmall = size >= 1 && size <= Math.min(MAX_KEY_RANGE, estimate(input).rows / MIN_ROWS_PER_VALUE);
  return isSmall && [min, max].every(Number.isSafeInteger) ? { keyRange: { min, size } } : {};
}

function hasTwoPhases({ input, keys, aggregates }: Aggregate, { settings, estimate }: Lowering): boolean {
  if (!aggregates.every(isMergeable)) return false;
  const strategy = AGGREGATE_PHASES.read(settings);
  if (strategy !== "AUTO") return strategy === "TWO_PHASE";
  // A needless first phase costs less than a needless shuffle, so it takes a nearly unique key to skip it.
  const { rows } = estimate(input);
  const isJoined = nodesOf(input).some(({ kind }) => kind === "join");
  return !keys.some((key) => {
    const column = exprEstimate(key, estimate(input));
    const { distinct, domain, measured, min = NaN, max = NaN } = column;
    // A file that keeps only bounds reports every value between them as present, or one for each row if that is fewer.
    const mostValues = Math.min(max - min + 1, Math.floor(column.origin.rows * (1 - column.nullFraction)));
    const mayBeGuessed = !measured || domain >= mostValues;
    // A join may repeat even a unique key, so there its values count as drawn at random.
    const values = isJoined ? Math.min(distinct, domain * -Math.expm1(-rows / domain)) : distinct;
    return !mayBeGuessed && values > 0.85 * rows;
  });
}
