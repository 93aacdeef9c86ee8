import { sameType } from "../data/types.js";
import { and, or } from "../expr/build.js";
import type { ColumnRef, Expr } from "../expr/expr.js";
import { isSafe } from "../expr/safety.js";
import { COMPARISONS } from "../expr/simplify.js";
import { operandsOf, substitute } from "../expr/walk.js";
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
  return equivalenceClasses(equalities).flatMap((columns) =>
    columns.flatMap((column) => {
      const source = inputs.find((input) => outputIdsOf(input).has(column.id));
      const bounds = conditions
        .filter((each) => isBoundOn(column, each))
        .concat(source ? boundsIn(source, column) : []);
      const others = columns.filter((other) => other !== column && sameType(other.type, column.type));
      return bounds.flatMap((bound) => others.map((other) => substitute(bound, new Map([[column.id, other]]))));
    }),
  );
}

function isBoundOn(column: ColumnRef, condition: Expr): boolean {
  if (condition.kind !== "call" || !(COMPARISONS.has(condition.name) || condition.name === "IN")) return false;
  const subject = withoutWidening(condition.args[0]);
  if (subject.kind !== "column" || subject.id !== column.id || condition.args.length > MAX_COPIED_ARGUMENTS)
    return false;
  return condition.args.slice(1).every((arg) => arg.kind === "literal");
}

/** The comparisons with constants that every row of a plan is known to pass. */
function boundsIn(plan: Plan, column: ColumnRef): Expr[] {
  if (!outputIdsOf(plan).has(column.id)) return [];
  switch (plan.kind) {
    case "filter":
      return boundsIn(plan.input, column).concat(conjunctsOf(plan.condition).filter((each) => isBoundOn(column, each)));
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
