import { afterAll, describe, expect, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { openSession, runSql } from "../support/sessions.js";
import { bindQuery, errorOf } from "./support/bind.js";

const TABLE = "CREATE TABLE t (a INT);";
const times = (count: number, part: (index: number) => string, separator = ", ") =>
  Array.from({ length: count }, (_, index) => part(index)).join(separator);
const nest = (depth: number, open: string, core: string, close: string) =>
  open.repeat(depth) + core + close.repeat(depth);
const chainOfWith = (count: number, from: (previous: string) => string) =>
  `WITH w0 AS (TABLE t), ${times(count, (index) => `w${index + 1} AS (SELECT x.a FROM ${from(`w${index}`)})`)} TABLE w${count}`;

describe("input past a limit is refused", () => {
  test.each([
    ["parentheses", `SELECT ${nest(50_000, "(", "1", ")")}`, "200 levels"],
    ["parenthesized queries", nest(50_000, "(", "SELECT 1", ")"), "200 levels"],
    ["parenthesized tables", `SELECT 1 FROM ${nest(50_000, "(", "t", ")")}`, "200 levels"],
    ["NOT", `SELECT ${"NOT ".repeat(50_000)} TRUE`, "200 levels"],
    ["types", `SELECT CAST(NULL AS INT ${"ARRAY ".repeat(50_000)})`, "200 levels"],
    ["EXPLAIN", `${"EXPLAIN ".repeat(50_000)} SELECT 1`, "200 levels"],
    ["grouping sets", `SELECT 1 GROUP BY ${nest(50_000, "GROUPING SETS (", "1", ")")}`, "200 levels"],
    ["a sum", `SELECT ${times(50_000, () => "1", " + ")}`, "1,000 operators"],
    ["a sum under an ordinal", `SELECT ${times(50_000, () => "a", " + ")} FROM t GROUP BY 1`, "1,000 operators"],
    ["INTERSECT", times(20_000, () => "SELECT 1", " INTERSECT "), "200 levels of queries"],
    ["WITH queries in a chain", chainOfWith(1000, (previous) => `${previous} x`), "200 levels of queries"],
    ["WITH queries that double", chainOfWith(40, (previous) => `${previous} x, ${previous} y`), "20,000 queries"],
    [
      "CASE that doubles",
      `SELECT ${nest(40, "CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END")} FROM t`,
      "1,000,000 parts",
    ],
    ["joins of joins", `SELECT 1 FROM ${nest(50, "(", "t", ` ${", (SELECT 1)".repeat(100)})`)}`, "600 joins"],
    ["joins", `SELECT 1 FROM ${times(5000, (index) => `t t${index}`)}`, "200 tables"],
    ["subqueries", `SELECT ${times(5000, () => "(SELECT 1)")}`, "200 subqueries"],
    ["arguments", `SELECT CONCAT(${times(65_001, () => "''")})`, "65,000 arguments"],
    [
      "a type that doubles",
      chainOfWith(40, (previous) => `(SELECT ROW(a, a) AS a FROM ${previous}) x`),
      "100,000 fields",
    ],
    [
      "a type that each query wraps",
      chainOfWith(3, (previous) => `(SELECT ${nest(100, "ARRAY[", "a", "]")} AS a FROM ${previous}) x`),
      "200 levels of ARRAY",
    ],
    [
      "many expressions that double",
      `SELECT ${times(100, () => nest(15, "CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END"))} FROM t`,
      "5,000,000 parts",
    ],
    [
      "CUBE beside many keys",
      `SELECT 1 FROM t GROUP BY CUBE (${times(12, (index) => `a + ${index}`)}), ${times(2000, (index) => `a - ${index}`)}`,
      "5,000,000 parts",
    ],
    ["a statement", `SELECT ${"1,".repeat(2_000_001)} 1`, "4,000,000 words"],
    [
      "a wide table that is read again and again",
      `CREATE TABLE wide (${times(10_000, (index) => `c${index} INT`)}); ${times(201, () => "SELECT c0 FROM wide", " UNION ALL ")}`,
      "2,000,000 columns",
    ],
    [
      "a pattern",
      `CREATE TABLE e (a INT, ts AS PROCTIME()); SELECT * FROM e MATCH_RECOGNIZE
       (ORDER BY ts MEASURES v0.a AS a PATTERN (${times(101, (index) => `v${index}`, " ")}) DEFINE v0 AS a > 0)`,
      "100 variables",
    ],
    ["a script", " ".repeat(100_000_001), "100,000,000 characters"],
    ["CUBE", `SELECT 1 FROM t GROUP BY CUBE (${times(40, (index) => `a + ${index}`)})`, "4,096 grouping sets"],
  ])("%s", async (_, sql, limit) => {
    expect((await errorOf(TABLE + sql)).message).toContain(`more than ${limit}`);
  });
});

describe("input just within the limits is bound", () => {
  const sum = (count: number) => times(count, () => "a", " + ");
  test.each([
    ["calls", `SELECT ${nest(190, "COALESCE(a, ", "a", ")")} FROM t`],
    ["a sum", `SELECT ${sum(990)} FROM t GROUP BY a`],
    ["derived tables", `SELECT a FROM ${nest(195, "(SELECT a FROM ", "t", ")")}`],
    ["a sum in deep subqueries", `SELECT ${nest(95, "(SELECT ", sum(890), " FROM t)")}`],
    [
      "a sum under WITH queries",
      chainOfWith(190, (previous) => `${previous} x`).replace("TABLE t", `SELECT ${sum(990)} AS a FROM t`),
    ],
  ])("%s", async (_, sql) => {
    expect((await bindQuery(TABLE + sql)).output).toHaveLength(1);
  });
});

describe("input just within the limits runs", () => {
  test.each([
    ["a sum", `SELECT ${times(990, () => "a", " + ")} FROM t`, "990"],
    ["derived tables", `SELECT a FROM ${nest(195, "(SELECT a + 1 AS a FROM ", "t", ")")}`, "196"],
    ["arguments", `SELECT CARDINALITY(ARRAY[a, ${times(64_999, String)}]) FROM t`, "65000"],
    [
      "a filter above many computed columns",
      `SELECT a FROM ${nest(100, `(SELECT a ${"+ 1 ".repeat(95)} AS a FROM `, "t", ")")} WHERE a > 0`,
      "9501",
    ],
    [
      "a long list above many branches",
      `SELECT SUM(a) FROM (${times(20, (index) => `SELECT a + ${index} AS a FROM t`, " UNION ALL ")})
       WHERE a IN (${times(6000, (index) => `${2 * index}`)})`,
      "110",
    ],
    ["EXCEPT", times(250, (index) => `SELECT a + ${index} FROM t`, " EXCEPT "), "1"],
  ])("%s", async (_, sql, value) => {
    const { rows } = await runSql(openSession(), `CREATE TABLE t AS SELECT 1 AS a; ${sql}`);
    expect(rows).toEqual([[value]]);
  });

  test("a deep plan can be explained", async () => {
    const { rows } = await runSql(openSession(), `${TABLE} EXPLAIN ${times(195, () => "TABLE t", " INTERSECT ")}`);
    expect(rows[0][0]).toMatch(/semi/i);
  });
});

describe("a value that is too large is refused at its place", () => {
  const session = new Session();
  afterAll(() => session.close());
  test.each([
    ["REPEAT('ab', 2000000000)", "the limit is 67108864"],
    ["LPAD('a', 2000000000, 'b')", "the limit is 67108864"],
    ["CAST('a' AS CHAR(2000000000))", "the limit is 67108864"],
    ["REPEAT('a', 60000000) || REPEAT('a', 60000000)", "the limit is 67108864"],
    ["CONCAT_WS(REPEAT('a', 60000000), 'a', 'b', 'c')", "the limit is 67108864"],
    ["ARRAY_JOIN(ARRAY['a', 'b', 'c'], REPEAT('a', 60000000))", "the limit is 67108864"],
    ["SPLIT(HEX(REPEAT('a', 40000000)), '')", "the limit here is 67108864"],
    ["TO_DATE('1', REPEAT('[', 10001))", "it has more than 10,000 characters"],
    ["'a' LIKE REPEAT('_', 100000)", "The pattern is too large"],
  ])("%s", async (expression, message) => {
    const error = await runSql(session, `SELECT ${expression}`).catch((thrown) => thrown);
    expect(error).toMatchObject({
      name: "DataError",
      message: expect.stringContaining(message),
      position: { line: 1 },
    });
  });
});

test("a regular expression that nests too deeply is refused", async () => {
  const sql = `SELECT REGEXP('a', '${nest(201, "(", "a", ")")}')`;
  await expect(runSql(openSession(), sql)).rejects.toThrow("more than 200 levels of nesting");
});

describe("long lists stay flat", () => {
  test.each([
    ["OR", times(20_000, (index) => `a = ${index}`, " OR "), 20_000],
    ["AND", times(20_000, (index) => `a <> ${index}`, " AND "), 20_000],
    ["IN", `a IN (${times(50_000, String)})`, 50_001],
  ])("%s", async (name, condition, length) => {
    const { plan } = await bindQuery(`${TABLE} SELECT a FROM t WHERE ${condition}`);
    expect(plan).toMatchObject({ kind: "filter", condition: { name, args: { length } } });
  });

  test("UNION ALL", async () => {
    const { plan } = await bindQuery(times(5000, (index) => `SELECT ${index}`, " UNION ALL "));
    expect(plan).toMatchObject({ kind: "set-operation", inputs: { length: 5000 } });
  });

  test("VALUES", async () => {
    const { plan } = await bindQuery(`VALUES ${times(50_000, (index) => `(${index}, 'x')`)}`);
    expect(plan).toMatchObject({ kind: "values", rows: { length: 50_000 } });
  });

  test("columns", async () => {
    const table = `CREATE TABLE wide (${times(5000, (index) => `c${index} INT`)});`;
    const { output } = await bindQuery(
      `${table} SELECT *, ${times(5000, (index) => `SUM(wide.c${index})`)} FROM wide GROUP BY ${times(5000, (index) => `c${index}`)}`,
    );
    expect(output).toHaveLength(10_000);
  });
});
