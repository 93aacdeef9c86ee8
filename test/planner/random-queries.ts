import { seededRandom } from "../../src/runtime/scheduler/random.js";

export const TABLES = ["t0", "t1", "t2", "t3"];
const COLUMNS = ["a", "b", "c"];
const COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="];

/** The columns that an expression may read: those of its own query, and those of the queries around it. */
interface Scope {
  readonly own: readonly string[];
  readonly outer: readonly string[];
}

/** Writes queries over small integers that mean the same to Weir and to DuckDB, and have only one right answer. */
export class RandomQueries {
  private readonly random: () => number;
  private aliases = 0;

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  /** Rows of three values, few enough that they often repeat. */
  rows(count: number): string {
    const value = () => (this.chance(0.15) ? "CAST(NULL AS INT)" : this.below(5));
    return Array.from({ length: count }, () => `(${value()}, ${value()}, ${value()})`).join(", ");
  }

  next(): string {
    this.aliases = 0;
    return this.query(COLUMNS.length, [], 2);
  }

  private query(width: number, outer: readonly string[], depth: number): string {
    const names = COLUMNS.slice(0, width);
    if (depth > 0 && this.chance(0.12)) {
      const operator = this.pick(["UNION", "INTERSECT", "EXCEPT"]) + this.pick(["", " ALL"]);
      return `(${this.query(width, outer, depth - 1)}) ${operator} (${this.query(width, outer, depth - 1)})`;
    }
    const select = this.select(names, outer, depth);
    if (!this.chance(0.12)) return select;
    const order = names.map((_, index) => `${index + 1} ${this.direction()}`);
    return `${select} ORDER BY ${order.join(", ")} LIMIT ${1 + this.below(4)} OFFSET ${this.below(2)}`;
  }

  private select(names: readonly string[], outer: readonly string[], depth: number): string {
    const from = this.from(outer, depth);
    const scope = { own: from.columns, outer };
    const where = this.chance(outer.length > 0 ? 0.9 : 0.6) ? ` WHERE ${this.condition(scope, depth)}` : "";
    const list = (item: () => string) => names.map((name) => `${item()} AS ${name}`).join(", ");
    const rest = `FROM ${from.sql}${where}`;
    if (this.chance(0.3)) {
      const keys = [...new Set(Array.from({ length: this.below(3) }, () => this.pick(scope.own)))];
      const items = list(() => (keys.length > 0 && this.chance(0.4) ? this.pick(keys) : this.aggregate(scope)));
      const having = this.chance(0.25) ? ` HAVING ${this.aggregate(scope)} ${this.comparison()} ${this.below(4)}` : "";
      return `SELECT ${items} ${rest}${keys.length > 0 ? ` GROUP BY ${keys.join(", ")}` : ""}${having}`;
    }
    const items = list(() => (this.chance(0.07) ? this.window(scope) : this.value(scope, depth)));
    return `SELECT ${this.chance(0.1) ? "DISTINCT " : ""}${items} ${rest}`;
  }

  private from(outer: readonly string[], depth: number): { sql: string; columns: string[] } {
    let { sql, columns } = this.table(outer, depth);
    for (let joins = this.pick(outer.length > 0 ? [0, 0, 1] : [0, 0, 1, 1, 2, 3]); joins > 0; joins--) {
      const isLateral = depth > 0 && this.chance(0.15);
      const right = isLateral ? this.derived([...outer, ...columns], depth) : this.table(outer, depth);
      const own = [...columns, ...right.columns];
      const key = `${this.pick(columns)} ${this.comparison()} ${this.pick(right.columns)}`;
      const on = this.chance(0.3) ? `${key} AND ${this.condition({ own, outer: [] }, 0)}` : key;
      sql += isLateral
        ? ` ${this.pick(["INNER", "LEFT"])} JOIN LATERAL ${right.sql} ON TRUE`
        : ` ${this.pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"])} JOIN ${right.sql} ON ${on}`;
      columns = own;
    }
    return { sql, columns };
  }

  private table(outer: readonly string[], depth: number): { sql: string; columns: string[] } {
    return depth > 0 && this.chance(0.25) ? this.derived(outer, depth) : this.aliased(this.pick(TABLES));
  }

  private derived(outer: readonly string[], depth: number): { sql: string; columns: string[] } {
    return this.aliased(`(${this.query(COLUMNS.length, outer, depth - 1)})`);
  }

  private aliased(source: string): { sql: string; columns: string[] } {
    const alias = `r${this.aliases++}`;
    return { sql: `${source} AS ${alias}`, columns: COLUMNS.map((column) => `${alias}.${column}`) };
  }

  private condition(scope: Scope, depth: number): string {
    const own = this.pick(scope.own);
    const visible = [...scope.own, ...scope.outer];
    const subquery = (width: number) => `(${this.query(width, visible, depth - 1)})`;
    const not = this.pick(["", "NOT "]);
    if (depth > 0 && this.chance(0.4)) {
      return this.pick([
        () => `${not}EXISTS ${subquery(1)}`,
        () => `${own} ${not}IN ${subquery(1)}`,
        () => `${own} ${this.comparison()} ${this.pick(["ANY", "ALL"])} ${subquery(1)}`,
        () => `${own} ${this.comparison()} ${this.scalar(visible, depth)}`,
      ])();
    }
    if (this.chance(0.3)) {
      const connective = this.pick(["AND", "AND", "OR"]);
      return `${this.chance(0.2) ? "NOT " : ""}(${this.condition(scope, depth)} ${connective} ${this.condition(scope, depth)})`;
    }
    if (scope.outer.length > 0 && this.chance(0.6)) return `${own} ${this.comparison()} ${this.pick(scope.outer)}`;
    return this.pick([
      () => `${own} ${this.comparison()} ${this.below(5)}`,
      () => `${own} ${this.comparison()} ${this.value(scope, 0)}`,
      () => `${own} IS ${not}NULL`,
      () => `${own} IS ${not}DISTINCT FROM ${this.pick(visible)}`,
      () => `${own} ${not}IN (${this.below(5)}, ${this.pick(["1", "2", "3", "NULL"])})`,
    ])();
  }

  private value(scope: Scope, depth: number): string {
    const visible = [...scope.own, ...scope.outer];
    if (this.chance(0.65)) return this.pick(scope.own);
    const truth = (condition: string) => `CASE CAST((${condition}) AS INT) WHEN 1 THEN 1 WHEN 0 THEN 0 ELSE 2 END`;
    return this.pick([
      () => `(${this.pick(visible)} + ${this.pick([...scope.own, "1"])})`,
      () => `COALESCE(${this.pick(visible)}, ${this.below(5)})`,
      () => truth(this.condition(scope, depth)),
      () => (depth > 0 ? this.scalar(visible, depth) : this.pick(visible)),
    ])();
  }

  private scalar(outer: readonly string[], depth: number): string {
    const { sql, columns } = this.from(outer, depth - 1);
    const scope = { own: columns, outer };
    const rest = `FROM ${sql} WHERE ${this.condition(scope, depth - 1)}`;
    if (this.chance(0.25)) return `(SELECT ${this.value(scope, 0)} ${rest} ORDER BY 1 ${this.direction()} LIMIT 1)`;
    const having = this.chance(0.15) ? ` HAVING COUNT(*) ${this.comparison()} 1` : "";
    return `(SELECT ${this.aggregate(scope)}${this.pick(["", "", " + 1", ` + ${this.pick(outer)}`])} ${rest}${having})`;
  }

  private aggregate({ own }: Scope): string {
    if (this.chance(0.25)) return "COUNT(*)";
    const call = `${this.pick(["COUNT", "SUM", "MIN", "MAX"])}(${this.chance(0.2) ? "DISTINCT " : ""}${this.pick(own)})`;
    return this.chance(0.1) ? `${call} FILTER (WHERE ${this.pick(own)} > 1)` : call;
  }

  private window({ own }: Scope): string {
    const call = this.pick(["RANK()", "DENSE_RANK()", `COUNT(${this.pick(own)})`]);
    const partition = this.chance(0.6) ? `PARTITION BY ${this.pick(own)} ` : "";
    return `${call} OVER (${partition}ORDER BY ${this.pick(own)} ${this.direction()})`;
  }

  private comparison(): string {
    return this.pick(COMPARISONS);
  }

  private direction(): string {
    return `${this.pick(["ASC", "DESC"])} NULLS ${this.pick(["FIRST", "LAST"])}`;
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  private below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  private chance(probability: number): boolean {
    return this.random() < probability;
  }
}
