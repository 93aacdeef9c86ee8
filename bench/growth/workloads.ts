/** Statements that grow in one direction, with their answers. The tests check these, and the benchmark times them. */
import { FILE_WORKLOADS } from "./file-workloads.js";

export interface Instance {
  /** Untimed. It follows `NUMBERS`. */
  readonly setup?: string;
  readonly sql: string;
  /** The rows of the last statement, in any order, each with commas between its values. */
  readonly answer: readonly string[];
}

export interface Workload {
  readonly name: string;
  readonly size: number;
  /** `folder` is empty, and the workload's own. */
  make(size: number, folder: string): Instance;
}

const ROWS = 20;

function times<Item>(count: number, item: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => item(index));
}

function list(count: number, part: (index: number) => string | number, separator = ", "): string {
  return times(count, part).join(separator);
}

/** Every workload may read this table. */
export const NUMBERS = `CREATE TABLE t AS SELECT a, CAST(a AS STRING) AS s FROM (VALUES ${list(ROWS, String)}) AS v (a);`;

const EVEN_ROWS = times(ROWS / 2, (index) => `${2 * index}`);

function keepingEvenRows(name: string, size: number, condition: (size: number) => string): Workload {
  return { name, size, make: (count) => ({ sql: `SELECT a FROM t WHERE ${condition(count)}`, answer: EVEN_ROWS }) };
}

const lists: readonly Workload[] = [
  keepingEvenRows("in-numbers", 50_000, (size) => `a IN (${list(size, (at) => 2 * at)})`),
  keepingEvenRows("in-texts", 50_000, (size) => `s IN (${list(size, (at) => `'${2 * at}'`)})`),
  keepingEvenRows("in-doubles", 50_000, (size) => `CAST(a AS DOUBLE) NOT IN (${list(size, (at) => 2 * at + 1)})`),
  keepingEvenRows("in-pairs", 5000, (size) => `(a, s) IN (${list(size, (at) => `(${2 * at}, '${2 * at}')`)})`),
  keepingEvenRows("or", 10_000, (size) => list(size, (at) => `a = ${2 * at}`, " OR ")),
  keepingEvenRows("and", 10_000, (size) => list(size, (at) => `a <> ${2 * at + 1}`, " AND ")),
  {
    name: "case",
    size: 10_000,
    make: (size) => ({
      sql: `SELECT CASE ${list(size, (at) => `WHEN a = ${size - 1 - at} THEN 'v${size - 1 - at}'`, " ")} END FROM t`,
      answer: times(ROWS, (row) => `v${row}`),
    }),
  },
  {
    name: "values",
    size: 50_000,
    make: (size) => ({
      sql: `SELECT COUNT(*), MAX(a) FROM (VALUES ${list(size, (at) => `(${at}, 'v${at}')`)}) AS v (a, s)`,
      answer: [`${size},${size - 1}`],
    }),
  },
];

const wideRow = (size: number, row: number): string => list(size, (at) => row + at, ",");
const wideRows = (size: number): string[] => times(ROWS, (row) => wideRow(size, row));
const wideQuery = (size: number): string => `SELECT ${list(size, (at) => `a + ${at} AS c${at}`)} FROM t`;
const names = (size: number): string => list(size, (at) => `c${at}`);
const columns = (size: number): string => list(size, (at) => `c${at} INT`);

function onWideTable(name: string, sql: (size: number, folder: string) => string, answer = wideRows): Workload {
  const make = (size: number, folder: string): Instance => ({
    setup: `CREATE TABLE wide AS ${wideQuery(size)}`,
    sql: sql(size, folder),
    answer: answer(size),
  });
  return { name: `columns-${name}`, size: 2000, make };
}

function throughFiles(format: string): Workload {
  return onWideTable(
    format,
    (size, folder) => `
      CREATE TABLE files (${columns(size)}) WITH ('connector' = 'filesystem', 'path' = '${folder}', 'format' = '${format}');
      INSERT INTO files SELECT * FROM wide;
      SELECT * FROM files`,
  );
}

const wide: readonly Workload[] = [
  { name: "columns-select", size: 2000, make: (size) => ({ sql: wideQuery(size), answer: wideRows(size) }) },
  onWideTable(
    "insert",
    (size) => `CREATE TABLE copy (${columns(size)}); INSERT INTO copy (${names(size)}) TABLE wide; TABLE copy`,
  ),
  onWideTable("group", (size) => `SELECT ${names(size)} FROM wide GROUP BY ${names(size)}`),
  onWideTable("sums", (size) => `SELECT ${list(size, (at) => `SUM(c${at})`)} FROM wide GROUP BY c0`),
  onWideTable("join", (size) => `SELECT * FROM wide x JOIN wide y USING (${names(size)})`),
  onWideTable(
    "sort",
    (size) => `SELECT * FROM wide ORDER BY ${names(size)} LIMIT 3`,
    (size) => wideRows(size).slice(0, 3),
  ),
  ...["csv", "json", "parquet"].map(throughFiles),
];

function union(name: string, operator: string, answer: (size: number) => string): Workload {
  const branches = (size: number): string => list(size, (at) => `SELECT a + ${at} AS a FROM t`, ` ${operator} `);
  return {
    name,
    size: 500,
    make: (size) => ({ sql: `SELECT COUNT(*), MAX(a) FROM (${branches(size)})`, answer: [answer(size)] }),
  };
}

/** `partners` gives the earlier tables that a table is compared with. */
function joinOf(shape: string, partners: (table: number) => number[]): Workload {
  const condition = (table: number): string[] =>
    partners(table).map((other) => `t${other}.c${table} = t${table}.c${other}`);
  const make = (size: number): Instance => ({
    setup: `CREATE TABLE keyed AS SELECT ${list(size, (at) => `a AS c${at}`)} FROM t`,
    sql: `SELECT t0.c0 + t${size - 1}.c1 FROM ${list(size, (at) => `keyed t${at}`)}
      WHERE ${times(size - 1, (at) => condition(at + 1))
        .flat()
        .join(" AND ")}`,
    answer: times(ROWS, (row) => `${2 * row}`),
  });
  return { name: `join-${shape}`, size: 30, make };
}

export const WORKLOADS: readonly Workload[] = [
  ...lists,
  ...wide,
  union("union-all", "UNION ALL", (size) => `${size * ROWS},${size + ROWS - 2}`),
  union("union", "UNION", (size) => `${size + ROWS - 1},${size + ROWS - 2}`),
  joinOf("chain", (table) => [table - 1]),
  joinOf("star", () => [0]),
  joinOf("clique", (table) => times(table, Number)),
  ...FILE_WORKLOADS,
];
