import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { idsOf } from "../columns.js";
import type { PlannerContext } from "../context.js";
import type { Distribution } from "../job-graph.js";
import type { Exchange, Stage, StageInput, StageOperator } from "./stage.js";

/** For each key that rows were hashed by, in order, the columns that hold its value. */
export type Partitioning = readonly (readonly ColumnId[])[];

/** The rows of a plan, in stages that can still take more operators. */
export interface Flow {
  /** More than one after a union, whose inputs meet only when they must. */
  readonly branches: readonly Stage[];
  readonly columns: readonly ColumnRef[];
  readonly partitioning: Partitioning | null;
}

export type Routing =
  { readonly kind: "hash"; readonly keys: readonly ColumnRef[] } | Exclude<Distribution, { readonly kind: "hash" }>;

export function startFlow(
  input: StageInput,
  columns: readonly ColumnRef[],
  parallelism: number,
  slotSharingGroup?: string,
): Flow {
  const stage = { input, inputColumns: columns, steps: [], outputColumns: columns, parallelism, slotSharingGroup };
  return { branches: [stage], columns, partitioning: null };
}

export function isSingleTask({ branches }: Flow): boolean {
  return branches.length === 1 && branches[0].parallelism === 1;
}

export function append(flow: Flow, operator: StageOperator, columns: readonly ColumnRef[] = flow.columns): Flow {
  const branches = flow.branches.map((stage) => ({ ...stage, steps: [...stage.steps, { operator, columns }] }));
  return { ...flow, branches, columns };
}

/** Makes each expression a column, computing those that are not. */
export function materialise(flow: Flow, exprs: readonly Expr[], context: PlannerContext): [Flow, ColumnRef[]] {
  const columns = exprs.map((expr) =>
    expr.kind === "column" ? expr : context.newColumn({ name: "key", type: expr.type }),
  );
  const assignments = columns
    .map((output, index) => ({ output, expr: exprs[index] }))
    .filter((a) => a.output !== a.expr);
  if (assignments.length === 0) return [flow, columns];
  const all = flow.columns.concat(assignments.map(({ output }) => output));
  return [append(flow, { kind: "project", assignments }, all), columns];
}

/** Ends the flow's stages. The receiver gets `columns`, which include the flow's. */
export function send(
  flow: Flow,
  routing: Routing,
  mustBlock: boolean,
): { exchanges: Exchange[]; columns: readonly ColumnRef[] } {
  const [first] = flow.branches;
  const relayed = flow.branches.length === 1 && first.steps.length === 0 ? forwardedStage(first) : undefined;
  const stages = relayed ? [relayed] : flow.branches.map((stage) => ({ ...stage, outputColumns: flow.columns }));
  const columns = relayed ? first.inputColumns : flow.columns;
  const distribution: Distribution =
    routing.kind === "hash"
      ? { kind: "hash", keys: routing.keys.map((key) => columns.findIndex(({ id }) => id === key.id)) }
      : routing;
  return { exchanges: stages.map((from) => ({ from, distribution, mustBlock })), columns };
}

/** A stage that would only pass on a shared result is left out. */
function forwardedStage({ input }: Stage): Stage | undefined {
  const exchange = input.kind === "exchanges" ? input.exchanges[0] : undefined;
  return exchange?.distribution.kind === "forward" ? exchange.from : undefined;
}

/** Moves the rows to `parallelism` new tasks: by their keys, or evenly if there are none. */
export function shuffle(flow: Flow, keys: readonly ColumnRef[], parallelism: number, mustBlock: boolean = false): Flow {
  const routing = routingTo(parallelism, keys);
  const { exchanges, columns } = send(flow, routing, mustBlock);
  return {
    ...startFlow({ kind: "exchanges", exchanges }, columns, parallelism),
    columns: flow.columns,
    partitioning: routing.kind === "hash" ? keys.map(({ id }) => [id]) : null,
  };
}

export function routingTo(parallelism: number, keys: readonly ColumnRef[]): Routing {
  if (parallelism === 1) return { kind: "gather" };
  return keys.length > 0 ? { kind: "hash", keys } : { kind: "rebalance" };
}

/** Whether rows that agree on `keys` are already in one task. */
export function isGroupedBy(flow: Flow, keys: readonly ColumnRef[]): boolean {
  const ids = idsOf(keys);
  return isSingleTask(flow) || (flow.partitioning?.every((equal) => equal.some((id) => ids.has(id))) ?? false);
}

/** Notes that the second column of each pair has the first one's values. */
export function withAliases(
  partitioning: Partitioning | null,
  pairs: readonly (readonly [Expr, ColumnRef])[],
): Partitioning | null {
  const aliasesOf = (equal: readonly ColumnId[]): ColumnId[] =>
    pairs.filter(([known]) => known.kind === "column" && equal.includes(known.id)).map(([, alias]) => alias.id);
  return partitioning?.map((equal) => [...equal, ...aliasesOf(equal)]) ?? null;
}
