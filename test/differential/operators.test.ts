/**
 * Chosen queries that take each operator on enough rows to grow its tables, span batches and leave its fast paths. The
 * few random ones that a test has time for would reach only some of that. These mean the same in both dialects.
 */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { difference } from "./answers.js";
import { DuckDb } from "./duckdb.js";
import { words } from "./generate/term.js";
import { VARIANTS } from "./variants.js";
import { Weir } from "./weir.js";

const setup = `
  CREATE TABLE digit AS SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v (d);
  CREATE TABLE t AS
  SELECT n,
    NULLIF(MOD(n * 7919, 1009), 5) AS dense,
    CAST(MOD(n * 31, 5003) AS BIGINT) * 1000003 AS sparse,
    CAST(MOD(n, 701) - 350 AS BIGINT) * 26000000000000001 AS huge,
    CASE WHEN MOD(n, 3) = 0 THEN 1 ELSE MOD(n, 4001) END AS skewed,
    CAST(MOD(n * 13, 2001) - 1000 AS DECIMAL(12, 0)) * 0.25 AS price,
    CAST(MOD(n, 97) AS DOUBLE) / 4 AS ratio,
    NULLIF('tag ' || CAST(MOD(n, 7) AS VARCHAR(9)), 'tag 3') AS tag,
    'é' || CAST(MOD(n, 5) AS VARCHAR(9)) AS kind,
    'name ' || CAST(MOD(n * 17, 9001) AS VARCHAR(9)) AS name
  FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n
        FROM digit a, digit b, digit c, digit e, digit f WHERE f.d < 3) AS numbers;
  CREATE TABLE u AS SELECT * FROM t WHERE MOD(n, 37) = 0;`;

const keys = ["n", "dense", "sparse", "huge", "skewed", "price", "ratio", "name"];
const checksum = "COUNT(*), COUNT(t.n), COUNT(u.n), SUM(CAST(t.n AS BIGINT) * 3 + u.n), MAX(u.name), MIN(t.tag)";
const inOrder = "SELECT * FROM t ORDER BY n LIMIT 30000";
const nullsLowest = "ASC NULLS FIRST";

const queries = [
  ...keys.flatMap((key) => [
    `SELECT ${key}, COUNT(*), SUM(price), MIN(huge), MAX(huge), MAX(ratio), MIN(name), COUNT(tag) FROM t GROUP BY ${key}`,
    ...["INNER", "LEFT", "RIGHT", "FULL"].map(
      (kind) => `SELECT ${checksum} FROM t ${kind} JOIN u ON t.${key} = u.${key} AND t.n < 9 * u.n`,
    ),
    `SELECT n FROM u WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.${key} = u.${key} AND t.n > u.n + 25000)`,
    `SELECT COUNT(*), SUM(n) FROM t WHERE ${key} IN (SELECT ${key} FROM u WHERE n > 9000) OR n < 10`,
    `SELECT n FROM (SELECT n FROM t ORDER BY ${key} DESC NULLS LAST, n LIMIT 700 OFFSET 5) AS best`,
  ]),
  `SELECT ${checksum} FROM t JOIN u ON t.dense IS NOT DISTINCT FROM u.dense AND t.tag IS NOT DISTINCT FROM u.tag`,
  `SELECT ${checksum} FROM t JOIN u ON t.skewed = u.skewed AND t.kind = u.kind`,
  `SELECT ${checksum} FROM t LEFT JOIN u ON t.n BETWEEN u.n AND u.n + 2`,
  `SELECT ${checksum} FROM t LEFT JOIN (SELECT * FROM u WHERE n < 0) AS u ON t.n = u.n`,
  "SELECT COUNT(*), SUM(CAST(c.n AS BIGINT)) FROM u a JOIN u b ON a.skewed = b.skewed JOIN u c ON b.skewed = c.skewed WHERE a.n < 900",
  "SELECT kind, tag, COUNT(*), COUNT(DISTINCT dense), SUM(DISTINCT price), COUNT(DISTINCT name) FILTER (WHERE n > 50) FROM t GROUP BY kind, tag",
  "SELECT n, name FROM t WHERE dense BETWEEN 3 AND 400 AND price < 100 AND (skewed = 1 OR ratio > 20) AND kind <> 'é2'",
  "SELECT COUNT(*), SUM(n) FROM t WHERE dense IS NULL OR dense NOT IN (1, 2, 3) AND n < skewed",
  ...["n - MOD(n, 3)", "CASE WHEN MOD(n, 997) = 0 THEN n - 50 ELSE n END", "MOD(n, 20000)", "NULLIF(n, 25000)"].map(
    (key) => `SELECT ${key}, tag, COUNT(*), SUM(n) FROM (${inOrder}) AS sorted GROUP BY ${key}, tag`,
  ),
  "SELECT k, COUNT(*) FROM (SELECT CASE WHEN n < 9 THEN name END AS k FROM t UNION ALL SELECT tag FROM t) AS mixed GROUP BY k",
  "SELECT tag, kind, n FROM (SELECT tag, kind, n FROM t ORDER BY tag DESC NULLS LAST, kind, n LIMIT 6000) AS best",
  "SELECT n FROM t WHERE name LIKE '%e 1%7%' OR name NOT LIKE '%9%' AND dense < skewed",
  "SELECT kind, tag, COUNT(*) FROM t GROUP BY CUBE (kind, tag)",
  "SELECT kind, SUM(CAST(sparse AS DECIMAL(20, 0)) * 1700000), SUM(CAST(huge AS DECIMAL(38, 0))) FROM t GROUP BY kind",
  "SELECT COUNT(*), SUM(c) FROM (SELECT t.n, d, COUNT(*) AS c FROM t, digit GROUP BY t.n, d) AS many",
  `SELECT n, RANK() OVER (PARTITION BY tag ORDER BY dense ${nullsLowest}), LAG(name, 2) OVER (PARTITION BY kind ORDER BY n) FROM t`,
  ...[
    "ORDER BY n ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING",
    "ORDER BY n ROWS BETWEEN 9 PRECEDING AND 4 PRECEDING",
    "ORDER BY n RANGE BETWEEN 100 FOLLOWING AND 150 FOLLOWING",
    "ORDER BY n ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING",
    "ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING",
    `ORDER BY dense ${nullsLowest}`,
    `ORDER BY dense ${nullsLowest} RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING`,
    "ORDER BY dense DESC NULLS LAST RANGE BETWEEN 1 PRECEDING AND CURRENT ROW",
    "ORDER BY dense ASC NULLS LAST RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
  ].map(
    (frame) =>
      `SELECT n, SUM(price) OVER w, COUNT(DISTINCT tag) OVER w, COUNT(tag) FILTER (WHERE dense > 300) OVER w,
        MIN(tag) OVER w, MAX(huge) FILTER (WHERE dense > 300) OVER w, SUM(ratio) OVER w
      FROM u WINDOW w AS (PARTITION BY kind ${frame})`,
  ),
  `SELECT n FROM (SELECT n, RANK() OVER (PARTITION BY tag ORDER BY dense ${nullsLowest}) AS r FROM t) AS ranked WHERE r <= 6`,
  "SELECT n FROM (SELECT n, RANK() OVER (ORDER BY price DESC) AS r FROM t) AS ranked WHERE r <= 20",
];

const [duckdb, weir] = [new DuckDb(), new Weir()];
const expected = new Map();

beforeAll(async () => {
  await duckdb.load([]);
  await duckdb.answer(words(setup), true);
  for (const query of queries) expected.set(query, await duckdb.answer(words(query), true));
  duckdb.close();
});
afterAll(() => weir.close());

const [DEFAULT] = VARIANTS;
const partitioned = { "parallelism.default": "3", "table.optimizer.join.broadcast-threshold": "-1" };

describe.each([DEFAULT, { ...DEFAULT, name: "partitioned", slots: 3, settings: partitioned }])("$name", (variant) => {
  const answer = (text: string) => weir.answer(text, variant, [], 0);
  beforeAll(async () => expect(await answer(setup)).not.toHaveProperty("error"));

  test.each(queries)("%s", async (query) => {
    const [ours, theirs] = [await answer(query), expected.get(query)];
    expect(ours.error ?? theirs.error ?? difference(ours.rows, theirs.rows, false)).toBeUndefined();
  });
});
