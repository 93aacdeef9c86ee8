import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";

const TABLES = `
  CREATE TABLE ids (id INT, t AS TO_TIMESTAMP_LTZ(id * 100, 3), WATERMARK FOR t AS t) WITH ('connector' = 'datagen',
    'rows-per-second' = '10000000', 'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '5999');
  CREATE TABLE a AS SELECT id, MOD(id, 100) AS k FROM ids;`;

async function open(options = {}) {
  const db = await connect({ onNotice() {} });
  onTestFinished(() => db.close());
  await db.execute(
    TABLES +
      Object.entries(options)
        .map(([key, value]) => `SET '${key}' = '${value}';`)
        .join(""),
  );
  const analyze = async (sql: string) => {
    const text: string = (await db.query(`EXPLAIN ANALYZE ${sql}`)).getChildAt(0)!.get(0);
    const steps = [...text.matchAll(/^ +([\d,]+) +([\d.]+ m?s)? +([\d.]+ [kMG]?B)? +([A-Z].*)$/gm)];
    return {
      text,
      steps: steps.map(([, rows, time, memory, step]) => ({
        rows: Number(rows.replaceAll(",", "")),
        time,
        memory,
        step,
      })),
    };
  };
  return { db, analyze };
}

const timed = expect.stringMatching(/s$/);
const holding = expect.stringMatching(/B$/);

test.each([
  {},
  { "parallelism.default": 3 },
  { "parallelism.default": 3, "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" },
])("a batch shows each operator's rows, time and memory with %j", async (options) => {
  const { analyze } = await open(options);
  const { text, steps } = await analyze(
    "SELECT x.k, COUNT(*) FROM a AS x JOIN a AS y ON x.id = y.id + 1 WHERE MOD(y.k, 4) = 0 GROUP BY x.k",
  );
  const last = (name: string) => steps.findLast(({ step }) => step.startsWith(name));
  expect(steps.find(({ step }) => /^Filter .*% 4/.test(step))).toMatchObject({
    rows: 1500,
    time: timed,
    memory: undefined,
  });
  expect(last("HashJoin")).toMatchObject({ rows: 1500, time: timed, memory: holding });
  expect(last("Aggregate")).toMatchObject({ rows: 25, time: timed, memory: holding });
  expect(last("Return")?.rows).toBe(25);
  expect(text).toMatch(/^\d+ regions?, from .*\n {2}Vertex \d/m);
});

test("every kind of batch operator gives the rows that it gives unmeasured", async () => {
  const { db, analyze } = await open({ "parallelism.default": 2 });
  for (const sql of [
    "SELECT k, SUM(id) OVER (PARTITION BY k ORDER BY id + 1) FROM a ORDER BY id LIMIT 700",
    "SELECT k, MOD(id, 3), COUNT(DISTINCT id) FROM a GROUP BY ROLLUP (k, MOD(id, 3))",
    "SELECT n FROM a CROSS JOIN UNNEST(ARRAY[id, k]) AS u (n) WHERE n < 10",
    "SELECT * FROM a AS x FULL JOIN a AS y ON x.id = y.id * 2 WHERE x.k NOT IN (SELECT k FROM a WHERE id < 7) OR x.k IS NULL",
    "SELECT window_end, COUNT(*) FROM HOP(TABLE ids, DESCRIPTOR(t), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) GROUP BY window_start, window_end",
    "SELECT id FROM a LIMIT 5",
    "VALUES (1), (2)",
  ]) {
    const { steps } = await analyze(sql);
    expect(steps.find(({ step }) => step.startsWith("Return"))?.rows, sql).toBe((await db.query(sql)).numRows);
  }
});

test("a stream shows its state, and must end", async () => {
  const { db, analyze } = await open({ "execution.runtime-mode": "streaming" });
  const { steps } =
    await analyze(`SELECT MOD(id, 7), COUNT(*) FROM TUMBLE(TABLE ids, DESCRIPTOR(t), INTERVAL '1' MINUTE)
    WHERE id >= 600 GROUP BY MOD(id, 7), window_start, window_end`);
  expect(steps.find(({ step }) => step.startsWith("Filter"))).toMatchObject({ rows: 5400, time: timed });
  expect(steps.findLast(({ step }) => step.startsWith("WindowAggregate"))).toMatchObject({ rows: 63, memory: holding });
  await db.execute("CREATE TABLE endless (n INT) WITH ('connector' = 'datagen')");
  await expect(analyze("SELECT * FROM endless")).rejects.toThrow("needs a query that ends");
  expect((await analyze("SELECT * FROM endless LIMIT 3")).steps.at(-1)?.rows).toBe(3);
  await expect(analyze("INSERT INTO a VALUES (1, 2)")).rejects.toThrow("takes only a query");
});
