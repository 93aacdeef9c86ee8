import type { ChangelogMode } from "../../data/row-kind.js";
import { TINYINT } from "../../data/types.js";
import type { Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import { idsOf } from "../columns.js";
import type { Distribution } from "../job-graph.js";
import { passesThrough, passThrough } from "../plan.js";
import { type Cause, type Facts, projectFacts, type Updates } from "./facts.js";
import { DEFAULT_GROUP, type Link, type Place, type Stage, type StageOperator } from "./graph-builder.js";
import type { Flow, JobLowering } from "./lowering.js";

export function modeOf({ updates }: Pick<Facts, "updates">): ChangelogMode {
  return updates?.mode ?? "insert-only";
}

/** The columns of the flow's batches. */
export function carried({ columns, updates }: Pick<Facts, "columns" | "updates">): readonly ColumnRef[] {
  return updates === null ? columns : [...columns, updates.rowKind];
}

export function newUpdates(cause: Cause, paired: boolean, lowering: JobLowering): Updates {
  return { rowKind: lowering.newColumn({ name: "$kind", type: TINYINT }), mode: "retract", paired, cause };
}

export function startFlow(input: Stage["input"], facts: Facts, place: Place): Flow {
  const received = { input, inputColumns: carried(facts), inputMode: modeOf(facts) };
  return { ...facts, branches: [{ ...received, steps: [], ...place }] };
}

/** Adds an operator, after which the facts are those of `flow` with `changes`. */
export function append(flow: Flow, operator: StageOperator, changes: Partial<Facts>, lowering: JobLowering): Flow {
  const step = { operator, mode: modeOf({ ...flow, ...changes }) };
  const branches = flow.branches.map((stage) => {
    const isTaken = stage.input.kind === "leaf" || stage.steps.length > 0;
    const open = isTaken && !lowering.chains ? forward({ ...flow, branches: [stage] }, lowering).branches[0] : stage;
    return { ...open, steps: [...open.steps, step] };
  });
  return { ...flow, ...changes, branches };
}

/** Gives exactly these columns. */
export function project(flow: Flow, all: readonly Assignment[], lowering: JobLowering): Flow {
  const assignments = all.filter((assignment) => !passesThrough(assignment));
  for (const { output, expr } of assignments) lowering.identities.define(output, lowering.identities.expr(expr));
  const facts = projectFacts(flow, all);
  return assignments.length === 0
    ? { ...flow, ...facts }
    : append(flow, { kind: "project", assignments }, facts, lowering);
}

export function narrow(flow: Flow, columns: readonly ColumnRef[]): Flow {
  return { ...flow, ...projectFacts(flow, columns.map(passThrough)) };
}

export function extend(flow: Flow, assignments: readonly Assignment[], lowering: JobLowering): Flow {
  return project(flow, [...flow.columns.map(passThrough), ...assignments], lowering);
}

/** Makes each expression a column, computing those that are not. */
export function materialise(flow: Flow, exprs: readonly Expr[], lowering: JobLowering): [Flow, ColumnRef[]] {
  const columns = exprs.map((expr) =>
    expr.kind === "column" ? expr : lowering.newColumn({ name: "key", type: expr.type }),
  );
  const assignments = columns.map((output, at) => ({ output, expr: exprs[at] })).filter((each) => !passesThrough(each));
  return [extend(flow, assignments, lowering), columns];
}

/** Ends the flow's stages. */
export function send(flow: Flow, distribution: Distribution, { graph }: JobLowering): Link[] {
  return flow.branches.map((stage) => ({ from: graph.add(stage, carried(flow)), distribution }));
}

/** Ends the flow's stages, for a vertex that reads each subtask's rows in the same subtask while it has as many. */
export function sendForward(flow: Flow, lowering: JobLowering, keys = orderKeyOf(flow)): Link[] {
  const whenUnequal = keys === null ? ({ kind: "rebalance" } as const) : byKeys(flow, keys);
  return send(flow, { kind: "forward" }, lowering).map((link) => ({ ...link, whenUnequal }));
}

/** Continues in a vertex of its own, to which no row changes its subtask. The branches must be equally parallel. */
export function forward(flow: Flow, lowering: JobLowering, group = commonGroup([flow]), keys = orderKeyOf(flow)): Flow {
  const place = placeOf(flow.branches[0].parallelism, keys, group, lowering);
  return startFlow({ kind: "links", inputs: [sendForward(flow, lowering, keys)] }, flow, place);
}

/** The routing by the key groups of `keys`, and to one task if there are none. */
export function byKeys({ columns }: Facts, keys: readonly ColumnRef[]): Distribution {
  if (keys.length === 0) return { kind: "gather" };
  return { kind: "key-group", keys: keys.map((key) => columns.findIndex(({ id }) => id === key.id)) };
}

/**
 * The columns by which rows must be routed to another number of tasks, or `null` if any task will do. An operator may
 * rely on where they are, a retraction must follow its row, and a key's records must stay in order.
 */
export function orderKeyOf(facts: Facts): readonly ColumnRef[] | null {
  const { partitioning, updates, uniqueKey, recordKey, columns, unstable } = facts;
  const present = idsOf(columns);
  if (partitioning?.every(({ id }) => present.has(id))) return partitioning;
  return updates === null ? (recordKey ?? null) : (uniqueKey ?? columns.filter(({ id }) => !unstable.has(id)));
}

/** For a vertex whose rows are routed by `keys`. */
export function placeOf(
  parallelism: number,
  keys: readonly ColumnRef[] | null,
  slotSharingGroup: string,
  { keyGroups }: JobLowering,
): Place {
  const maxParallelism = keys?.length === 0 ? 1 : keyGroups;
  return { parallelism, maxParallelism: Math.max(parallelism, maxParallelism), slotSharingGroup };
}

/** As in Flink, an operator without a group of its own takes that of its inputs if they agree. */
export function commonGroup(inputs: readonly Flow[]): string {
  const [first, ...others] = inputs.flatMap(({ branches }) => branches.map((stage) => stage.slotSharingGroup));
  return others.every((group) => group === first) ? first : DEFAULT_GROUP;
}
