import { sortKey } from "./aggregates.js";
import { type Dice, times } from "./dice.js";
import { COMPARISONS, type Expressions } from "./expressions.js";
import type { Queries } from "./queries.js";
import { type Column, MAX_PAIRS, type Mode, type Place, type Query, type Relation } from "./scope.js";
import type { Table } from "./tables.js";
import { type Expr, infix, list, NOTHING, optional, sql, type Term, typed, words } from "./term.js";
import { timedQuery } from "./timed.js";
import { areComparable, BIGINT, BOOLEAN, type Type } from "./types.js";

const JOIN_KINDS = ["INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"];

export const selectList = (items: readonly Term[]): Term => list(items.map((item, at) => sql`${item} AS c${at}`));

/** Writes what stands after FROM. */
export class Relations {
  /** The WITH queries that may be read. */
  readonly named = new Map<string, Query>();
  private aliases = 0;

  constructor(
    private readonly dice: Dice,
    private readonly tables: readonly Table[],
    private readonly mode: Mode,
    private readonly expressions: Expressions,
    private readonly queries: Queries,
  ) {}

  from(place: Place): Relation {
    let relation = this.single(place);
    const joins = this.dice.pick(
      place.outer.length > 0 || place.depth === 0 ? [0, 0, 0, 1] : [0, 0, 0, 0, 0, 1, 1, 1, 2, 3],
    );
    for (let count = 0; count < joins; count++) relation = this.join(relation, place);
    return relation;
  }

  /** The last table, which has few rows or none, is picked least. */
  table({ maxRows }: Pick<Place, "maxRows">): Relation {
    const fitting = [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3]
      .map((at) => this.tables[at])
      .filter(({ size }) => size <= maxRows);
    const { name, columns, size } = this.dice.pick(fitting) ?? this.tables[3];
    const alias = this.newAlias();
    const own = columns.map(({ name, type, samples, repeats }) => ({ ...column(alias, name, type), samples, repeats }));
    // Keys say less than the other columns do, so those are listed twice and picked more often.
    return { term: sql`${name} AS ${alias}`, columns: [...own, ...own.slice(2)], rows: size, key: [own[0]] };
  }

  newAlias(): string {
    return `r${this.aliases++}`;
  }

  private single(place: Place): Relation {
    const { dice } = this;
    const named = [...this.named].filter(([, { rows }]) => rows <= place.maxRows);
    const inner = { ...place, depth: place.depth - 1 };
    const nested = (query: Query) => this.aliased(sql`(${query.term})`, query);
    return dice.choose(
      [10, () => this.table(place)],
      [named.length > 0 && 10, () => this.aliased(...dice.pick(named))],
      [place.depth > 0 && 3, () => nested(this.queries.query(inner))],
      [place.depth > 0 && 0.8, () => nested(this.topN(inner))],
      [
        this.mode !== "updates" && place.outer.length === 0 && (this.mode === "inserts" ? 3 : 0.4),
        () => nested(timedQuery(this, this.expressions, place)),
      ],
    );
  }

  private aliased(source: Term | string, { types, rows }: Query): Relation {
    const alias = this.newAlias();
    return { term: sql`${source} AS ${alias}`, columns: types.map((type, at) => column(alias, `c${at}`, type)), rows };
  }

  /** Rows that tie for a ROW_NUMBER are alike in all that is selected. */
  private topN(place: Place): Query {
    const { dice } = this;
    const { scope, term: rest, rows } = this.queries.filtered({ ...place, depth: 0 });
    const columns = times(3, () => dice.pick(scope.own));
    const rank = dice.pick(["ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK"]);
    const keys = (rank === "ROW_NUMBER" ? columns : columns.slice(2)).toReversed().map((key) => sortKey(key, dice));
    const partition = dice.chance(0.8) ? optional(sql`PARTITION BY ${columns[0]} `) : NOTHING;
    const items: Term = { ...selectList(columns), isFixed: true };
    const ranked = sql`SELECT ${items}, ${rank}() OVER (${partition}ORDER BY ${{ ...list(keys), isFixed: true }}) AS c3 ${rest}`;
    const types = [...columns.map(({ type }) => type), ...(dice.chance(0.6) ? [BIGINT] : [])];
    const bound = dice.pick(["<= 2", "<= 3", "= 1", "< 3", "BETWEEN 2 AND 3"]);
    return {
      term: sql`SELECT ${list(types.map((_, at) => `c${at}`))} FROM (${ranked}) AS ${this.newAlias()} WHERE c3 ${bound}`,
      types,
      rows,
    };
  }

  private join(left: Relation, place: Place): Relation {
    const { dice, expressions } = this;
    const joined = (right: Relation, rows: number, term: Term): Relation => ({
      term: { ...sql`${left.term} ${term}`, simpler: [0] },
      columns: [...left.columns, ...right.columns].map((each) => ({ ...each, repeats: undefined })),
      rows,
      key: left.key && right.key && [...left.key, ...right.key],
    });
    if (place.depth > 0 && dice.chance(0.12)) {
      const maxRows = place.maxRows / Math.max(left.rows, 1);
      const query = this.queries.query({
        outer: [...left.columns, ...place.outer],
        depth: place.depth - 1,
        maxRows,
        times: place.times * left.rows,
      });
      const right = this.aliased(sql`(${query.term})`, query);
      return joined(
        right,
        left.rows * Math.max(right.rows, 1),
        sql`${dice.pick(["INNER", "LEFT"])} JOIN LATERAL ${right.term} ON TRUE`,
      );
    }
    if (dice.chance(0.03) && 2 * left.rows <= place.maxRows) {
      const [first, alias] = [dice.pick(left.columns), this.newAlias()];
      const second = expressions.of(first.type, { own: left.columns, outer: [], rows: left.rows, depth: 0 }, 1);
      const right = {
        term: sql`UNNEST(ARRAY[${first}, ${second}]) AS ${alias} (c0)`,
        columns: [column(alias, "c0", first.type)],
        rows: 2,
      };
      return joined(right, 2 * left.rows, sql`CROSS JOIN ${right.term}`);
    }
    const right = this.single(place);
    const key = this.keyOf(left, right, place);
    if (key === undefined) return left;
    if (key.rows === left.rows * right.rows && dice.chance(0.08))
      return joined(right, key.rows, sql`CROSS JOIN ${right.term}`);
    const kind = dice.pick(JOIN_KINDS);
    const scope = {
      own: [...left.columns, ...right.columns],
      outer: kind === "INNER" ? place.outer : [],
      rows: key.rows,
      depth: 0,
    };
    const more = dice.choose<Term | undefined>(
      [10, () => undefined],
      [3, () => expressions.condition(scope, 1)],
      [1, () => expressions.link(left.columns, right.columns)],
    );
    const on = more ? sql`${key.condition}${optional(sql` AND ${more}`)}` : key.condition;
    return joined(
      right,
      key.rows + (kind === "INNER" ? 0 : left.rows + right.rows),
      sql`${kind} JOIN ${right.term} ON ${on}`,
    );
  }

  /** A condition under which the join is not too large. */
  private keyOf(left: Relation, right: Relation, place: Place): { condition: Expr; rows: number } | undefined {
    const pairs = left.rows * right.rows;
    const mayTryAll = pairs <= place.maxRows && pairs * place.times <= MAX_PAIRS;
    const keys = left.columns
      .flatMap((a) => right.columns.filter((b) => areComparable(a.type, b.type)).map((b) => [a, b]))
      .map(([a, b]) => ({
        a,
        b,
        rows: Math.min(left.rows * (b.repeats ?? right.rows), right.rows * (a.repeats ?? left.rows)),
      }))
      .filter(({ rows }) => rows <= place.maxRows);
    const key = this.dice.pick(keys);
    if (key === undefined) return undefined;
    const operator = mayTryAll
      ? this.dice.pick(["=", "=", "=", "=", "=", "=", "IS NOT DISTINCT FROM", ...COMPARISONS])
      : "=";
    const condition = infix(BOOLEAN, key.a, operator, key.b);
    return {
      condition: mayTryAll ? condition : { ...condition, simpler: [], isFixed: true },
      rows: operator === "=" ? key.rows : pairs,
    };
  }
}

export const column = (alias: string, name: string, type: Type): Column =>
  typed(type, words(`${alias}.${name}`), "column");
