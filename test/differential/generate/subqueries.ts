import { aggregate, sortKey } from "./aggregates.js";
import type { Dice } from "./dice.js";
import { COMPARISONS, type Expressions } from "./expressions.js";
import type { Queries } from "./queries.js";
import type { Relations } from "./relations.js";
import { type Column, MAX_PAIRS, type Place, type Scope } from "./scope.js";
import { cast, type Expr, infix, NOTHING, optional, sql, typed } from "./term.js";
import { arithmeticType, BOOLEAN, INT, isExact, type Type } from "./types.js";

/** Writes the expressions that hold a query. */
export class Subqueries {
  constructor(
    private readonly dice: Dice,
    private readonly expressions: Expressions,
    private readonly relations: Relations,
    private readonly queries: Queries,
  ) {}

  condition(subject: Column, scope: Scope): Expr {
    const { dice, queries } = this;
    const not = dice.pick(["", "NOT "]);
    const place = this.placeIn(scope);
    const candidates = (where = place) => queries.query(where, [subject.type]).term;
    const quantified = (operator: string, quantifier: string, query = candidates()) =>
      typed(BOOLEAN, sql`(${subject} ${operator} ${quantifier} (${query}))`, "quantified");
    // Without a correlation, IN is a hash join, and can read a large table.
    const forIn =
      subject.type.family !== "floating" && dice.chance(0.4) ? { ...place, outer: [], maxRows: MAX_PAIRS / 5 } : place;
    const second = dice.pick(scope.own);
    const pairIn = () => {
      const pairs = queries.query(place, [subject.type, second.type]).term;
      return typed(BOOLEAN, sql`((${subject}, ${second}) ${not}IN (${pairs}))`, "pair in");
    };
    return dice.choose(
      [0.7, pairIn],
      [3, () => typed(BOOLEAN, sql`(${not}EXISTS (${queries.query(place, [INT]).term}))`)],
      [
        !scope.isGrouped && 1,
        () => this.keyed(scope, (rest) => typed(BOOLEAN, sql`(${not}EXISTS (SELECT 1 ${rest}))`)),
      ],
      [3, () => typed(BOOLEAN, sql`(${subject} ${not}${"IN"} (${candidates(forIn)}))`, "quantified")],
      [2, () => quantified(dice.pick(COMPARISONS), dice.pick(["ANY", "ALL"]))],
      [2, () => infix(BOOLEAN, subject, dice.pick(COMPARISONS), this.scalar(subject.type, scope))],
    );
  }

  scalar(type: Type, scope: Scope): Expr {
    const { dice, expressions } = this;
    const place = this.placeIn(scope);
    const { scope: inner, term: rest } = this.queries.filtered(place);
    const having = () => (dice.chance(0.15) ? optional(sql` HAVING COUNT(*) ${dice.pick(COMPARISONS)} 1`) : NOTHING);
    const aggregated = (own: Scope) => aggregate(expressions, own, NOTHING, type);
    const dividing = (tested: Expr): Expr => {
      // What reads no outer row is computed whether or not any needs it, so no condition guards it.
      const divisor = scope.own.some((column) => column === tested)
        ? tested
        : { ...typed(INT, sql`NULLIF(${tested}, 0)`), simpler: [] };
      const quotient = infix(
        arithmeticType("/", INT, divisor.type),
        cast(dice.pick(inner.own.filter((each) => isExact(each.type))) ?? divisor, INT),
        "/",
        divisor,
      );
      const value = dice.pick([
        sql`MAX(${infix(quotient.type, quotient, "+", sql`CASE WHEN ${inner.own[0]} IS NULL THEN 1 ELSE 0 END`)}) ${rest}`,
        sql`COUNT(*) FROM ${this.relations.table(place).term} WHERE ${infix(quotient.type, sql`id`, "/", divisor)} > 1`,
      ]);
      return cast(typed(quotient.type, sql`(SELECT ${value})`), type);
    };
    return dice.choose(
      [5, () => typed(type, sql`(SELECT ${aggregated(inner)} ${rest}${having()})`)],
      [
        1,
        () =>
          typed(
            type,
            sql`(SELECT COALESCE(${aggregated(inner)}, ${expressions.of(type, { ...inner, own: place.outer.length > 0 ? place.outer : [expressions.constant(type)], depth: 0 }, 0)}) ${rest})`,
          ),
      ],
      [
        2,
        () =>
          typed(
            type,
            sql`(SELECT ${expressions.of(type, { ...inner, depth: 0 }, 1)} ${rest} ORDER BY ${sortKey(1, dice)} LIMIT 1)`,
          ),
      ],
      [
        !scope.isGrouped && 1,
        () => this.keyed(scope, (keyed, own) => typed(type, sql`(SELECT ${aggregated(own)} ${keyed})`)),
      ],
      [
        this.queries.mode === "batch" && !scope.isGrouped && isExact(type) && 1,
        () => expressions.guarded(scope, dividing),
      ],
    );
  }

  /** Correlated by a key that seldom repeats, so that both sides may be large. */
  private keyed(scope: Scope, use: (rest, inner: Scope) => Expr): Expr {
    const { dice, expressions } = this;
    const table = this.relations.table({ maxRows: Infinity });
    const inner = { own: table.columns, outer: scope.own, rows: table.rows, depth: 0 };
    const keys = table.columns.filter(
      ({ repeats, type }) => repeats! * scope.rows <= MAX_PAIRS && type.family !== "floating",
    );
    const key = expressions.link(keys, scope.own, "=") ?? sql`${table.columns[0]} = 1`;
    const more = dice.chance(0.5) ? optional(sql` AND ${expressions.condition(inner, 1)}`) : NOTHING;
    return use(sql`FROM ${table.term} WHERE ${key}${more}`, inner);
  }

  private placeIn(scope: Scope): Place {
    const outer = scope.isGrouped || this.dice.chance(0.2) ? [] : [...scope.own, ...scope.outer];
    return { outer, depth: scope.depth - 1, maxRows: MAX_PAIRS / Math.max(scope.rows, 50), times: scope.rows };
  }
}
