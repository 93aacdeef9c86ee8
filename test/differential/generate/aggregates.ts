import { type Dice, times } from "./dice.js";
import type { Expressions } from "./expressions.js";
import type { Column, Scope } from "./scope.js";
import {
  call,
  cast,
  type Expr,
  infix,
  list,
  literal,
  NOTHING,
  optional,
  sql,
  type Term,
  typed,
  words,
} from "./term.js";
import { arithmeticType, BIGINT, decimal, DOUBLE, INT, isExact, SMALLINT, type Type } from "./types.js";

const DIRECTIONS = ["", " DESC", " ASC NULLS LAST", " DESC NULLS FIRST"];

export const sortKey = (key: Term | number, dice: Dice): Term => sql`${key}${dice.pick(DIRECTIONS)}`;

/** An aggregate whose result does not depend on the order of its input. With `over`, it is a window's. */
export function aggregate(expressions: Expressions, { own, rows }: Scope, over: Term = NOTHING, type?: Type): Expr {
  const { dice } = expressions;
  // An argument of outer columns alone would make it an aggregate of the outer query.
  const scope = { own, outer: [], rows, depth: 0 };
  const size = dice.pick([0, 0, 1, 2]);
  const make = (result: Type, name: string, argument: Term, mayBeDistinct = true): Expr => {
    const distinct = mayBeDistinct && dice.chance(0.2) ? optional(words("DISTINCT ")) : NOTHING;
    const filter = dice.chance(0.12) ? optional(sql` FILTER (WHERE ${expressions.condition(scope, 0)})`) : NOTHING;
    return typed(result, sql`${name}(${distinct}${argument})${filter}${over}`, "aggregate");
  };
  const extreme = (value: Expr) => make(value.type, dice.pick(["MIN", "MAX"]), value);
  const sum = (value: Expr) =>
    make(value.type.family === "decimal" ? decimal(38, value.type.scale!) : value.type, "SUM", value);
  const average = (value: Expr) =>
    make(value.type.family === "decimal" ? decimal(38, Math.max(6, value.type.scale!)) : value.type, "AVG", value);
  const summed = (value: Expr) => (dice.chance(0.7) ? sum(value) : average(value));
  /** Sums of these are exact, in any order. */
  const quarters = (): Expr => {
    const whole = cast(cast(expressions.exact(scope, size), SMALLINT), DOUBLE);
    return { ...infix(DOUBLE, whole, "*", literal(DOUBLE, "0.25")), simpler: [], isFixed: true };
  };
  const count = () =>
    dice.chance(0.5) ? make(BIGINT, "COUNT", words("*"), false) : make(BIGINT, "COUNT", expressions.any(scope, size));
  if (type !== undefined) {
    return dice.choose(
      [2, () => extreme(expressions.of(type, scope, size))],
      [isExact(type) && 2, () => expressions.asType(count(), type)],
      [isExact(type) && 2, () => expressions.asType(summed(expressions.exact(scope, size)), type)],
    );
  }
  const filteredQuotient = (): Expr => {
    const divisor = expressions.divisor(scope);
    const quotient = infix(arithmeticType("/", INT, divisor.type), expressions.of(INT, scope, 0), "/", divisor);
    return { ...typed(quotient.type, sql`MAX(${quotient}) FILTER (WHERE ${divisor} <> 0)${over}`), isFixed: true };
  };
  const spread = () =>
    make(SMALLINT, dice.pick(["VAR_POP", "STDDEV_SAMP"]), cast(expressions.exact(scope, size), SMALLINT));
  return dice.choose(
    [4, count],
    [0.5, filteredQuotient],
    [4, () => extreme(expressions.any(scope, size))],
    [4, () => summed(expressions.exact(scope, size))],
    [0.7, () => summed(quarters())],
    [expressions.usesOwnFunctions && 2, () => typed(SMALLINT, spread(), "own")],
  );
}

/** A call with OVER. Those that tell tied rows apart need `key`, which leaves no ties. */
export function windowCall(expressions: Expressions, scope: Scope, key: readonly Column[] | undefined): Expr {
  const { dice } = expressions;
  const columns = (count: number) => times(count, () => dice.pick(scope.own));
  const partition = dice.chance(0.7) ? optional(sql`PARTITION BY ${list(columns(dice.pick([1, 1, 2])))} `) : NOTHING;
  const fixed = (term: Term): Term => ({ ...term, isFixed: true });
  const over = (keys: readonly Column[], frame = "") =>
    sql` OVER (${partition}ORDER BY ${fixed(list(keys.map((each) => sortKey(each, dice))))}${frame})`;
  const [withTies, withoutTies] = [() => columns(dice.pick([1, 1, 2])), () => [...columns(dice.below(2)), ...key!]];
  const frame = (unit: string): string => {
    const bounds = [
      "UNBOUNDED PRECEDING",
      "4 PRECEDING",
      "1 PRECEDING",
      "CURRENT ROW",
      "1 FOLLOWING",
      "3 FOLLOWING",
      "UNBOUNDED FOLLOWING",
    ];
    const start = dice.below(bounds.length - 1);
    return ` ${unit} BETWEEN ${bounds[start]} AND ${bounds[dice.between(Math.max(start, 1), bounds.length - 1)]}`;
  };
  const numbers = scope.own.filter(({ type }) => type.name === "INT");
  const value = expressions.any({ ...scope, depth: 0 }, 1);
  const named = (type: Type, name: Term | string, window: Term) => typed(type, sql`${name}${window}`);
  const shifted = () =>
    call(
      value.type,
      dice.pick(["LAG", "LEAD"]),
      value,
      dice.below(4),
      ...(dice.chance(0.3) ? [expressions.constant(value.type)] : []),
    );
  // Some aggregates go through the whole frame for each row.
  const isSmall = scope.rows < 3000;
  return dice.choose(
    [3, () => named(BIGINT, dice.pick(["RANK()", "DENSE_RANK()"]), over(withTies()))],
    [1, () => named(DOUBLE, dice.pick(["PERCENT_RANK()", "CUME_DIST()"]), over(withTies()))],
    [2, () => aggregate(expressions, scope, sql` OVER (${partition})`)],
    [2, () => aggregate(expressions, scope, over(withTies()))],
    [
      isSmall && numbers.length > 0 && 3,
      () => aggregate(expressions, scope, over([dice.pick(numbers)], frame("RANGE"))),
    ],
    [key !== undefined && 2, () => named(BIGINT, dice.pick(["ROW_NUMBER()", "NTILE(3)"]), over(withoutTies()))],
    [key !== undefined && 2, () => named(value.type, { ...shifted(), type: undefined }, over(withoutTies()))],
    [
      key !== undefined && 1,
      () =>
        typed(
          value.type,
          sql`${dice.pick(["FIRST_VALUE", "LAST_VALUE"])}(${value})${over(withoutTies(), frame("ROWS"))}`,
          "first or last",
        ),
    ],
    [
      key !== undefined && 4,
      () =>
        aggregate(
          expressions,
          scope,
          over(withoutTies(), isSmall ? frame("ROWS") : " ROWS BETWEEN 5 PRECEDING AND 2 FOLLOWING"),
        ),
    ],
  );
}
