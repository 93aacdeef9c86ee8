import type { ChangelogMode } from "../../data/row-kind.js";
import { TINYINT } from "../../data/types.js";
import type { Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import { idsOf } from "../columns.js";
import type { Distribution } from "../job-graph.js";
import { passesThrough, passThrough } from "../plan.js";
import { type Cause, type Facts, projectFacts, type Updates } from "./facts.js";
import { DEFAULT_GROUP, type Link, type Stage, type StageOperator } from "./graph-builder.js";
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

export function startFlow(input: Stage["input"], facts: Facts, parallelism: number, group = DEFAULT_GROUP): Flow {
  const received = { input, inputColumns: carried(facts), inputMode: modeOf(facts) };
  return { ...facts, branches: [{ ...received, steps: [], parallelism, slotSharingGroup: group }] };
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

/** The routing to `parallelism` tasks by the key groups of `keys`. */
export function byKeys({ columns }: Facts, keys: readonly ColumnRef[], parallelism: number): Distribution {
  if (parallelism === 1) return { kind: "gather" };
  return { kind: "key-group", keys: keys.map((key) => columns.findIndex(({ id }) => id === key.id)) };
}

/** Continues in a vertex of its own, to which no row changes its subtask. The branches must be equally parallel. */
export function forward(flow: Flow, lowering: JobLowering, group?: string): Flow {
  const [{ parallelism, slotSharingGroup }] = flow.branches;
  const inputs = [send(flow, { kind: "forward" }, lowering)];
  return startFlow({ kind: "links", inputs }, flow, parallelism, group ?? slotSharingGroup);
}

/**
 * Brings the rows that agree on `keys` into one task, and all of them if there are no keys. The facts do not depend on
 * whether any row had to move, so that a plan's state is the same at any parallelism.
 */
export function shuffle(
  flow: Flow,
  keys: readonly ColumnRef[],
  lowering: JobLowering,
  tasks = lowering.parallelism,
): Flow {
  const parallelism = keys.length === 0 ? 1 : tasks;
  const facts = { ...flow, partitioning: keys, uniqueKey: keyAfterShuffle(flow, keys) };
  const isPlaced =
    flow.partitioning?.length === keys.length && flow.partitioning.every(({ id }, at) => id === keys[at].id);
  const [first, ...others] = flow.branches;
  if (others.length === 0 && first.parallelism === parallelism && (isPlaced || parallelism === 1)) return facts;
  return startFlow(
    { kind: "links", inputs: [send(flow, byKeys(flow, keys, parallelism), lowering)] },
    facts,
    parallelism,
  );
}

/** The changes of a row stay in order only if they all take the same way. */
export function keyAfterShuffle({ uniqueKey }: Facts, keys: readonly ColumnRef[]): Facts["uniqueKey"] {
  const unique = idsOf(uniqueKey ?? []);
  return keys.every(({ id }) => unique.has(id)) ? uniqueKey : null;
}

/** Brings the flow into one stage. A retraction must follow its row, so only inserts are dealt out in turn. */
export function spread(flow: Flow, lowering: JobLowering, wanted?: number): Flow {
  const { branches, updates, uniqueKey, columns, unstable } = flow;
  const parallelism = wanted ?? Math.max(...branches.map((stage) => stage.parallelism));
  if (branches.every((stage) => stage.parallelism === parallelism)) {
    return branches.length === 1 ? flow : forward(flow, lowering);
  }
  if (updates !== null) {
    const keys = uniqueKey ?? columns.filter(({ id }) => !unstable.has(id));
    return shuffle(flow, keys, lowering, Math.min(parallelism, lowering.keyGroups));
  }
  const inputs = [send(flow, { kind: parallelism === 1 ? "gather" : "rebalance" }, lowering)];
  return startFlow({ kind: "links", inputs }, { ...flow, partitioning: null }, parallelism);
}

/** Ends the flow in a vertex that several others read. Each reader names the columns in its own way. */
export function share(whole: Flow, lowering: JobLowering): (columns: readonly ColumnRef[]) => Flow {
  const flow = spread(whole, lowering);
  const inputs = [send(flow, { kind: "forward" }, lowering)];
  return (columns) => {
    const renames = columns.map((output, at) => ({ output, expr: flow.columns[at] }));
    for (const { output, expr } of renames) lowering.identities.defineChoice(output, [expr]);
    return startFlow({ kind: "links", inputs }, projectFacts(flow, renames), flow.branches[0].parallelism);
  };
}
