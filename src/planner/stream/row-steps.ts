import { SqlError } from "../../common/errors.js";
import { and, isVolatile } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { somePart } from "../../expr/walk.js";
import { idsOf, readsAny, readsOnly } from "../columns.js";
import type { Expand, Project, Unnest } from "../plan.js";
import { exprsOf } from "../tree.js";
import { type Facts, timeAttributeOf } from "./facts.js";
import { place, spread } from "./exchanges.js";
import { append, project } from "./flow.js";
import type { Flow, Lowering } from "./lowering.js";
import { withExactRetractions } from "./stateful.js";

export function filterRows(input: Flow, conditions: readonly Expr[], lowering: Lowering): Flow {
  if (conditions.length === 0) return input;
  const condition = and(conditions);
  const flow = place(readyToDecide(input, [condition], lowering), lowering);
  const keepsPairs = flow.uniqueKey !== null && readsOnly(condition, idsOf(flow.uniqueKey));
  const updates = flow.updates && { ...flow.updates, paired: flow.updates.paired && keepsPairs };
  const added = conditions.map((each) => ({ text: lowering.identities.expr(each), onUpdates: updates !== null }));
  return append(flow, { kind: "filter", condition }, { updates, filters: added.concat(flow.filters ?? []) }, lowering);
}

export function addRowStep(input: Flow, plan: Project | Expand | Unnest, lowering: Lowering): Flow {
  const { identities } = lowering;
  if (plan.kind === "project") {
    const computes = plan.assignments.some(({ expr }) => expr.kind !== "column");
    const flow = readyToEvaluate(computes ? place(input, lowering) : input, exprsOf(plan), lowering);
    return project(flow, plan.assignments, lowering);
  }
  const flow = place(readyToDecide(input, exprsOf(plan), lowering), lowering);
  if (plan.kind === "unnest") {
    const { kind, collection, item, ordinality, outer } = plan;
    identities.define(item, `UNNEST(${identities.expr(collection)})`);
    if (ordinality) identities.define(ordinality, `ORDINALITY(${identities.expr(collection)})`);
    const columns = flow.columns.concat(item, ordinality ?? []);
    return append(flow, { kind, collection, item, ordinality, outer }, { columns, uniqueKey: null }, lowering);
  }
  const { kind, columns, variants } = plan;
  const roles = new Map(flow.roles);
  columns.forEach((column, index) => {
    identities.defineChoice(
      column,
      variants.map((variant) => variant[index]),
    );
    const source = commonColumnOf(plan, index);
    const role = source && roles.get(source.id);
    if (role) roles.set(column.id, role);
  });
  const facts = { columns: flow.columns.concat(columns), roles, uniqueKey: null };
  return append(flow, { kind, columns, variants }, facts, lowering);
}

/** The column that every variant has at this position, as a key that is in every grouping set does. */
export function commonColumnOf({ variants }: Expand, index: number): ColumnRef | undefined {
  const first = variants[0][index];
  const isSame = (expr: Expr): boolean => expr.kind === "column" && first.kind === "column" && expr.id === first.id;
  return first.kind === "column" && variants.every((variant) => isSame(variant[index])) ? first : undefined;
}

/** For expressions that decide which rows there are, and so must treat a retraction as they treated its row. */
export function readyToDecide(input: Flow, exprs: readonly Expr[], lowering: Lowering): Flow {
  const flow = readyToEvaluate(input, exprs, lowering);
  refuseVolatile(flow, exprs);
  return exprs.some((expr) => readsAny(expr, flow.unstable)) ? withExactRetractions(flow, lowering) : flow;
}

export function refuseVolatile({ updates }: Pick<Facts, "updates">, exprs: readonly Expr[]): void {
  if (updates === null || !exprs.some(isVolatile)) return;
  throw new SqlError(
    `A condition that reads the clock or chance cannot be applied to the updates of ${updates.cause.operator}: it ` +
      "would not treat a row alike when the row is taken back. Compute the value in a subquery that comes before them.",
  );
}

/** Checks the uses of CURRENT_WATERMARK. After a union, it is the lowest of the inputs' watermarks. */
export function readyToEvaluate(flow: Flow, exprs: readonly Expr[], lowering: Lowering): Flow {
  let readsWatermark = false;
  const isMisuse = (part: Expr): boolean => {
    if (part.kind !== "call" || part.name !== "CURRENT_WATERMARK") return false;
    readsWatermark = true;
    const [time] = part.args;
    if (time.kind === "column" && timeAttributeOf(flow, time)?.domain === "event") return false;
    throw new SqlError("CURRENT_WATERMARK needs an event-time attribute: a column with a WATERMARK.", part.position);
  };
  for (const expr of exprs) somePart(expr, isMisuse);
  return readsWatermark ? spread(flow, lowering) : flow;
}
