import { isVolatile } from "../../expr/build.js";
import type { Assignment, ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { substitute } from "../../expr/walk.js";
import { idsOf, outputIdsOf, readsAny, readsOnly } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import {
  type Aggregate,
  type Expand,
  type Filter,
  passThrough,
  type Plan,
  type Project,
  type TimeWindow,
} from "../plan.js";
import { commonColumnOf } from "./row-steps.js";

type Step = Filter | Project | Expand;

/** An aggregate that can assign its rows to windows itself, since nothing before it needs to know them. */
export interface AssignedWindow {
  readonly window: TimeWindow;
  /** What lay between the window and the aggregate, without the window's columns. Their inputs are stale. */
  readonly steps: readonly Step[];
  readonly groupBy: readonly ColumnRef[];
  /** The other keys, and conditions, in terms of the window's bounds. */
  readonly derivedKeys: readonly Assignment[];
  readonly conditions: readonly Expr[];
}

export function assignedWindowOf({ input, keys, aggregates }: Aggregate): AssignedWindow | undefined {
  const between: Step[] = [];
  let window: Plan = input;
  for (; window.kind === "filter" || window.kind === "project" || window.kind === "expand"; window = window.input) {
    between.unshift(window);
  }
  if (window.kind !== "time-window") return undefined;
  const separation = new Separation(window);
  if (!between.every((step) => separation.add(step))) return undefined;

  const { derived, steps, conditions } = separation;
  const groupBy = keys.filter(({ id }) => !derived.has(id));
  const derivedKeys = keys.flatMap((output) =>
    derived.has(output.id) ? [{ output, expr: derived.get(output.id)! }] : [],
  );
  const isKey = ({ id }: ColumnRef): boolean =>
    derivedKeys.some(({ expr }) => expr.kind === "column" && expr.id === id);
  const readsWindow = aggregates.some(({ args, filter }) => args.concat(filter ?? []).some(separation.readsWindow));
  if (readsWindow || !isKey(window.start) || !isKey(window.end)) return undefined;
  if (window.window.kind === "session") {
    // A row that is filtered out later still holds its session together.
    const grouped = idsOf(groupBy);
    if (steps.some(({ kind }) => kind === "filter") || !window.window.partitionBy.every(({ id }) => grouped.has(id))) {
      return undefined;
    }
  }
  return { window, steps, groupBy, derivedKeys, conditions };
}

/** Sorts what steps compute into that which depends only on the window, and that which does not depend on it. */
class Separation {
  readonly derived: Map<ColumnId, Expr>;
  readonly steps: Step[] = [];
  readonly conditions: Expr[] = [];

  constructor(private readonly window: TimeWindow) {
    this.derived = new Map([window.start, window.end].map((bound) => [bound.id, bound]));
  }

  readonly readsWindow = (expr: Expr): boolean => readsAny(expr, new Set(this.derived.keys()));

  /** Gives false if the step mixes the two. */
  add(step: Step): boolean {
    if (step.kind === "expand") return this.addExpand(step);
    const ids = new Set(this.derived.keys());
    const isDerived = (expr: Expr): boolean => readsAny(expr, ids);
    const exprs = step.kind === "filter" ? conjunctsOf(step.condition) : step.assignments.map(({ expr }) => expr);
    if (exprs.some((expr) => isDerived(expr) && (!readsOnly(expr, ids) || isVolatile(expr)))) return false;
    if (step.kind === "filter") {
      this.conditions.push(...exprs.filter(isDerived).map((expr) => substitute(expr, this.derived)));
      for (const condition of exprs) if (!isDerived(condition)) this.steps.push({ ...step, condition });
      return true;
    }
    for (const { output, expr } of step.assignments) {
      if (isDerived(expr)) this.derived.set(output.id, substitute(expr, this.derived));
    }
    const { time } = this.window;
    const assignments = step.assignments.filter(({ expr }) => !isDerived(expr));
    this.steps.push({
      ...step,
      assignments: outputIdsOf(step).has(time.id) ? assignments : [...assignments, passThrough(time)],
    });
    return true;
  }

  private addExpand(step: Expand): boolean {
    step.columns.forEach(({ id }, index) => {
      const expr = this.derived.get(commonColumnOf(step, index)?.id ?? -1);
      if (expr !== undefined) this.derived.set(id, expr);
    });
    const kept = <Item>(row: readonly Item[]): Item[] => row.filter((_, at) => !this.derived.has(step.columns[at].id));
    const variants = step.variants.map(kept);
    this.steps.push({ ...step, columns: kept(step.columns), variants });
    return !variants.flat().some(this.readsWindow);
  }
}
