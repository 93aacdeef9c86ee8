import { assert } from "../../common/assert.js";
import { and } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { conjunctsOf, type Equality, type JoinCondition, splitJoinCondition } from "../conditions.js";
import type { Join } from "../plan.js";
import type { StateIdentity, StreamJoin, StreamJoinType } from "../stream-operators.js";
import { attached, type Cause, type Facts, rolesOfWindow, windowAmong, type WindowColumns } from "./facts.js";
import { keyAfterShuffle } from "./exchanges.js";
import { materialise, newUpdates } from "./flow.js";
import type { Flow, Lowering } from "./lowering.js";
import { refuseVolatile } from "./row-steps.js";
import { addStateful, inStoredOrder, type KeyedFlow, withExactRetractions } from "./stateful.js";
import { timeBoundsOf } from "./time-bounds.js";

type Sides = readonly [Flow, Flow];

/** What every kind of join has in common. */
export interface PreparedJoin<Type extends string> {
  readonly join: StreamJoin<Type>;
  readonly inputs: readonly KeyedFlow[];
  readonly columns: readonly ColumnRef[];
  readonly partitioning: Facts["partitioning"];
  readonly shape: StateIdentity["shape"];
}

const OUTER_FIX = "bound the join by time attributes, or join the windows of both sides";

const CAUSES: Partial<Record<StreamJoinType, Cause>> = {
  left: { operator: "an outer join", fix: OUTER_FIX },
  full: { operator: "an outer join", fix: OUTER_FIX },
  anti: { operator: "NOT EXISTS, NOT IN or EXCEPT", fix: "compare the windows of both sides" },
  mark: { operator: "a subquery" },
  single: { operator: "a subquery" },
};

export function lowerJoin(plan: Join, lowering: Lowering): Flow {
  const { type, mark } = plan;
  assert(type !== "right", "right joins are mirrored");
  const exact = (side: Join["left"]): Flow => withExactRetractions(lowering.lower(side), lowering);
  const sides: Sides = [exact(plan.left), exact(plan.right)];
  if (mark) lowering.identities.define(mark, "EXISTS");
  const onlyInserts = sides.every(({ updates }) => updates === null);
  const timed =
    onlyInserts && (joinWindows({ ...plan, type }, sides, lowering) ?? joinIntervals(plan, sides, lowering));
  if (timed) return timed;

  const cause = sides[0].updates?.cause ?? sides[1].updates?.cause ?? CAUSES[type];
  const updates = cause ? newUpdates(cause, false, lowering) : null;
  refuseVolatile({ updates }, [plan.condition]);
  const { join, inputs, shape, ...output } = prepareJoin({ type, mark }, sides, splitJoinCondition(plan), lowering);
  const uniqueKey = type === "semi" || type === "anti" ? keyAfterShuffle(inputs[0].flow, inputs[0].keys) : null;
  const operator = { kind: "regular-join", ...join } as const;
  return addStateful({ operator, inputs, output: { ...output, updates, uniqueKey }, shape }, lowering);
}

export function prepareJoin<Type extends StreamJoinType>(
  { type, mark }: { readonly type: Type; readonly mark?: ColumnRef },
  sides: Sides,
  condition: JoinCondition,
  lowering: Lowering,
): PreparedJoin<Type> {
  const { identities } = lowering;
  const inputs = (["left", "right"] as const).map((side, index) => {
    const [flow, keys] = materialise(
      sides[index],
      condition.keys.map((key) => key[side]),
      lowering,
    );
    return { flow: inStoredOrder(flow, lowering), keys };
  });
  const [left, right] = inputs.map(({ flow }) => flow.columns);
  const residual = condition.residual.length > 0 ? and(condition.residual) : null;
  const nullsEqual = condition.keys.map((key) => key.nullsEqual);
  return {
    join: { type, nullsEqual, residual },
    inputs,
    columns: type === "semi" || type === "anti" ? left : left.concat(mark ?? right),
    partitioning: type === "full" ? null : inputs[0].keys,
    shape: {
      join: nullsEqual.includes(true) ? `${type}, NULL keys equal: ${nullsEqual.join(", ")}` : type,
      "left columns": identities.columns(left),
      "right columns": identities.columns(right),
      // Only a join that treats rows without a match differently remembers what matched.
      ...(type !== "inner" && { condition: residual ? identities.expr(residual) : "none" }),
    },
  };
}

function joinWindows(
  plan: Join & { readonly type: StreamJoinType },
  sides: Sides,
  lowering: Lowering,
): Flow | undefined {
  const { keys, residual } = splitJoinCondition(plan);
  const windows = equatedWindows(keys, sides);
  if (windows === undefined) return undefined;
  const [left, right] = windows;
  const others = keys.filter((key) => !equates(key, left.end, right.end));
  const { join, inputs, shape, ...output } = prepareJoin(plan, sides, { keys: others, residual }, lowering);
  // A side that can be padded with NULLs no longer says which window a row is in.
  const roles = new Map([
    ...(plan.type === "full" ? [] : rolesOfWindow(sides[0], left.window)),
    ...(plan.type === "inner" ? rolesOfWindow(sides[1], right.window) : []),
  ]);
  return addStateful(
    {
      operator: { kind: "window-join", ...join, windows: [attached(left), attached(right)] },
      inputs,
      output: { ...output, roles },
      shape: { ...shape, window: `${left.window.description} = ${right.window.description}` },
    },
    lowering,
  );
}

function equatedWindows(keys: readonly Equality[], sides: Sides): [WindowColumns, WindowColumns] | undefined {
  const columnsOf = (exprs: readonly Expr[]): ColumnRef[] => exprs.filter((expr) => expr.kind === "column");
  const left = windowAmong(sides[0], columnsOf(keys.map((key) => key.left)));
  const right = windowAmong(sides[1], columnsOf(keys.map((key) => key.right)));
  if (!left || !right) return undefined;
  const isAlike = left.window.domain === right.window.domain && left.window.isLocalTime === right.window.isLocalTime;
  const isEquated = (["start", "end"] as const).every((bound) =>
    keys.some((key) => equates(key, left[bound], right[bound])),
  );
  return isAlike && isEquated ? [left, right] : undefined;
}

function equates({ left, right }: Equality, a: ColumnRef, b: ColumnRef): boolean {
  return left.kind === "column" && left.id === a.id && right.kind === "column" && right.id === b.id;
}

function joinIntervals(plan: Join, sides: Sides, lowering: Lowering): Flow | undefined {
  const { type } = plan;
  const found = timeBoundsOf(conjunctsOf(plan.condition), ...sides);
  if (found === undefined || (type !== "inner" && type !== "left" && type !== "full")) return undefined;
  const { others, ...bounds } = found;
  const condition = splitJoinCondition({ ...plan, condition: and(others) });
  const { join, inputs, shape, ...output } = prepareJoin({ type }, sides, condition, lowering);
  const [left, right] = bounds.times.map(({ column }) => lowering.identities.expr(column));
  const roles: Facts["roles"] = new Map(
    bounds.times.map(({ column, domain }) => [column.id, { kind: "time", domain }]),
  );
  return addStateful(
    {
      operator: { kind: "interval-join", ...join, ...bounds },
      inputs,
      output: { ...output, roles },
      shape: { ...shape, interval: `${left} - ${right} from ${bounds.lowerMs} to ${bounds.upperMs} ms` },
    },
    lowering,
  );
}
