import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { differenceBetween } from "../../bench/answers.js";
import { duckDbAnswer } from "../../bench/duckdb-engine.js";
import { generateTables } from "../../tpch/generate.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";
import { fileTableDefinitions, TABLE_NAMES } from "../../tpch/schema.js";
import { PATIENTLY, TestCluster } from "../support/cluster.js";
import { numbersBelow } from "../support/processes.js";
import { runSql } from "../support/sessions.js";

const scaleFactor = 0.01;
const cluster = new TestCluster({ taskManagers: [2, 1] });
const { directory } = cluster;
let duckdb;

beforeAll(async () => {
  await Promise.all([cluster.start(), generateTables({ scaleFactor, format: "parquet", directory })]);
  duckdb = await (await DuckDBInstance.create()).connect();
  for (const table of TABLE_NAMES) await duckdb.run(`CREATE VIEW ${table} AS FROM '${join(directory, table)}.parquet'`);
});

afterAll(() => {
  duckdb?.closeSync();
  return cluster.close();
});

const taskManagersOf = (report) => new Set(report.attemptDetails.map(({ taskManager }) => taskManager));

describe.each([
  ["blocking shuffles, from Parquet", "ALL_EXCHANGES_BLOCKING", false],
  ["pipelined shuffles, from memory", "ALL_EXCHANGES_PIPELINED", true],
])("TPC-H with %s", (_, shuffles, isInMemory) => {
  let session;
  beforeAll(async () => {
    session = await cluster.openSession({ "parallelism.default": "3", "execution.batch-shuffle-mode": shuffles });
    await runSql(session, fileTableDefinitions(directory));
    if (!isInMemory) return;
    const copies = TABLE_NAMES.map((table) => `CREATE TABLE ${table} AS SELECT * FROM default_database.${table};`);
    await runSql(session, `CREATE DATABASE loaded; USE loaded; ${copies.join("\n")}`);
  });

  test.each(QUERY_NUMBERS)("query %i matches DuckDB", async (number) => {
    const sql = tpchQuery(number, scaleFactor);
    const { names, rows, report } = await runSql(session, sql);
    const cells = rows.map((row) => row.map((cell) => (cell === "NULL" ? null : cell)));
    expect(differenceBetween({ names, rows: cells }, await duckDbAnswer(duckdb, sql), sql)).toBeUndefined();
    expect([report.failures, taskManagersOf(report).size]).toEqual([0, 2]);
  });
});

test.each(["ALL_EXCHANGES_BLOCKING", "ALL_EXCHANGES_PIPELINED"])(
  "with %s, many megabytes cross between task managers and reach the client, and no file stays",
  async (shuffles) => {
    const session = await cluster.openSession({ "parallelism.default": "3", "execution.batch-shuffle-mode": shuffles });
    const padded = `SELECT n, LPAD(CAST(n AS STRING), 200, 'x') AS text FROM (${numbersBelow(5)})`;
    const { rows, report } = await runSql(session, `SELECT n, MAX(text) FROM (${padded}) GROUP BY n`);
    expect(new Set(rows.map(([n]) => n)).size).toBe(100_000);
    expect(rows.filter(([n, text]) => text !== n.padStart(200, "x"))).toEqual([]);
    expect([rows.length, report.failures, taskManagersOf(report).size]).toEqual([100_000, 0, 2]);
    const leftOver = () => cluster.taskManagers.flatMap(({ temporaryDirectory }) => readdirSync(temporaryDirectory));
    await expect.poll(leftOver, PATIENTLY).toEqual([]);
  },
);

test.skipIf(!existsSync("/proc/self/status"))(
  "the tables that jobs brought do not pile up in a task manager",
  async () => {
    const session = await cluster.openSession({ "execution.runtime-mode": "batch", "parallelism.default": "3" });
    await runSql(
      session,
      `CREATE TABLE noise (a DOUBLE, b DOUBLE) WITH ('connector' = 'datagen', 'number-of-rows' = '2000000');
     CREATE TABLE kept AS SELECT * FROM noise`,
    );
    const residentMb = () => {
      const status = readFileSync(`/proc/${cluster.taskManagers[1].child.pid}/status`, "utf8");
      return Number(/VmRSS:\s*(\d+)/.exec(status)[1]) / 1024;
    };
    const beforeMb = residentMb();
    const [jobs, mbEach] = [16, 32];
    for (let job = 0; job < jobs; job++) await runSql(session, "SELECT MAX(a), MAX(b) FROM kept");
    expect(residentMb() - beforeMb).toBeLessThan((jobs * mbEach) / 2);
  },
);

test("task managers write a file table together", async () => {
  const session = await cluster.openSession({ "parallelism.default": "3" });
  const { rows } = await runSql(
    session,
    `CREATE TABLE copy WITH ('connector' = 'filesystem', 'path' = '${join(directory, "copy")}', 'format' = 'csv')
     AS SELECT DISTINCT n FROM (${numbersBelow(3)});
     SELECT COUNT(*), SUM(n) FROM copy`,
  );
  expect(rows).toEqual([["1000", "499500"]]);
});

test("an error in the data keeps its message and place", async () => {
  const session = await cluster.openSession();
  await expect(runSql(session, `SELECT 1 / n FROM (${numbersBelow(1)})`)).rejects.toMatchObject({
    name: "DataError",
    message: expect.stringContaining("Division by zero"),
    position: { line: 1 },
  });
});
