import { aggregate, sortKey } from "./aggregates.js";
import { times } from "./dice.js";
import type { Expressions } from "./expressions.js";
import { column, type Relations, selectList } from "./relations.js";
import type { Place, Query, Relation } from "./scope.js";
import { type Expr, list, NOTHING, optional, sql, type Term, toWeir, typed } from "./term.js";
import { BIGINT, TIMESTAMP } from "./types.js";

const seconds = (count: number) => `INTERVAL '${count}' SECOND`;
const fixed = <T extends Term>(term: T): T => ({ ...term, isFixed: true, simpler: [] });

/** A query on event time, which a stream of inserts runs with operators of its own. No row is late for any. */
export function timedQuery(relations: Relations, expressions: Expressions, place: Place): Query {
  const { dice } = expressions;
  const size = { maxRows: Math.min(place.maxRows / 4, 3000) };
  const [left, right] = [relations.table(size), relations.table(size)];
  const [id, ts] = left.columns.map(fixed);
  const key = fixed(dice.pick(left.columns.slice(2)));
  const scope = { own: left.columns, outer: [], rows: left.rows, depth: 0 };
  const select = (items: Expr[], rest: Term, rows = left.rows): Query => ({
    term: sql`SELECT ${selectList(items)} FROM ${rest}`,
    types: items.map(({ type }) => type),
    rows,
  });
  const aggregates = (over?: Term) => times(dice.between(1, 3), () => aggregate(expressions, scope, over));
  const slide = dice.between(3, 7);
  const windowed = (table: Relation, kind: string) => {
    const [name, alias] = table.term.parts.map(toWeir);
    const partition = kind === "SESSION" ? toWeir(key).split(".")[1] : "";
    const lengths = kind === "HOP" || kind === "CUMULATE" ? [slide, 3 * slide] : [slide];
    const print = () =>
      `${kind}(TABLE ${name}${partition && ` PARTITION BY ${partition}`}, DESCRIPTOR(ts), ${lengths.map(seconds).join(", ")})`;
    const call = fixed({ ...list([name, partition, ...lengths]), print, operation: kind });
    const bounds = ["window_start", "window_end"].map((bound) => fixed(column(alias, bound, TIMESTAMP)));
    return { term: sql`${call} AS ${alias}`, bounds };
  };
  const joinKind = dice.pick(["INNER", "LEFT", "RIGHT", "FULL"]);
  const sameKey = sql`${left.columns[2]} = ${right.columns[2]}`;
  const pairs = Math.min(left.rows * right.rows, 8 * left.rows) + left.rows + right.rows;

  const windowAggregate = (): Query => {
    const { term, bounds } = windowed(left, dice.pick(["TUMBLE", "HOP", "CUMULATE", "SESSION"]));
    return select([key, ...bounds, ...aggregates()], sql`${term} GROUP BY ${list([key, ...bounds])}`, 3 * left.rows);
  };
  const groupWindow = (): Query => {
    const window = (name: string, operation: string) =>
      fixed(typed(TIMESTAMP, sql`${name}(${ts}, INTERVAL '${slide}' SECOND)`, operation));
    const rest = sql`${left.term} GROUP BY ${key}, ${window("TUMBLE", "group window")}`;
    return select([key, window("TUMBLE_START", "group window"), ...aggregates()], rest);
  };
  const windowTopN = (): Query => {
    const { term, bounds } = windowed(left, dice.pick(["TUMBLE", "HOP"]));
    const rank = sql`ROW_NUMBER() OVER (PARTITION BY ${list(bounds)} ORDER BY ${sortKey(key, dice)}, ${id})`;
    return select([id, key, bounds[1]], sql`${term} QUALIFY ${rank} <= 2`, 3 * left.rows);
  };
  const deduplication = (): Query =>
    select(
      [id, key, ts],
      sql`${left.term} QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${ts}${dice.pick(["", " DESC"])}) = 1`,
    );
  const over = (): Query => {
    const frame = dice.pick(["", ` ROWS ${slide - 2} PRECEDING`, ` RANGE ${seconds(3 * slide)} PRECEDING`]);
    const window = sql` OVER (${dice.chance(0.8) ? optional(sql`PARTITION BY ${key} `) : NOTHING}ORDER BY ${ts}${frame})`;
    const positional = dice.pick([
      typed(key.type, sql`LAG(${key})${window}`),
      typed(BIGINT, sql`ROW_NUMBER()${window}`),
    ]);
    return select([id, ...aggregates(window), ...(frame === "" ? [positional] : [])], left.term);
  };
  const intervalJoin = (): Query => {
    const other = fixed(right.columns[1]);
    const near = sql`${ts} BETWEEN ${other} - ${seconds(3)} AND ${other} + ${seconds(slide)}`;
    return select(
      [id, key, right.columns[0]],
      sql`${left.term} ${joinKind} JOIN ${right.term} ON ${sameKey} AND ${near}`,
      pairs,
    );
  };
  const windowJoin = (): Query => {
    const [a, b] = [left, right].map((table) => windowed(table, "TUMBLE"));
    const sameWindow = list(
      a.bounds.map((bound, at) => sql`${bound} = ${b.bounds[at]}`),
      " AND ",
    );
    return select(
      [id, key, right.columns[0]],
      sql`${a.term} ${joinKind} JOIN ${b.term} ON ${sameKey} AND ${sameWindow}`,
      pairs,
    );
  };
  return dice.pick([
    windowAggregate,
    windowAggregate,
    windowAggregate,
    groupWindow,
    windowTopN,
    deduplication,
    over,
    over,
    intervalJoin,
    windowJoin,
  ])();
}
