import { assert } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import { timestamp } from "../../data/types.js";
import { cast } from "../../expr/build.js";
import type { Assignment, ColumnRef } from "../../expr/expr.js";
import type { Settings } from "../../options/option.js";
import { outputsOf, pairUp, perNode } from "../columns.js";
import { filteredArguments } from "../filtered-arguments.js";
import { groupCount } from "../estimates/estimate.js";
import {
  isSelection,
  type Limit,
  passesThrough,
  type Plan,
  type SetOperation,
  type TimeWindow,
  type TopN,
} from "../plan.js";
import { NO_BLOCK } from "../query-blocks.js";
import { append, type Flow, isGroupedBy, isSingleTask, materialise, shuffle, startFlow, withAliases } from "./flow.js";
import { lowerAggregate } from "./lower-aggregate.js";
import { lowerJoin } from "./lower-join.js";
import { lowerScan } from "./lower-scan.js";
import { groupBy, inOneStage, type Lowering } from "./lowering.js";
import { fitToSink, lowerInBlocks } from "./placement.js";
import type { Stage } from "./stage.js";

/** The physical DAG of an optimised plan, by its last stage. */
export function lowerPlan(
  plan: Plan,
  outputColumns: readonly ColumnRef[],
  sink: { readonly options: Settings; readonly key: readonly ColumnRef[] },
  context: Omit<Lowering, "lower">,
): Stage {
  const lowerWhole = (root: Plan): Flow => inOneStage(lowering.lower(root), context.estimate(root).rows, lowering);
  const lowerSource = perNode((source) => {
    const { branches, partitioning } = lowerWhole(source);
    return { stage: { ...branches[0], outputColumns: outputsOf(source) }, partitioning };
  });
  const lower = (node: Plan, within: Lowering): Flow => {
    if (node.kind !== "shared") return lowerScan(node, within) ?? lowerNode(node, within);
    const { stage, partitioning } = lowerSource(node.source);
    const exchanges = [{ from: stage, distribution: { kind: "forward" }, mustBlock: true }] as const;
    const twins = pairUp(stage.outputColumns, node.columns);
    return {
      ...startFlow({ kind: "exchanges", exchanges }, node.columns, stage.parallelism),
      partitioning: partitioning?.map((equal) => equal.flatMap((id) => twins.get(id)?.id ?? [])) ?? null,
    };
  };
  const lowering: Lowering = { ...context, lower: lowerInBlocks(NO_BLOCK, context, lower) };

  return { ...fitToSink(lowerWhole(plan), sink.options, sink.key), outputColumns };
}

function lowerNode(plan: Plan, lowering: Lowering): Flow {
  const { lower, estimate } = lowering;
  const columns = outputsOf(plan);
  switch (plan.kind) {
    case "values":
      return startFlow({ kind: "leaf", name: "Values", source: { kind: "values", rows: plan.rows } }, columns, 1);
    case "filter":
      return append(lower(plan.input), { kind: "filter", condition: plan.condition });
    case "project":
      return project(lower(plan.input), plan.assignments);
    case "join":
      return lowerJoin(plan, lowering);
    case "aggregate":
      return lowerAggregate(plan, lowering);
    case "expand":
      return append(lower(plan.input), { kind: "expand", columns: plan.columns, variants: plan.variants }, columns);
    case "unnest": {
      const { input, ...operator } = plan;
      return append(lower(input), operator, columns);
    }
    case "over": {
      const { input, ...over } = plan;
      const operator = { ...over, calls: over.calls.map((each) => ({ ...each, args: filteredArguments(each) })) };
      return append(groupBy(lower(input), plan.partitionBy, estimate(input).rows, lowering), operator, columns);
    }
    case "sort":
      return append(groupBy(lower(plan.input), [], estimate(plan).rows, lowering), { kind: "sort", keys: plan.keys });
    case "time-window":
      return lowerTimeWindow(plan, lowering);
    case "match-recognize":
      throw new SqlError(
        "MATCH_RECOGNIZE is not supported in batch mode. Set 'execution.runtime-mode' to 'streaming'.",
      );
    case "top-n":
      return lowerTopN(plan, lowering);
    case "limit":
      return lowerLimit(plan, lowering);
    case "set-operation":
      return lowerUnion(plan, lowering);
    default:
      assert(false, `no ${plan.kind} is left to lower`);
  }
}

function project(input: Flow, all: readonly Assignment[]): Flow {
  const assignments = all.filter((assignment) => !passesThrough(assignment));
  const columns = all.map(({ output }) => output);
  if (assignments.length === 0) return { ...input, columns };
  const renames = assignments.map(({ expr, output }) => [expr, output] as const);
  const partitioning = withAliases(input.partitioning, renames);
  return { ...append(input, { kind: "project", assignments }, columns), partitioning };
}

function lowerTimeWindow(plan: TimeWindow, lowering: Lowering): Flow {
  const { input, window, start, end } = plan;
  const rows = lowering.lower(input);
  const placed =
    window.kind === "session" ? groupBy(rows, window.partitionBy, lowering.estimate(input).rows, lowering) : rows;
  const [flow, [time]] = materialise(placed, [cast(plan.time, timestamp(3))], lowering);
  return append(flow, { kind: "time-window", time, window, start, end }, outputsOf(plan));
}

function lowerTopN({ input, ...operator }: TopN, lowering: Lowering): Flow {
  const flow = lowering.lower(input);
  const { partitionBy, count } = operator;
  if (isGroupedBy(flow, partitionBy)) return append(flow, operator);
  const estimate = lowering.estimate(input);
  const kept = groupCount(partitionBy, estimate) * count;
  const cutsEarly = partitionBy.length === 0 || kept < estimate.rows / 2;
  const candidates = cutsEarly ? append(flow, operator) : flow;
  return append(groupBy(candidates, partitionBy, cutsEarly ? kept : estimate.rows, lowering), operator);
}

function lowerLimit(plan: Limit, lowering: Lowering): Flow {
  const { input, offset, count } = plan;
  const wanted = count === null ? null : offset + count;
  const scan = lowerScan(isSelection(input) ? input.input : input, lowering, wanted ?? Infinity);
  const flow = scan ? { ...scan, columns: outputsOf(input) } : lowering.lower(input);
  if (isSingleTask(flow)) return append(flow, { kind: "limit", offset, count });
  const candidates = wanted === null ? flow : append(flow, { kind: "limit", offset: 0, count: wanted });
  // Only a blocking edge is read in the order of its producers, which for a scan is the order of the files.
  return append(shuffle(candidates, [], 1, true), { kind: "limit", offset, count });
}

function lowerUnion({ inputs, columns }: SetOperation, { lower }: Lowering): Flow {
  const branches = inputs.flatMap((input) => {
    const assignments = columns.map((output, index) => ({ output, expr: input.columns[index] }));
    return project(lower(input.plan), assignments).branches;
  });
  return { branches, columns, partitioning: null };
}
