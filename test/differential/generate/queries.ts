import { aggregate, sortKey, windowCall } from "./aggregates.js";
import { type Dice, times } from "./dice.js";
import { Expressions } from "./expressions.js";
import { Relations, selectList } from "./relations.js";
import type { Column, Mode, Place, Query, Scope } from "./scope.js";
import { Subqueries } from "./subqueries.js";
import type { Table } from "./tables.js";
import { call, type Expr, list, NOTHING, optional, somePart, sql, type Term, toWeir, words } from "./term.js";
import { BIGINT, type Type } from "./types.js";

const MAX_ROWS = 40_000;
const SET_OPERATORS = ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"];

/** A query with one right answer. */
export function randomQuery(dice: Dice, tables: readonly Table[], mode: Mode): Query {
  return new Queries(dice, tables, mode).statement(tables[0].size > 1000);
}

export class Queries {
  private readonly expressions: Expressions;
  private readonly relations: Relations;

  constructor(
    private readonly dice: Dice,
    tables: readonly Table[],
    readonly mode: Mode,
  ) {
    this.expressions = new Expressions(dice, dice.chance(0.06), () => subqueries);
    this.relations = new Relations(dice, tables, mode, this.expressions, this);
    const subqueries: Subqueries = new Subqueries(dice, this.expressions, this.relations, this);
  }

  statement(hasLargeTables: boolean): Query {
    const { dice } = this;
    const place = {
      outer: [],
      depth: dice.pick([0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2]),
      maxRows: hasLargeTables ? MAX_ROWS : 3000,
      times: 1,
    };
    let prefix = NOTHING;
    if (dice.chance(0.1)) {
      const named = this.query({ ...place, depth: dice.below(2) });
      this.relations.named.set("w", named);
      prefix = optional(sql`WITH w AS (${named.term}) `);
    }
    let query = this.body(place);
    const isLimited = dice.chance(0.1);
    if (isLimited || (this.mode === "batch" && dice.chance(0.1))) query = this.ordered(query, isLimited);
    return { ...query, term: sql`${prefix}${query.term}` };
  }

  query(place: Place, types?: readonly Type[]): Query {
    const query = this.body(place, types);
    return this.dice.chance(0.1) ? this.ordered(query, true) : query;
  }

  /** FROM and WHERE. */
  filtered(place: Place): { term: Term; scope: Scope; rows: number; key?: readonly Column[] } {
    const { dice, expressions } = this;
    const { term, columns, rows, key } = this.relations.from(place);
    const scope = { own: columns, outer: place.outer, rows: Math.max(rows, 1) * place.times, depth: place.depth };
    const link = dice.chance(0.75) ? expressions.link(columns, place.outer) : undefined;
    const test = dice.chance(link ? 0.35 : 0.5) ? expressions.condition(scope, dice.below(3)) : undefined;
    const conditions = [link, test].filter((each) => each !== undefined);
    const where = conditions.length > 0 ? optional(sql` WHERE ${list(conditions.map(optional), " AND ")}`) : NOTHING;
    return { term: sql`FROM ${term}${where}`, scope, rows, key };
  }

  private body(place: Place, types?: readonly Type[], mayBeNarrower = false): Query {
    const { dice } = this;
    if (place.depth === 0 || !dice.chance(0.12)) return this.select(place, types, mayBeNarrower);
    const inner = { ...place, depth: place.depth - 1 };
    const first = this.query(inner, types);
    const second = this.body(inner, first.types, true);
    const term = { ...sql`(${first.term}) ${dice.pick(SET_OPERATORS)} (${second.term})`, simpler: [0] };
    return { term, types: first.types, rows: first.rows + second.rows };
  }

  /** By all columns, so that rows which tie are alike. */
  private ordered({ term, types, rows }: Query, isLimited: boolean): Query {
    const { dice } = this;
    const first = dice.below(types.length);
    const keys = list(types.map((_, at) => sortKey(1 + ((first + at) % types.length), dice)));
    const count = dice.pick([0, 1, 1, 2, 2, 3, 3, 5, 5, 8, 700]);
    const limit = isLimited ? ` LIMIT ${count}${dice.chance(0.3) ? ` OFFSET ${dice.between(1, 3)}` : ""}` : "";
    return {
      term: sql`${term} ORDER BY ${keys}${limit}`,
      types,
      rows: isLimited ? Math.min(rows, count) : rows,
      isOrdered: true,
    };
  }

  private select(place: Place, types: readonly Type[] | undefined, mayBeNarrower: boolean): Query {
    const { dice, expressions } = this;
    const { term: rest, scope, rows, key } = this.filtered(place);
    // Comparing a large result costs more than computing it.
    const grouping = dice.chance(rows > 3000 ? 0.7 : 0.3) ? this.grouping(scope) : undefined;
    const visible = grouping?.scope ?? scope;
    const item = (type?: Type): Expr => {
      if (type === undefined) {
        const hasWindow = this.mode === "batch" && dice.chance(0.1);
        return hasWindow
          ? windowCall(expressions, visible, grouping ? undefined : key)
          : expressions.any(visible, dice.below(4));
      }
      if (grouping && dice.chance(0.6)) return aggregate(expressions, scope, NOTHING, type);
      return mayBeNarrower ? expressions.within(type, visible, 1) : expressions.of(type, visible, dice.below(3));
    };
    const items = types?.map(item) ?? times(dice.between(1, 4), () => item());
    if (grouping && types === undefined) items.push(...visible.own.filter((each) => !items.includes(each)).slice(0, 3));
    const operation = grouping?.hasKeys === false ? "distinct of one row" : undefined;
    const distinct = dice.chance(0.1) ? optional({ ...words("DISTINCT "), operation }) : NOTHING;
    const term = sql`SELECT ${distinct}${selectList(items)} ${rest}${grouping?.term ?? NOTHING}`;
    return { term, types: items.map(({ type }) => type), rows: grouping ? Math.max(rows, 1) * grouping.sets : rows };
  }

  /** GROUP BY and HAVING, and the keys and aggregates that can be read after them. */
  private grouping(scope: Scope): { term: Term; scope: Scope; sets: number; hasKeys: boolean } {
    const { dice, expressions } = this;
    const hasSets = dice.chance(0.18);
    const candidates = times(dice.pick([0, 1, 1, 1, 2, 2, 3]), () =>
      expressions.any({ ...scope, outer: [], depth: 0 }, hasSets || dice.chance(0.7) ? 0 : 1),
    );
    const readsColumn = (key: Expr) => somePart(key, ({ operation }) => operation === "column");
    const keys = [...new Map(candidates.filter(readsColumn).map((key) => [toWeir(key), key])).values()];
    const results = times(dice.between(1, 3), () => aggregate(expressions, scope));
    let groupBy = list(keys);
    if (hasSets && keys.length > 0) {
      const subset = () => sql`(${list(keys.filter(() => dice.chance(0.5)))})`;
      groupBy = dice.pick([
        sql`ROLLUP (${groupBy})`,
        sql`CUBE (${groupBy})`,
        sql`GROUPING SETS ((${groupBy}), ${subset()}, ${subset()})`,
      ]);
      if (scope.outer.length > 0) groupBy = { ...groupBy, operation: "correlated grouping sets" };
      results.push(call(BIGINT, "GROUPING", ...keys.slice(0, dice.between(1, keys.length))));
    }
    const sets = hasSets ? 2 ** keys.length + 1 : 1;
    const grouped = { ...scope, own: [...keys, ...results], rows: scope.rows * sets, isGrouped: true };
    const test = dice.chance(0.25) ? optional(expressions.condition(grouped, 1)) : NOTHING;
    // By design, an aggregate of a stream has no row until its first input, except in a subquery.
    const hasInput = this.mode !== "batch" && keys.length === 0 && scope.outer.length === 0 ? "COUNT(*) > 0" : "";
    const having: Term = { parts: [list([hasInput, test], " AND ")], print: ([text]) => text && ` HAVING ${text}` };
    const hasKeys = keys.length > 0;
    return { term: sql` GROUP BY ${hasKeys ? groupBy : "()"}${having}`, scope: grouped, sets, hasKeys };
  }
}
