import { SINK_GROUP, SINK_PARALLELISM } from "../../connectors/table-options.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { Settings } from "../../options/option.js";
import { asksForAnything, type Placement } from "../../sql/placement.js";
import type { Plan } from "../plan.js";
import { blockOf, type QueryBlock } from "../query-blocks.js";
import { inputsOf } from "../tree.js";
import { type Flow, send, shuffle, startFlow } from "./flow.js";
import type { Lowering } from "./lowering.js";
import type { Stage } from "./stage.js";

/** Puts operators where query hints and a sink's options ask for them. */

type LowerNode = (plan: Plan, lowering: Lowering) => Flow;

/** Gives the `lower` for the inputs of a node in `above`. Each node is lowered as the hints of its own block say. */
export function lowerInBlocks(
  above: QueryBlock,
  context: Omit<Lowering, "lower">,
  lowerNode: LowerNode,
): Lowering["lower"] {
  return (plan) => {
    const block = blockOf(plan, above);
    const { placement } = block;
    const { parallelism } = placement;
    const sizing = parallelism === undefined ? context.sizing : { isFixed: true, tasksFor: () => parallelism };
    const own = lowerNode(plan, { ...context, sizing, lower: lowerInBlocks(block, context, lowerNode) });
    const flow = asksForAnything(placement) ? claim(own, plan, placement) : own;
    return block === above || !asksForAnything(above.placement) ? flow : moveTo(flow, plan, above.placement);
  };
}

/** A stage that one of the block's operators has begun is the block's. A table's is not, so its rows move on. */
function claim(flow: Flow, plan: Plan, placement: Placement): Flow {
  const isRead = (stage: Stage): boolean => stage.input.kind === "leaf" && stage.input.source.kind === "source";
  const branches = flow.branches.map((stage) => ({
    ...stage,
    isPinned: stage.isPinned === true || placement.parallelism !== undefined,
    slotSharingGroup: isRead(stage) ? stage.slotSharingGroup : (stage.slotSharingGroup ?? placement.slotSharingGroup),
  }));
  return branches.some(isRead) ? moveTo({ ...flow, branches }, plan, placement) : { ...flow, branches };
}

function moveTo(flow: Flow, plan: Plan, { parallelism, slotSharingGroup }: Placement): Flow {
  const widest = Math.max(...flow.branches.map((stage) => stage.parallelism));
  const tasks = parallelism === undefined || isOrdered(plan) ? widest : parallelism;
  const group = slotSharingGroup ?? flow.branches[0].slotSharingGroup;
  const moved = continueIn(flow, tasks, group, [], false);
  return {
    ...moved,
    branches: [{ ...moved.branches[0], isPinned: moved.branches[0].isPinned === true || parallelism !== undefined }],
  };
}

function isOrdered(plan: Plan): boolean {
  if (plan.kind === "sort" || plan.kind === "limit" || (plan.kind === "top-n" && plan.partitionBy.length === 0))
    return true;
  return (plan.kind === "project" || plan.kind === "filter") && isOrdered(inputsOf(plan)[0]);
}

/** The sink ends the last stage, unless its options ask for other tasks. The rows of one key then stay in order. */
export function fitToSink(flow: Flow, options: Settings, key: readonly ColumnRef[]): Stage {
  const [last] = flow.branches;
  const chosen = SINK_PARALLELISM.read(options);
  const group = SINK_GROUP.read(options) ?? last.slotSharingGroup;
  const [stage] = continueIn(flow, chosen ?? last.parallelism, group, key, true).branches;
  return chosen === undefined ? stage : { ...stage, isPinned: true };
}

/** Gives one stage of that many tasks in that group, which is the flow's own if it fits. */
function continueIn(
  flow: Flow,
  tasks: number,
  group: string | undefined,
  key: readonly ColumnRef[],
  inOrder: boolean,
): Flow {
  const [first, ...others] = flow.branches;
  if (others.length > 0 || first.parallelism !== tasks) {
    const shuffled = shuffle(flow, key, tasks, inOrder);
    return { ...shuffled, branches: [{ ...shuffled.branches[0], slotSharingGroup: group }] };
  }
  if (first.slotSharingGroup === group) return flow;
  const { exchanges, columns } = send(flow, { kind: "forward" }, false);
  return { ...flow, branches: startFlow({ kind: "exchanges", exchanges }, columns, tasks, group).branches };
}
