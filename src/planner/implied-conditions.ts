import { sameType } from "../data/types.js";
import { and, or } from "../expr/build.js";
import type { ColumnId, ColumnRef, Expr } from "../expr/expr.js";
import { isSafe } from "../expr/safety.js";
import { COMPARISONS } from "../expr/simplify.js";
import { exprKey, operandsOf, substitute } from "../expr/walk.js";
import { type ColumnSet, outputIdsOf, readsAny, readsOnly } from "./columns.js";
import { conjunctsOf, equivalenceClasses, withoutWidening } from "./conditions.js";
import type { Plan } from "./plan.js";

/** A longer IN list costs more to repeat than it saves. */
const MAX_COPIED_ARGUMENTS = 1000;

/** From `a = b` and `a < 5` follows `b < 5`. The bound may be among `conditions`, or already hold in one of `inputs`. */
export function impliedByEqualities(
  equalities: readonly Expr[],
  conditions: readonly Expr[],
  inputs: readonly Plan[],
): Expr[] {
  const stated = new Map<ColumnId, Expr[]>();
  for (const condition of conditions) {
    const id = boundedColumn(condition);
    if (id !== undefined && !stated.get(id)?.push(condition)) stated.set(id, [condition]);
  }
  const boundsOn = (column: ColumnRef): Expr[] =>
    (stated.get(column.id) ?? []).concat(inputs.flatMap((input) => boundsIn(input, column)));
  const moved = (bound: Expr, from: ColumnRef, to: ColumnRef): Expr => substitute(bound, new Map([[from.id, to]]));

  return equivalenceClasses(equalities).flatMap((equal) => {
    const [first] = equal;
    const columns = equal.filter(({ type }) => sameType(type, first.type));
    const bounds = columns.flatMap((column) => boundsOn(column).map((bound) => moved(bound, column, first)));
    const distinct = [...new Map(bounds.map((bound) => [exprKey(bound), bound])).values()];
    return columns.flatMap((column) => distinct.map((bound) => moved(bound, first, column)));
  });
}

/** The column that a condition compares with constants, if that is all it does. */
function boundedColumn(condition: Expr): ColumnId | undefined {
  if (condition.kind !== "call" || !(COMPARISONS.has(condition.name) || condition.name === "IN")) return undefined;
  const { args } = condition;
  const subject = withoutWidening(args[0]);
  const isBound = args.length <= MAX_COPIED_ARGUMENTS && args.slice(1).every((arg) => arg.kind === "literal");
  return isBound && subject.kind === "column" ? subject.id : undefined;
}

/** The comparisons with constants that every row of a plan is known to pass. */
function boundsIn(plan: Plan, column: ColumnRef): Expr[] {
  if (!outputIdsOf(plan).has(column.id)) return [];
  switch (plan.kind) {
    case "filter":
      return boundsIn(plan.input, column).concat(
        conjunctsOf(plan.condition).filter((each) => boundedColumn(each) === column.id),
      );
    case "join":
      if (plan.type === "full") return [];
      return boundsIn(plan.left, column).concat(plan.type === "inner" ? boundsIn(plan.right, column) : []);
    default:
      return "input" in plan ? boundsIn(plan.input, column) : [];
  }
}

/** From `(a = 1 AND x = 2) OR (a = 3 AND x = 4)` follows `a = 1 OR a = 3`, which reads only `columns`. */
export function impliedOn(columns: ColumnSet, conditions: readonly Expr[]): Expr[] {
  const applies = (part: Expr): boolean => readsAny(part, columns) && readsOnly(part, columns) && isSafe(part);
  return conditions.flatMap((condition) => {
    const alternatives = operandsOf("OR", condition).map((each) => operandsOf("AND", each).filter(applies));
    return alternatives.length > 1 && alternatives.every((parts) => parts.length > 0)
      ? [or(alternatives.map(and))]
      : [];
  });
}
