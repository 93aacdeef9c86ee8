import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Session } from "../../src/client/session.js";
import { TIMED_OUT, withinTime } from "../../src/common/time-limit.js";
import { topicTest } from "../../src/connectors/kafka/protocol/topics.js";
import { CancelledError } from "../../src/index.js";
import { PATIENTLY, startCluster } from "../support/cluster.js";
import { startWeir } from "../support/processes.js";
import { runSql, temporaryDirectory } from "../support/sessions.js";

/** Each would run for years, or in the case of LIKE for hours. */
const TEXT = `'${"a".repeat(60)}!'`;
const runaway = (text = TEXT) => `REGEXP(${text}, '^(a+)+$')`;
const QUICKLY = { "task.cancellation.timeout": "20 ms", "task.stop.silence-timeout": "200 ms" };
const SET_QUICKLY = Object.entries(QUICKLY)
  .map(([key, value]) => `SET '${key}' = '${value}';`)
  .join("");
const STREAMING = "SET 'execution.runtime-mode' = 'streaming';";
const SINK = "CREATE TABLE nowhere (b BOOLEAN) WITH ('connector' = 'blackhole');";

/** A function whose sign shows that a slot has reached the expression, and another that never returns. */
function functionsIn(directory: string) {
  const sign = JSON.stringify(join(directory, "reached"));
  writeFileSync(
    join(directory, "f.mjs"),
    `import { writeFileSync } from "node:fs";
     export const reach = { parameters: [], returns: "BOOLEAN", evaluate: () => (writeFileSync(${sign}, ""), true) };
     export const spin = { parameters: ["INT"], returns: "BOOLEAN", evaluate() { for (;;); } };`,
  );
  const create = (name: string) => `CREATE OR REPLACE FUNCTION ${name} AS '${directory}/f.mjs' LANGUAGE JAVASCRIPT;`;
  return create("reach") + create("spin");
}

async function reached(directory: string) {
  await vi.waitFor(() => rmSync(join(directory, "reached")), PATIENTLY);
}

describe("a signal cancels, and the session works on", () => {
  let session: Session;
  beforeAll(async () => {
    session = new Session({ settings: QUICKLY });
    await runSql(session, `${SINK} CREATE TABLE t AS SELECT CAST(${TEXT} AS STRING) AS s`);
  });
  afterAll(() => session.close());

  async function expectCancellable(sql: string, directory = temporaryDirectory()) {
    const controller = new AbortController();
    await runSql(session, `RESET; ${functionsIn(directory)}`);
    const outcome = (async () => {
      for (const statement of session.prepare({ text: sql, directory })) {
        const result = await statement.execute({ signal: controller.signal });
        for await (const batch of result?.batches ?? []) void batch;
      }
      return "finished";
    })().catch((error) => error);
    expect(await Promise.race([outcome, reached(directory).then(() => setTimeout(50))])).toBeUndefined();
    controller.abort();
    expect(await outcome).toBeInstanceOf(CancelledError);
    expect((await runSql(session, "SELECT COUNT(*) FROM t")).rows).toEqual([["1"]]);
  }

  test.each([
    ["REGEXP on a column", `SELECT reach() AND ${runaway("s")} FROM t`],
    ["SIMILAR TO in a stream", `${STREAMING} SELECT reach() AND s SIMILAR TO '(a+)+' FROM t`],
    ["LIKE", "SELECT reach() AND REPEAT(s, 1000000) LIKE '%' || REPEAT('_', 5000) || 'b%' FROM t"],
    [
      "constants, which planning tries to fold",
      `SELECT reach() AND ${runaway()}, REGEXP_REPLACE(${TEXT}, '(a+)+$', ''), ${TEXT} SIMILAR TO '(a+)+',
         STR_TO_MAP(${TEXT}, '(a+)+$', '=')`,
    ],
    [
      "a date pattern in a stream",
      `${STREAMING} SELECT reach(), TO_TIMESTAMP(REPEAT('1', 89 + CHAR_LENGTH(s)) || 'x', REPEAT('dM', 15)) FROM t`,
    ],
    ["a stream that writes a table", `${STREAMING} INSERT INTO nowhere SELECT reach() AND ${runaway("s")} FROM t`],
    ["a function of constants in such a stream", `${STREAMING} INSERT INTO nowhere SELECT reach() AND spin(1)`],
  ])("%s", (_, sql) => expectCancellable(sql));

  test("a filter on partitions, which planning tries to apply", async () => {
    const directory = temporaryDirectory();
    mkdirSync(join(directory, "p", `s=${TEXT.slice(1, -1)}`), { recursive: true });
    writeFileSync(join(directory, "p", `s=${TEXT.slice(1, -1)}`, "1.csv"), "n\n1\n");
    const other = "SELECT reach() FROM t";
    await expectCancellable(`${other} UNION ALL SELECT TRUE FROM 'p' WHERE ${runaway("s")}`, directory);
  });

  test("a value that planning cannot do without is refused", async () => {
    await expect(runSql(session, `SELECT 1 LIMIT REGEXP_COUNT(${TEXT}, '(a+)+$')`)).rejects.toThrow(
      /The value for LIMIT takes more than 1000 ms to compute.\n {2}at line 1, column 16/,
    );
  });

  test("so is a stream's constant, lest the clock decide the shape of its state", async () => {
    await expect(runSql(session, `${STREAMING} SELECT MAX(${runaway()}) FROM t`)).rejects.toThrow(
      "The constants of a stream take more than 1000 ms to compute.",
    );
    const plan = await runSql(session, "EXPLAIN SELECT MAX(s || REPEAT('x', 100000)) FROM t");
    await runSql(session, "RESET");
    expect(plan.rows[0][0].split("== Optimised plan ==")[1]).not.toContain("REPEAT");
  });

  test("work that is cut off leaves errors their stacks", () => {
    const { stackTraceLimit } = Error;
    expect(
      withinTime(50, () => {
        for (Error.stackTraceLimit = 0; ;);
      }),
    ).toBe(TIMED_OUT);
    expect(Error.stackTraceLimit).toBe(stackTraceLimit);
  });

  test("a glob that cannot be decided is refused", async () => {
    const directory = temporaryDirectory();
    writeFileSync(join(directory, "a".repeat(200)), "");
    const sql = `SELECT * FROM '${directory}/${"*a".repeat(20)}.csv'`;
    await expect(runSql(session, sql)).rejects.toThrow(/The glob '\*a.*' takes more than 3000 ms to match/);
  });

  test("so is a topic pattern", () => {
    const matches = topicTest({ pattern: "(a+)+b" });
    expect(() => matches("a".repeat(200))).toThrow(/Option 'topic-pattern' takes more than 3000 ms to match/);
  });

  test("ordinary patterns are still folded", async () => {
    const { rows } = await runSql(session, "RESET; EXPLAIN SELECT REGEXP_REPLACE('a-b', '-', '+') || s FROM t");
    expect(rows[0][0]).toContain("'a+b'");
  });
});

test("Ctrl-C ends the command", async () => {
  const cwd = temporaryDirectory();
  const script = `${SET_QUICKLY} ${functionsIn(cwd)} ${SINK} ${STREAMING} INSERT INTO nowhere
    SELECT reach() AND ${runaway("s")} FROM (VALUES (${TEXT})) AS v (s)`;
  const running = startWeir(["run", "-e", script], { cwd });
  await reached(cwd);
  running.child.kill("SIGINT");
  expect(await running.exited).toBe(130);
  expect(running.stderr).toContain("A task does not respond");
});

test("a cluster cancels a batch and a stream, and its one slot works on", async () => {
  const cluster = await startCluster({ taskManagers: [1] });
  const session = await cluster.openSession(QUICKLY);
  await runSql(session, functionsIn(cluster.directory) + SINK);
  for (const [mode, condition] of [
    ["", runaway()],
    [STREAMING, "spin(1)"],
  ]) {
    const outcome = runSql(session, `${mode} INSERT INTO nowhere SELECT reach() AND ${condition}`).catch(
      (error) => error,
    );
    await reached(cluster.directory);
    const { jobs } = await cluster.rest("/jobs");
    await cluster.rest(`/jobs/${jobs.find(({ status }) => status === "RUNNING").id}?mode=cancel`, "PATCH");
    expect((await outcome).message).toMatch(/cancel/i);
    expect((await runSql(session, "SELECT 1")).rows).toEqual([["1"]]);
  }
});
