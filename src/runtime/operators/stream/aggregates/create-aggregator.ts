import { isFloating, scaleOf, typesOf } from "../../../../data/types.js";
import { argumentOf } from "../../../../expr/build.js";
import type { AggregateCall } from "../../../../expr/expr.js";
import { ExactSpread, FloatingSpread } from "../../../../functions/aggregate/statistics.js";
import { finishAverage, finishSum } from "../../../../functions/aggregate/sums.js";
import type { FunctionContext } from "../../../../functions/definition.js";
import { aggregateFunction } from "../../../../functions/registry.js";
import type { AggregateCode } from "../../../../functions/user/aggregate.js";
import { UserCode } from "../../../../functions/user/user-code.js";
import { RowCodec } from "../../../state/row-codec.js";
import type { Table } from "../../../state/table.js";
import type { Aggregator } from "./aggregator.js";
import { Distinct } from "./distinct.js";
import { Extreme, Picked } from "./picks.js";
import { EndOfLog, Replayed } from "./replayed.js";
import { Serialised } from "./serialised.js";
import { ExactMoments, FloatingMoments } from "./spreads.js";
import { Count, ExactSum, type FinishSum, FloatingSum } from "./sums.js";

/** Adds to the table the parts that a call needs. Its filter is the caller's business. */
export function createAggregator(
  call: AggregateCall,
  table: Table,
  retracts: boolean,
  context: FunctionContext,
  merges = false,
): Aggregator {
  const code: AggregateCode | undefined = UserCode.of(call.name, context);
  // A user's function that lacks what the plan needs is replayed.
  const hasAll =
    code !== undefined && (!retracts || "retract" in code.exported) && (!merges || "merge" in code.exported);
  const plain = hasAll ? new Serialised(table, code) : plainAggregator(call, table, retracts, context);
  return isDistinct(call) ? new Distinct(table, typesOf(call.args), plain) : plain;
}

export function isDistinct({ name, distinct }: AggregateCall): boolean {
  return name === "APPROX_COUNT_DISTINCT" || (distinct && name !== "MIN" && name !== "MAX");
}

function plainAggregator(call: AggregateCall, table: Table, retracts: boolean, context: FunctionContext): Aggregator {
  const definition = aggregateFunction(call.name);
  const { name } = definition;
  const types = typesOf(call.args);
  switch (name) {
    case "COUNT":
    case "APPROX_COUNT_DISTINCT":
      return new Count(table, new RowCodec(types));
    case "$SUM":
    case "SUM":
    case "SUM0":
    case "AVG":
      return new (isFloating(types[0]) ? FloatingSum : ExactSum)(table, finisherOf(name, call, context));
    case "MIN":
    case "MAX":
      return retracts ? new Extreme(table, types[0], name) : new Picked(table, types[0], name);
    case "FIRST_VALUE":
    case "LAST_VALUE":
      return retracts ? new EndOfLog(table, types[0], name) : new Picked(table, types[0], name);
  }
  const create = definition.implement({ args: call.args.map(argumentOf), result: call.output.type }, context);
  const accumulator = create();
  if (accumulator instanceof ExactSpread) return new ExactMoments(table, accumulator);
  if (accumulator instanceof FloatingSpread && !retracts) return new FloatingMoments(table, accumulator);
  return new Replayed(table, types, retracts, create);
}

function finisherOf(name: string, { args, output }: AggregateCall, context: FunctionContext): FinishSum {
  const finish: FinishSum =
    name === "AVG" ? finishAverage(scaleOf(args[0].type), output.type, context) : finishSum(output.type, context);
  const ofNothing = name === "SUM0" ? 0 : null;
  return (sum, count) => (count > 0 ? finish(sum, count) : ofNothing);
}
