import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { JobError } from "../../src/common/errors.js";
import { generateTables } from "../../tpch/generate.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";
import { fileTableDefinitions } from "../../tpch/schema.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const scaleFactor = 0.01;
const directory = mkdtempSync(join(tmpdir(), "weir-test-"));
const PIPELINED = { "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" };
const Q3 = tpchQuery(3, scaleFactor);

/** 15,000 groups behind a shuffle, so that a doubled or missing batch shows. */
const ORDER_TOTALS = "SELECT l_orderkey, SUM(l_quantity) AS total FROM lineitem GROUP BY l_orderkey";

/** From one task per stage and no failure. The TPC-H tests check such answers against DuckDB. */
const undisturbed = new Map<string, string[][]>();

beforeAll(async () => {
  await generateTables({ scaleFactor, format: "parquet", directory });
  const session = new Session({ settings: { "parallelism.default": "1" } });
  await runSql(session, fileTableDefinitions(directory));
  for (const sql of [ORDER_TOTALS, ...QUERY_NUMBERS.map((number) => tpchQuery(number, scaleFactor))]) {
    undisturbed.set(sql, (await runSql(session, sql)).rows);
  }
  await session.close();
});
afterAll(() => rmSync(directory, { recursive: true }));

async function tpch(slots: number | undefined, settings = {}) {
  const session = openSession({ slots, settings: { "parallelism.default": "4", ...settings } });
  await runSql(session, fileTableDefinitions(directory));
  return (sql: string) => runSql(session, sql);
}

test.each([
  ["blocking shuffles on one slot", 1, {}],
  ["pipelined shuffles", undefined, PIPELINED],
  [
    "no chaining or broadcasts, on one slot",
    1,
    { "pipeline.operator-chaining.enabled": "false", "table.optimizer.join.broadcast-threshold": "-1" },
  ],
])("all 22 queries give the same answers with %s", async (_, slots, settings) => {
  const run = await tpch(slots, settings);
  for (const number of QUERY_NUMBERS) {
    const sql = tpchQuery(number, scaleFactor);
    const { rows, report } = await run(sql);
    expect(rows, `query ${number}`).toEqual(undisturbed.get(sql));
    expect(report).toMatchObject({ failures: 0, taskAttempts: report!.tasks, peakSlots: slots ?? 4 });
  }
});

test("a region that exceeds the cap fails at once, and says what it needs", async () => {
  const error = await (await tpch(3, PIPELINED))(Q3).catch((error) => error);
  expect(error).toBeInstanceOf(JobError);
  expect(error.message).toContain("needs 4 slots for its largest pipelined region, but only 3 are available");
});

/** So short a mean that a strike is always due, however fast the machine is. */
const chaos = (kind: string) => ({ "chaos.mean-time-between-failures": "1 ns", "chaos.kind": kind, "chaos.seed": "1" });

describe.each(["region", "full"])("with %s failover", (strategy) => {
  const failover = { "jobmanager.execution.failover-strategy": strategy };

  function expectStruck(report, kind: string) {
    expect(report.state).toBe("FINISHED");
    expect(report.failures).toBeGreaterThan(0);
    expect(report.failureDetails.filter((failure) => !kind.includes(failure.kind) || !failure.injected)).toEqual([]);
    const reruns = report.attemptDetails.filter((attempt) => attempt.reason !== "first-run");
    expect(reruns).toHaveLength(report.taskAttempts - report.tasks);
    expect(reruns.length).toBeGreaterThan(0);
    for (const { vertex, subtask, reason, failure } of reruns) {
      expect(report.failureDetails[failure].restarted).toContainEqual({ vertex, subtask, rule: reason });
    }
  }

  test.each(["task", "slot", "result"])("%s chaos changes no answer and doubles no row", async (kind) => {
    const run = await tpch(2, { ...chaos(kind), ...failover, "parallelism.default": "2" });
    const queried = await run(Q3);
    expectStruck(queried.report, kind);
    expect(queried.rows).toEqual(undisturbed.get(Q3));

    const path = join(temporaryDirectory(), "totals");
    const options = `'connector' = 'filesystem', 'format' = 'csv', 'path' = '${path}'`;
    const { report } = await run(`CREATE TABLE totals (k BIGINT, total INT) WITH (${options});
      INSERT INTO totals SELECT l_orderkey, CAST(total AS INT) FROM (${ORDER_TOTALS})`);
    expectStruck(report, kind);
    const lines = readdirSync(path).flatMap((name) => readFileSync(join(path, name), "utf8").trimEnd().split("\n"));
    const expected = undisturbed.get(ORDER_TOTALS)!.map(([key, total]) => `${key},${Number(total)}`);
    expect(lines.sort()).toEqual(expected.sort());
  });

  test("mixed chaos in pipelined regions gives the client each row once", async () => {
    const run = await tpch(2, { ...chaos("task,slot"), ...failover, ...PIPELINED, "parallelism.default": "2" });
    const { rows, report } = await run(ORDER_TOTALS);
    expectStruck(report, "task,slot");
    expect(rows.sort()).toEqual(undisturbed.get(ORDER_TOTALS)!.toSorted());
  });
});

test("between blocking shuffles, a task's failure costs that task alone", async () => {
  const { report } = await (await tpch(2, chaos("task")))(Q3);
  expect(report!.failures).toBeGreaterThan(0);
  expect(report!.taskAttempts).toBe(report!.tasks + report!.failures);
});

test.each([
  [{ "restart-strategy.type": "none" }, "the restart strategy is none"],
  [{ "restart-strategy.type": "fixed-delay", "restart-strategy.fixed-delay.delay": "1 ms" }, "attempts' is 1"],
])("chaos ends a job under %o", async (settings, reason) => {
  await expect((await tpch(1, { ...chaos("task"), ...settings }))(Q3)).rejects.toThrow(reason);
});
