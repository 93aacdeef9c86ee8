import type { ColumnRef } from "../../expr/expr.js";
import { asksForAnything } from "../../sql/placement.js";
import { idsOf } from "../columns.js";
import { type Facts, projectFacts } from "./facts.js";
import { byKeys, commonGroup, forward, orderKeyOf, placeOf, send, sendForward, startFlow } from "./flow.js";
import type { Place } from "./graph-builder.js";
import type { Flow, JobLowering } from "./lowering.js";

/** The ways in which rows move to other tasks. */

/**
 * Brings the rows that agree on `keys` into one task, and all of them if there are no keys. The facts do not depend on
 * whether any row had to move, so that a plan's state is the same at any parallelism.
 */
export function shuffle(flow: Flow, keys: readonly ColumnRef[], lowering: JobLowering): Flow {
  const place = keyedPlace([flow], keys, lowering);
  const facts = { ...flow, partitioning: keys, uniqueKey: keyAfterShuffle(flow, keys) };
  const [stage, ...others] = flow.branches;
  if (others.length === 0 && stage.parallelism === place.parallelism) {
    const isPlaced =
      flow.partitioning?.length === keys.length && flow.partitioning.every(({ id }, at) => id === keys[at].id);
    // With one task nothing has to move, but then the vertex can never have more.
    const staysSingle =
      stage.parallelism === 1 && (!lowering.isElastic || Math.max(stage.maxParallelism, place.maxParallelism) === 1);
    if (stage.slotSharingGroup === place.slotSharingGroup && (isPlaced || staysSingle)) {
      const maxParallelism = isPlaced ? Math.min(stage.maxParallelism, place.maxParallelism) : 1;
      return { ...facts, branches: [{ ...stage, maxParallelism }] };
    }
  }
  return startFlow({ kind: "links", inputs: [send(flow, byKeys(flow, keys), lowering)] }, facts, place);
}

/** For an operator whose inputs are shuffled by `keys`. */
export function keyedPlace(inputs: readonly Flow[], keys: readonly ColumnRef[], lowering: JobLowering): Place {
  const { parallelism = lowering.parallelism, slotSharingGroup = commonGroup(inputs) } = lowering.placement;
  return placeOf(keys.length === 0 ? 1 : Math.min(parallelism, lowering.keyGroups), keys, slotSharingGroup, lowering);
}

/** The changes of a row stay in order only if they all take the same way. */
export function keyAfterShuffle({ uniqueKey }: Facts, keys: readonly ColumnRef[]): Facts["uniqueKey"] {
  const unique = idsOf(uniqueKey ?? []);
  return keys.every(({ id }) => unique.has(id)) ? uniqueKey : null;
}

/**
 * Brings the flow into one stage, where `lowering.placement` asks. Rows that agree on `keys` stay in order, and so do
 * the changes of each row. Without keys, batches are dealt out in turn.
 */
export function spread(flow: Flow, lowering: JobLowering, keys = orderKeyOf(flow)): Flow {
  const { branches } = flow;
  const widest = Math.max(...branches.map((stage) => stage.parallelism));
  const { parallelism: wanted = widest, slotSharingGroup: group = commonGroup([flow]) } = lowering.placement;
  const parallelism = keys === null ? wanted : keys.length === 0 ? 1 : Math.min(wanted, lowering.keyGroups);
  if (branches.every((stage) => stage.parallelism === wanted || stage.parallelism === parallelism)) {
    if (branches.length === 1 && branches[0].slotSharingGroup === group) return flow;
    if (branches.every((stage) => stage.parallelism === widest)) return forward(flow, lowering, group, keys);
  }
  const inputs = [send(flow, keys === null ? { kind: "rebalance" } : byKeys(flow, keys), lowering)];
  return startFlow({ kind: "links", inputs }, flow, placeOf(parallelism, keys, group, lowering));
}

/** Moves the flow to where its next stateless operator is to run, if the user has said where that is. */
export function place(flow: Flow, lowering: JobLowering): Flow {
  return asksForAnything(lowering.placement) ? spread(flow, lowering) : flow;
}

/** Ends the flow in a vertex that several others read. Each reader names the columns in its own way. */
export function share(whole: Flow, lowering: JobLowering): (columns: readonly ColumnRef[]) => Flow {
  const flow = spread(whole, lowering);
  const inputs = [sendForward(flow, lowering)];
  const place = placeOf(flow.branches[0].parallelism, orderKeyOf(flow), commonGroup([flow]), lowering);
  return (columns) => {
    const renames = columns.map((output, at) => ({ output, expr: flow.columns[at] }));
    for (const { output, expr } of renames) lowering.identities.defineChoice(output, [expr]);
    return startFlow({ kind: "links", inputs }, projectFacts(flow, renames), place);
  };
}
