import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Session } from "../../src/client/session.js";
import { balancedRanges } from "../../src/runtime/scheduler/stage-sizer.js";
import { runSql, temporaryDirectory } from "../support/sessions.js";

const AUTO = "execution.batch.adaptive.auto-parallelism";
const SMALL_TASKS = { [`${AUTO}.avg-data-volume-per-task`]: "100 kb", [`${AUTO}.max-parallelism`]: "32" };
const PARTITIONED = { ...SMALL_TASKS, "table.optimizer.join.broadcast-threshold": "-1" };
const AS_ONE_TASK = { "parallelism.default": "1" };

let session: Session;

beforeAll(async () => {
  session = new Session({});
  await runSql(
    session,
    `CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
       'fields.n.start' = '1', 'fields.n.end' = '120000');
     CREATE TABLE t AS SELECT n, MOD(n * 7, 1000) AS m FROM numbers`,
  );
});
afterAll(() => session.close());

async function run(sql: string, settings: Record<string, string>) {
  const sets = Object.entries(settings).map(([key, value]) => `SET '${key}' = '${value}';`);
  return runSql(session, `RESET; ${sets.join(" ")} ${sql}`);
}

const adaptiveOf = ({ report }) => report.vertices.filter(({ adaptive }) => adaptive !== undefined);

/** No estimate can tell how many rows this keeps. */
const keeping = (percent: number) =>
  `SELECT COUNT(*) FROM (SELECT n, LISTAGG(CAST(m AS STRING)) AS l FROM t WHERE MOD(n, 100) < ${percent} GROUP BY n) WHERE l <> ''`;

test("a stage gets tasks for the bytes that really came, and the report shows only those", async () => {
  const tasks = [];
  for (const percent of [0, 30, 100]) {
    const answer = await run(keeping(percent), SMALL_TASKS);
    const { report } = answer;
    const [{ id, parallelism, adaptive }] = adaptiveOf(answer);
    const produced = report.attemptDetails
      .filter(({ vertex }) => vertex < id)
      .reduce((sum, it) => sum + it.persistedBytes, 0);
    expect(answer.rows).toEqual([[`${1200 * percent}`]]);
    expect(adaptive).toEqual({ maxParallelism: 32, inputBytes: produced });
    expect(parallelism).toBeLessThanOrEqual(Math.max(1, Math.ceil(produced / 102_400)));
    expect(report.attemptDetails.filter(({ vertex }) => vertex === id)).toHaveLength(parallelism);
    expect([report.regions, report.taskAttempts]).toEqual([report.tasks, report.tasks]);
    tasks.push(parallelism);
  }
  expect(tasks[0]).toBe(1);
  expect(tasks[1]).toBeGreaterThan(1);
  expect(tasks[2]).toBeGreaterThan(tasks[1] * 1.5);
});

test("the bounds hold", async () => {
  const tasksOf = async (percent: number, bound: string) =>
    adaptiveOf(await run(keeping(percent), { ...SMALL_TASKS, [`${AUTO}.${bound}-parallelism`]: "3" }))[0].parallelism;
  expect([await tasksOf(0, "min"), await tasksOf(100, "max")]).toEqual([3, 3]);
  const crossed = { ...SMALL_TASKS, [`${AUTO}.min-parallelism`]: "33" };
  await expect(run(keeping(0), crossed)).rejects.toThrow("min-parallelism' must not be above");
});

test.each([
  ["parallelism.default", "", { "parallelism.default": "3" }],
  ["a hint", "/*+ PARALLELISM(3) */", {}],
])("%s wins", async (_, hint, settings) => {
  const { report } = await run(`SELECT ${hint} m, COUNT(*) FROM t GROUP BY m`, { ...SMALL_TASKS, ...settings });
  expect(report.vertices.map(({ parallelism }) => parallelism)).toEqual([3, 3]);
});

const SHARED = `WITH sums AS (SELECT n / 2 AS k, SUM(m) AS total FROM t GROUP BY n / 2)
  SELECT COUNT(*), SUM(a.total * b.total), SUM(t.m) FROM sums AS a JOIN sums AS b ON a.k = b.k JOIN t ON t.n = a.k`;

test.each([
  [
    "the sides of a join stay together",
    "SELECT COUNT(*), COUNT(b.n), SUM(a.m - b.m) FROM t AS a FULL JOIN t AS b ON a.n = b.n * 2",
  ],
  ["so do the readers of a shared result", SHARED],
  ["a sorted result stays sorted", "SELECT m, COUNT(DISTINCT n / 3) FROM t GROUP BY m ORDER BY m DESC"],
])("%s", async (_, sql) => {
  const answer = await run(sql, PARTITIONED);
  expect(adaptiveOf(answer).some(({ parallelism }) => parallelism > 1 && parallelism < 32)).toBe(true);
  expect(answer.rows).toEqual((await run(sql, AS_ONE_TASK)).rows);
});

test("a sink commits what the tasks that ran have written", async () => {
  const table = `CREATE TABLE sums (m INT, n BIGINT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '${temporaryDirectory()}');`;
  expect(
    adaptiveOf(await run(`${table} INSERT INTO sums SELECT m, COUNT(*) FROM t GROUP BY m`, SMALL_TASKS)),
  ).toHaveLength(1);
  expect((await run("SELECT COUNT(*), SUM(n) FROM sums", {})).rows).toEqual([["1000", "120000"]]);
});

test.each(["task", "result"])("the decision holds through failures of a %s", { timeout: 120_000 }, async (kind) => {
  const { rows } = await run(SHARED, AS_ONE_TASK);
  const chaos = { "chaos.mean-time-between-failures": "20 ms", "chaos.kind": kind };
  for (let [seed, failures] = [0, 0]; failures < 8; seed++) {
    const answer = await run(SHARED, { ...PARTITIONED, ...chaos, "chaos.seed": `${seed}` });
    const { vertices, failureDetails } = answer.report;
    expect(answer.rows).toEqual(rows);
    for (const { vertex, subtask } of failureDetails.flatMap(({ restarted }) => restarted)) {
      expect(subtask).toBeLessThan(vertices[vertex].parallelism);
    }
    failures += failureDetails.length;
  }
});

test("ranges cover every subpartition once, and none is needlessly large", () => {
  const sizes = fc.array(fc.oneof(fc.constant(0), fc.nat(1000)), { minLength: 1, maxLength: 40 });
  const property = fc.property(sizes, fc.nat(10), fc.nat(10), (bytes, a, b) => {
    const least = Math.min(1 + a, bytes.length);
    const ranges = balancedRanges(bytes, least, least + b);
    const sum = (some: number[]) => some.reduce((total, amount) => total + amount, 0);
    expect(ranges.flatMap(({ index, count }) => Array.from({ length: count }, (_, at) => index + at))).toEqual([
      ...bytes.keys(),
    ]);
    expect(ranges.length).toBeGreaterThanOrEqual(least);
    expect(ranges.length).toBeLessThanOrEqual(least + b);
    const largest = Math.max(...ranges.map(({ index, count }) => sum(bytes.slice(index, index + count))));
    expect(largest).toBeLessThanOrEqual(sum(bytes) / (least + b) + Math.max(...bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
