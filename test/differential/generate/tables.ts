import { type Dice, times } from "./dice.js";
import { call, cast, type Expr, infix, list, literal, sql, type Term, timestampAdd, typed, words } from "./term.js";
import { BIGINT, COLUMN_TYPES, DOUBLE, INT, isExact, STRING, TIMESTAMP, type Type, wholeDigits } from "./types.js";
import { oddValue, plainValue, timestampText } from "./values.js";

/** The texts of its values. */
export type Row = readonly (string | null)[];

export interface TableColumn {
  readonly name: string;
  readonly type: Type;
  /** Values that it is likely to have. */
  readonly samples: readonly string[];
  /** How many rows have its commonest value, roughly. */
  readonly repeats: number;
  /** In a large table, its value in row `n`. */
  readonly formula?: Expr;
}

/** Each starts with `id` and `ts`, which are unique and never NULL. No row is as much as `MAX_DELAY_S` behind another. */
export interface Table {
  readonly name: string;
  readonly columns: readonly TableColumn[];
  readonly size: number;
  /** The rows of each INSERT. A large table has formulas instead. */
  readonly inserts?: readonly (readonly Row[])[];
}

export const MAX_DELAY_S = 10;

/** With `hasLarge`, the first table has several batches, and the second is large enough to grow a hash table. */
export function randomTables(dice: Dice, hasLarge: boolean): Table[] {
  const types = times(dice.between(3, 6), () => dice.pick(COLUMN_TYPES));
  const odd = new Map([INT, ...types].map((type) => [type, times(4, () => oddValue(type, dice))]));
  const spread = dice.pick([2, 3, 4, 5, 5, 8]);
  const poolOf = (type: Type): string[] => [
    ...times(spread, (n) => plainValue(type, n)),
    ...odd.get(type)!.slice(0, dice.pick([0, 0, 1, 2, 4])),
  ];
  return times(4, (index) => {
    const own = [INT, ...times(dice.between(2, 4), () => dice.pick(types))];
    const pools = own.map((type) => ({ type, pool: poolOf(type) }));
    const name = `t${index}`;
    if (hasLarge && index === 0) return largeTable(name, dice.between(8200, 20_000), pools, dice);
    if (hasLarge && index === 1) return largeTable(name, dice.between(200, 2500), pools, dice);
    return smallTable(name, index === 3 ? dice.pick([0, 0, 1, 2, 4]) : dice.between(4, 24), pools, dice);
  });
}

type Pool = { type: Type; pool: string[] };

function keyColumns(size: number): TableColumn[] {
  const someRows = [0, 1, 2, 3, size >> 2, size >> 1, size - 1];
  return [
    { name: "id", type: INT, samples: someRows.map(String), repeats: 1 },
    { name: "ts", type: TIMESTAMP, samples: someRows.map((n) => timestampText(n * 2001)), repeats: 1 },
  ];
}

const COLUMN_NAMES = "abcde";

function smallTable(name: string, size: number, pools: readonly Pool[], dice: Dice): Table {
  const values = pools.map(({ pool }) => {
    const [nulls, skew] = [dice.pick([0, 0, 0.1, 0.15, 0.15, 0.3, 0.3, 0.6, 0.95]), dice.pick([0, 0, 0, 0.7])];
    const common = dice.pick(pool);
    const drawn = times(size, () => (dice.chance(nulls) ? null : dice.chance(skew) ? common : dice.pick(pool)));
    return dice.chance(0.2) ? drawn.sort((a, b) => pool.indexOf(a!) - pool.indexOf(b!)) : drawn;
  });
  const rows = times(size, (id) => [
    String(id),
    timestampText((2 * id - dice.below(MAX_DELAY_S - 2)) * 1000 + id),
    ...values.map((column) => column[id]),
  ]);
  const columns = pools.map(({ type, pool }, index) => {
    const repeats = Math.max(1, ...pool.map((value) => values[index].filter((each) => each === value).length));
    return { name: COLUMN_NAMES[index], type, samples: pool, repeats };
  });
  const length = Math.ceil(size / dice.between(1, 3));
  const inserts = times(size && Math.ceil(size / length), (part) => rows.slice(part * length, (part + 1) * length));
  return { name, columns: [...keyColumns(size), ...columns], size, inserts };
}

const N = typed(INT, words("n"));
const int = (value: number) => literal(INT, String(value));
const bigint = (value: number | bigint) => literal(BIGINT, String(value));
const scrambled = (modulus: number, factor: number) => call(INT, "MOD", infix(INT, N, "*", int(factor)), int(modulus));

function largeTable(name: string, size: number, pools: readonly Pool[], dice: Dice): Table {
  const [id, ts] = keyColumns(size);
  const time = timestampAdd("SECOND", infix(INT, N, "*", int(2)), literal(TIMESTAMP, timestampText(0)));
  const columns = pools.map((pool, index): TableColumn => {
    const { formula, ...facts } = largeColumn(pool, size, dice);
    const nullEvery = dice.pick([0, 0, 7, 1000]);
    const withNulls = typed(pool.type, sql`CASE WHEN MOD(n, ${nullEvery}) <> 3 THEN ${formula} END`);
    return { name: COLUMN_NAMES[index], type: pool.type, ...facts, formula: nullEvery === 0 ? formula : withNulls };
  });
  return { name, size, columns: [{ ...id, formula: N }, { ...ts, formula: time }, ...columns] };
}

function largeColumn({ type, pool }: Pool, size: number, dice: Dice): Required<Omit<TableColumn, "name" | "type">> {
  const isWide = type.family === "text" || type === DOUBLE || (isExact(type) && wholeDigits(type) >= 5);
  const branches = pool.map((value, index) => sql`WHEN ${index} THEN ${literal(type, value)}`);
  const fromPool = typed(type, sql`CASE ${scrambled(pool.length, 7919)} ${list(branches, " ")} END`);
  if (!isWide || dice.chance(0.2)) return { formula: fromPool, samples: pool, repeats: size / pool.length };

  const [run, modulus] = [dice.pick([1, 3, 50]), dice.pick([97, 1009, 5003, 30_011])];
  const dense = scrambled(modulus, dice.pick([31, 7919]));
  const [key, repeats, range] = dice.choose<[Term, number, number]>(
    [2, () => [infix(INT, N, "/", int(run)), run, size / run]],
    [1, () => [sql`CASE WHEN MOD(n, 997) = 996 THEN n - 50 ELSE n END`, 2, size]],
    [1, () => [sql`MOD(n, 9000)`, 3, 9000]],
    [4, () => [dense, Math.ceil(size / modulus), modulus]],
    [1, () => [sql`CASE WHEN MOD(n, 3) = 0 THEN 1 ELSE ${dense} END`, size / 3, modulus]],
  );
  const spacings = [1n, 1n, 1n, 50_021n, 1_000_000_007n, 26_000_000_000_001n];
  const spacing = dice.pick(
    spacings.filter((each) => !isExact(type) || String(each * 30_011n).length <= wholeDigits(type)),
  );
  const [shift, prefix] = [dice.pick([0, 0, 40]), dice.pick(["", "é", "a long name "])];
  const number = infix(BIGINT, typed(INT, sql`(${key} - ${shift})`), "*", bigint(spacing));
  const formula = type === STRING ? infix(type, literal(type, prefix), "||", cast(number, type)) : cast(number, type);
  const sample = (): string =>
    `${type === STRING ? prefix : ""}${BigInt(dice.below(Math.min(range, size)) - shift) * spacing}`;
  const withPool = typed(
    type,
    sql`CASE WHEN MOD(n, 1500) = 1499 THEN ${literal(type, pool.at(-1)!)} ELSE ${formula} END`,
  );
  return {
    formula: dice.chance(0.25) ? withPool : formula,
    samples: times(6, sample),
    repeats: Math.max(repeats, size / 1500),
  };
}

export const columnList = ({ columns }: Table): Term => ({
  ...list(columns.map(({ name, type }) => `${name} ${type.name}`)),
  operation: "columns",
});

export const WATERMARK = `WATERMARK FOR ts AS ts - INTERVAL '${MAX_DELAY_S}' SECOND`;

/** The statements that make a table in memory, and fill it. */
export function statementsFor(table: Table): Term[] {
  const { name, columns, size, inserts } = table;
  const create = sql`CREATE TABLE ${name} (${columnList(table)}${{ ...words(`, ${WATERMARK}`), operation: "watermark" }})`;
  const tuple = (row: Row) => sql`(${list(row.map((value, index) => literal(columns[index].type, value)))})`;
  if (inserts)
    return [create, ...inserts.map((rows) => sql`INSERT INTO ${name} VALUES\n  ${list(rows.map(tuple), ",\n  ")}`)];

  const side = Math.ceil(Math.cbrt(size));
  const digits = `(VALUES ${times(side, (digit) => `(${digit})`).join(", ")})`;
  const numbers = `SELECT (x.d * ${side} + y.d) * ${side} + z.d AS n FROM digits x, digits y, digits z`;
  const formulas = list(columns.map(({ formula }) => formula!));
  const cuts = [0, Math.floor(size / 10), size];
  const fill = (part: number) => sql`INSERT INTO ${name} WITH digits AS (SELECT * FROM ${digits} AS v (d))
  SELECT ${formulas}
  FROM (${numbers}) AS numbers WHERE n >= ${cuts[part]} AND n < ${cuts[part + 1]} ORDER BY n`;
  return [create, ...times(2, fill)];
}
