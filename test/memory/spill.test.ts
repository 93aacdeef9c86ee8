import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startCluster } from "../support/cluster.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const BUDGET = "taskmanager.memory.managed.size";

/** Half of the rows have the key 7, and a tenth have none. `u` is unique. */
function table(name, rows, seed) {
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const orNull = (text) => (random(10) === 0 ? "NULL" : text);
  const values = Array.from({ length: rows }, (_, u) => {
    const k = orNull(random(2) === 0 ? 7 : random(rows / 2));
    const big = orNull(`${random(5)}${"0".repeat(random(2) * 25)}`);
    const time = orNull(`TIMESTAMP '2024-01-01 00:${String(random(60)).padStart(2, "0")}:00'`);
    return `(${u}, ${k}, ${orNull(random(9))}, ${orNull(`'é${"x".repeat(random(12))}'`)}, ${big}, ${time})`;
  });
  return `CREATE TABLE ${name} (u INT, k INT, v INT, s STRING, big DECIMAL(38, 0), t TIMESTAMP(3));
    INSERT INTO ${name} VALUES ${values.join(", ")};`;
}

const joined = (kind, condition) => `SELECT a.u, a.s, b.u, b.s, b.big FROM a ${kind} JOIN b ON ${condition}`;
const swapped = (sql) => sql.replace(/\b[ab]\b/g, (name) => (name === "a" ? "b" : "a"));

const JOINS = [
  ...["", "LEFT", "RIGHT", "FULL"].flatMap((kind) =>
    ["a.k = b.k", "a.k = b.k AND a.v < b.v", "a.s IS NOT DISTINCT FROM b.s AND a.big = b.big", "a.k < b.v"].map(
      (condition) => joined(kind, condition),
    ),
  ),
  "SELECT a.u, b.u FROM a CROSS JOIN b",
  ...[
    ...["EXISTS", "NOT EXISTS", "a.v = 1 OR EXISTS"].flatMap((test) =>
      ["a.k = b.k", "a.k = b.k AND a.v > b.v + 6", "a.u > b.u + b.k"].map(
        (condition) => `SELECT u, s FROM a WHERE ${test} (SELECT 1 FROM b WHERE ${condition})`,
      ),
    ),
    "SELECT u FROM a WHERE k NOT IN (SELECT k FROM b WHERE k IS NOT NULL)",
    "SELECT u, v NOT IN (SELECT v FROM b WHERE a.k = b.k) FROM a",
  ].flatMap((sql) => [sql, swapped(sql)]),
  "SELECT u, (SELECT s FROM b WHERE a.k = b.k AND a.u - b.u = 1) FROM a",
];

const CALLS = [
  "COUNT(*), SUM(big), AVG(CAST(v AS DOUBLE)), MIN(s), MAX(big), COUNT(v) FILTER (WHERE u > 9)",
  "COUNT(DISTINCT v), SUM(DISTINCT big), COUNT(DISTINCT s) FILTER (WHERE u > 9), MAX(u)",
  "LISTAGG(DISTINCT s, '|'), ARRAY_AGG(DISTINCT v), STDDEV_POP(DISTINCT v), LISTAGG(s, '|')",
];
const OBJECT_CALLS =
  "ARRAY_AGG(ROW(u, s)), FIRST_VALUE(s), LAST_VALUE(v) FILTER (WHERE u > 20), VAR_POP(v), PERCENTILE(u, 0.5), COLLECT(v)";

const KEYS = ["s, big", "CAST(v AS DOUBLE), ARRAY[k]", "k", "k"];

const AGGREGATES = [
  ...[...CALLS, OBJECT_CALLS].map((calls, at) => `SELECT ${KEYS[at]}, ${calls} FROM a GROUP BY ${KEYS[at]}`),
  ...CALLS.slice(1).map((calls) => `SELECT ${calls} FROM a`),
  "SELECT DISTINCT s, v FROM a",
  "SELECT k, v, COUNT(*) FROM a GROUP BY CUBE (k, v)",
];

const SORTS = ["SELECT * FROM a ORDER BY k DESC, s", "SELECT * FROM a ORDER BY big NULLS LAST, t DESC, u"];

const TOP_NS = [
  "SELECT * FROM a ORDER BY v, s LIMIT 31 OFFSET 4",
  ...["ROW_NUMBER", "RANK"].map(
    (rank) => `SELECT u FROM (SELECT u, ${rank}() OVER (PARTITION BY k ORDER BY v) AS r FROM a) WHERE r <= 5`,
  ),
];

const WINDOWS = ["PARTITION BY k ORDER BY v", "ORDER BY v DESC"].flatMap((window) => [
  `SELECT u, ${["ROW_NUMBER()", "RANK()", "DENSE_RANK()", "CUME_DIST()", "NTILE(4)", "LAG(s, 9)", "LEAD(u, v)"].map((call) => `${call} OVER (${window})`).join(", ")} FROM a`,
  ...[
    "ROWS BETWEEN 3 PRECEDING AND 5 FOLLOWING",
    "RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING",
    "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
    "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
  ].map(
    (frame) =>
      `SELECT u, SUM(big) OVER w, MIN(s) OVER w, FIRST_VALUE(u) OVER w, LISTAGG(s) OVER w FROM a WINDOW w AS (${window} ${frame})`,
  ),
]);

const SESSIONS = [
  "SELECT u, window_start, window_end FROM TABLE(SESSION(TABLE a PARTITION BY k, DESCRIPTOR(t), INTERVAL '2' MINUTE))",
];

async function withTables(settings = {}, rows = 40) {
  const session = openSession({ settings });
  await runSql(session, table("a", rows, 1) + table("b", rows / 2, 2));
  return session;
}

function spilledBytes({ report }) {
  return report.attemptDetails.reduce((total, attempt) => total + attempt.spilledBytes, 0);
}

async function expectSameWhenSpilling(session, sql, budget, isOrdered = false) {
  const held = await runSql(session, `RESET '${BUDGET}'; ${sql}`);
  const spilled = await runSql(session, `SET '${BUDGET}' = '${budget}'; ${sql}`);
  const lines = ({ rows }) => (isOrdered ? rows : rows.map((row) => row.join(" | ")).sort());
  expect(lines(spilled), sql).toEqual(lines(held));
  expect([spilledBytes(held), spilledBytes(spilled) > 0], sql).toEqual([0, true]);
  return spilled;
}

describe.each([
  ["joins", /join/i, JOINS],
  ["aggregates", /aggregate/i, AGGREGATES],
  ["sorts", /sort/i, SORTS, true],
  ["Top-N", /top/i, TOP_NS],
  ["OVER windows", /over/i, WINDOWS],
  ["sessions", /session/i, SESSIONS],
])("%s", (_, operator, queries, isOrdered = false) => {
  test("give the same rows from disk", async () => {
    const session = await withTables({ "parallelism.default": "1" });
    for (const sql of queries) await expectSameWhenSpilling(session, sql, "1 b", isOrdered);
  });

  test("show what they spilled in EXPLAIN ANALYZE", async () => {
    const session = await withTables({ [BUDGET]: "1 b" });
    const plan = (await runSql(session, `EXPLAIN ANALYZE ${queries[0]}`)).rows[0][0].split("\n");
    expect(plan.find((line) => / \(spilled [\d.]+ k?B\)$/.test(line))).toMatch(operator);
  });
});

test.each(["64 mb", "-1"])("joins spill in several tasks, with a broadcast threshold of %s", async (threshold) => {
  const session = await withTables({
    "parallelism.default": "3",
    "table.optimizer.join.broadcast-threshold": threshold,
  });
  for (const kind of ["", "LEFT", "FULL"]) await expectSameWhenSpilling(session, joined(kind, "a.k = b.k"), "1 b");
});

test("a scalar subquery's second row is refused even if it is in another chunk", async () => {
  const session = await withTables({ [BUDGET]: "1 b" });
  const sql = "SELECT (SELECT s FROM b WHERE b.u - 0 * a.u IN (1, 18)) FROM a";
  await expect(runSql(session, sql)).rejects.toThrow("more than one row");
});

test("operators stay within the budget, with a key and a partition that are larger than it", async () => {
  const session = openSession({ settings: { "parallelism.default": "1" } });
  await runSql(
    session,
    `CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
       'fields.n.start' = '1', 'fields.n.end' = '30000');
     CREATE VIEW wide AS SELECT n, IF(MOD(n, 4) = 0, n, 0) AS k, LPAD(CAST(n * 7919 AS STRING), 60, '.') AS s FROM numbers`,
  );
  for (const sql of [
    "SELECT COUNT(*), MAX(x.s), MIN(y.s) FROM wide x JOIN (SELECT n - 1 AS k, s FROM wide) y ON x.k = y.k",
    "SELECT COUNT(*), MAX(x.s), MIN(y.s) FROM (SELECT n - 1 AS k, s FROM wide) y FULL JOIN wide x ON x.k = y.k",
    "SELECT COUNT(*), SUM(c) FROM (SELECT s, COUNT(*) AS c FROM wide GROUP BY s)",
    "SELECT COUNT(DISTINCT s), COUNT(DISTINCT n) FROM wide",
    "SELECT SUM(CHAR_LENGTH(l)) FROM (SELECT LISTAGG(s) AS l FROM wide GROUP BY MOD(n, 500))",
    "SELECT SUM(r * n), MAX(s) FROM (SELECT *, COUNT(*) OVER (PARTITION BY k ORDER BY s ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS r FROM wide)",
  ]) {
    const { report } = await expectSameWhenSpilling(session, sql, "1 mb");
    // An operator notices after a step that it has too much.
    expect(Math.max(...report.attemptDetails.map((attempt) => attempt.peakMemoryBytes)), sql).toBeLessThan(
      1.25 * 2 ** 20,
    );
  }
});

test("a task manager's budget holds, and a job cannot raise it", async () => {
  const cluster = await startCluster({ taskManagers: [1], taskManagerSettings: { [BUDGET]: "1 b" } });
  const session = await cluster.openSession({ [BUDGET]: "1 gb" });
  const answer = await runSql(session, `${table("a", 10, 1)} SELECT u FROM a ORDER BY u DESC`);
  expect([answer.rows.join(""), spilledBytes(answer) > 0]).toEqual(["9876543210", true]);
});

test("spill files go with their job, even if it fails", async () => {
  const folder = temporaryDirectory();
  const session = await withTables({ [BUDGET]: "1 b", "io.tmp.dirs": folder });
  expect(spilledBytes(await runSql(session, SORTS[0]))).toBeGreaterThan(0);
  await expect(runSql(session, "SELECT 1 / (ROW_NUMBER() OVER (ORDER BY s) - 30) FROM a")).rejects.toThrow("zero");
  await expect.poll(() => readdirSync(folder)).toEqual([]);
});
