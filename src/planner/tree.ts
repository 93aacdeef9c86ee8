import type { AggregateCall, ColumnRef, Expr, FrameBound, SortKey } from "../expr/expr.js";
import { columnsIn, transform } from "../expr/walk.js";
import { inputsOfNode } from "../sql/plan-structure.js";
import { mapPatternInputs } from "../sql/row-pattern.js";
import { outputIdsOf, perNode, withoutRepeats } from "./columns.js";
import type { Apply, Plan } from "./plan.js";

export function inputsOf(plan: Plan): readonly Plan[] {
  if (plan.kind === "shared") return [];
  return plan.kind === "top-n" ? [plan.input] : inputsOfNode<Plan>(plan);
}

/** Gives the same node if no input changes. */
export function mapInputs(plan: Plan, change: (input: Plan, index: number) => Plan): Plan {
  const before = inputsOf(plan);
  const after = before.map(change);
  if (after.every((input, index) => input === before[index])) return plan;
  if (plan.kind === "join" || plan.kind === "temporal-join") return { ...plan, left: after[0], right: after[1] };
  if (plan.kind === "apply") return { ...plan, input: after[0], subquery: after[1] };
  if (plan.kind === "set-operation") {
    return { ...plan, inputs: plan.inputs.map(({ columns }, index) => ({ plan: after[index], columns })) };
  }
  return "input" in plan ? { ...plan, input: after[0] } : plan;
}

/** Rebuilds a plan from the leaves up. */
export function rewrite(plan: Plan, change: (node: Plan) => Plan): Plan {
  return change(mapInputs(plan, (input) => rewrite(input, change)));
}

/** Every node, parents first. The sources of shared nodes are not entered. */
export function nodesOf(plan: Plan): Plan[] {
  const nodes = [plan];
  for (const node of nodes) inputsOf(node).forEach((input) => nodes.push(input));
  return nodes;
}

interface PartMapping {
  readonly expr: (expr: Expr) => Expr;
  /** For a column that is read outside any expression, such as a sort key. */
  readonly read: (column: ColumnRef) => ColumnRef;
  readonly made: (column: ColumnRef) => ColumnRef;
}

/** Rebuilds one node, leaving its inputs alone. */
function mapParts(plan: Plan, mapping: PartMapping): Plan {
  const { expr, read, made } = mapping;
  const sortKey = (key: SortKey): SortKey => ({ ...key, column: read(key.column) });
  const bound = (end: FrameBound): FrameBound => (end.kind === "value" ? { ...end, limit: read(end.limit) } : end);
  const call = <Call extends AggregateCall>(each: Call): Call => ({
    ...each,
    args: each.args.map(expr),
    filter: each.filter && expr(each.filter),
    output: made(each.output),
  });
  switch (plan.kind) {
    case "scan":
      return { ...plan, columns: plan.columns.map(({ index, output }) => ({ index, output: made(output) })) };
    case "values":
      return { ...plan, columns: plan.columns.map(made), rows: plan.rows.map((row) => row.map(expr)) };
    case "shared":
      return { ...plan, columns: plan.columns.map(made) };
    case "filter":
      return { ...plan, condition: expr(plan.condition) };
    case "project": {
      const assignments = plan.assignments.map((each) => ({ expr: expr(each.expr), output: made(each.output) }));
      return { ...plan, assignments };
    }
    case "join":
      return { ...plan, condition: expr(plan.condition), mark: plan.mark && made(plan.mark) };
    case "temporal-join": {
      const versionTimes = plan.versionTimes.map(read);
      return { ...plan, condition: expr(plan.condition), time: plan.time && read(plan.time), versionTimes };
    }
    case "apply":
      return { ...plan, use: mapUse(plan.use, mapping), guard: plan.guard && read(plan.guard) };
    case "aggregate":
      return { ...plan, keys: plan.keys.map(read), aggregates: plan.aggregates.map(call) };
    case "expand":
      return { ...plan, columns: plan.columns.map(made), variants: plan.variants.map((row) => row.map(expr)) };
    case "over": {
      const calls = plan.calls.map(({ frame, ...each }) =>
        call({ ...each, frame: { ...frame, start: bound(frame.start), end: bound(frame.end) } }),
      );
      return { ...plan, partitionBy: plan.partitionBy.map(read), orderBy: plan.orderBy.map(sortKey), calls };
    }
    case "unnest": {
      const ordinality = plan.ordinality && made(plan.ordinality);
      return { ...plan, collection: expr(plan.collection), item: made(plan.item), ordinality };
    }
    case "time-window": {
      const shape = plan.window;
      const window = shape.kind === "session" ? { ...shape, partitionBy: shape.partitionBy.map(read) } : shape;
      return { ...plan, time: read(plan.time), window, start: made(plan.start), end: made(plan.end) };
    }
    case "match-recognize":
      return {
        ...plan,
        partitionBy: plan.partitionBy.map(read),
        time: read(plan.time),
        thenBy: plan.thenBy.map(sortKey),
        pattern: mapPatternInputs(plan.pattern, expr),
        measures: plan.measures.map((each) => ({ ...each, output: made(each.output) })),
      };
    case "sort":
      return { ...plan, keys: plan.keys.map(sortKey) };
    case "top-n":
      return { ...plan, partitionBy: plan.partitionBy.map(read), keys: plan.keys.map(sortKey) };
    case "limit":
      return plan;
    case "set-operation": {
      const inputs = plan.inputs.map((input) => ({ ...input, columns: input.columns.map(read) }));
      return { ...plan, inputs, columns: plan.columns.map(made) };
    }
  }
}

function mapUse(use: Apply["use"], { expr, made }: PartMapping): Apply["use"] {
  if (use.kind === "scalar") return use;
  if (use.kind === "lateral") return { ...use, condition: expr(use.condition) };
  if (use.kind === "exists") return { ...use, output: made(use.output) };
  return { ...use, test: expr(use.test), output: made(use.output) };
}

const unchanged = (column: ColumnRef): ColumnRef => column;

export function mapExprs(plan: Plan, expr: (expr: Expr) => Expr): Plan {
  return mapParts(plan, { expr, read: unchanged, made: unchanged });
}

/** Changes every column that one node mentions. */
export function mapColumns(plan: Plan, change: (column: ColumnRef) => ColumnRef): Plan {
  const expr = (whole: Expr): Expr => transform(whole, (part) => (part.kind === "column" ? change(part) : part));
  return mapParts(plan, { expr, read: change, made: change });
}

/** What one node evaluates, its keys included. */
export function exprsOf(plan: Plan): Expr[] {
  const exprs: Expr[] = [];
  const collect = <Part extends Expr>(part: Part): Part => {
    exprs.push(part);
    return part;
  };
  mapParts(plan, { expr: collect, read: collect, made: unchanged });
  return exprs;
}

/** The columns that a subquery reads from the queries around it. */
export const outerColumnsOf: (plan: Plan) => readonly ColumnRef[] = perNode((plan) => {
  const inputs = inputsOf(plan);
  const own = columnsIn(exprsOf(plan));
  if (plan.kind === "set-operation") return withoutRepeats(inputs.flatMap(outerColumnsOf));
  const read = withoutRepeats(own.concat(inputs.flatMap(outerColumnsOf)));
  return read.filter(({ id }) => !inputs.some((input) => outputIdsOf(input).has(id)));
});
