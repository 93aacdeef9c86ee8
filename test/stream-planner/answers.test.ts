import { expect, onTestFinished, test, vi } from "vitest";
import { text } from "node:stream/consumers";
import { formatJson } from "../../src/cli/formats/json.js";
import { finalTable } from "../../src/client/changelog.js";
import { isStreamVertex } from "../../src/planner/job-graph.js";
import { withParallelism } from "../../src/planner/stream/with-parallelism.js";
import { JobManager } from "../../src/runtime/cluster/job-manager.js";
import { seededRandom } from "../../src/runtime/scheduler/random.js";
import { openSession } from "../support/sessions.js";

const TABLES = `
  CREATE TABLE t (k INT, v BIGINT, s STRING, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR);
  INSERT INTO t VALUES (1, 10, 'a', '2024-01-01 00:00:03'), (1, 20, 'b', '2024-01-01 00:00:01'),
    (2, 10, '7', '2024-01-01 00:00:12'), (NULL, 5, 'a', '2024-01-01 00:00:14'), (3, NULL, NULL, '2024-01-01 00:00:31'),
    (1, 10, 'a', '2024-01-01 00:00:33');
  CREATE TABLE u (k BIGINT, d DECIMAL(5, 1), at TIMESTAMP(0), WATERMARK FOR at AS at - INTERVAL '1' HOUR);
  INSERT INTO u VALUES (1, 10.0, '2024-01-01 00:00:02'), (2, 2.5, '2024-01-01 00:00:19'), (NULL, 20, '2024-01-01 00:00:30');
  CREATE TABLE nothing (k INT);
`;

const tumble = (table: string, time: string) => `TUMBLE(TABLE ${table}, DESCRIPTOR(${time}), INTERVAL '10' SECOND)`;

async function rowsOf(session, sql: string) {
  let result;
  for (const statement of session.prepare({ text: sql })) result = await statement.execute({});
  return JSON.parse(await text(formatJson(finalTable(result))))
    .rows.map((row) => JSON.stringify(row))
    .sort();
}

const QUERIES = [
  "SELECT k, (SELECT COUNT(*) FROM nothing), (SELECT MAX(k) FROM nothing) FROM t",
  "SELECT k, v * 100 / (SELECT COUNT(*) FROM t) FROM t",
  "SELECT k, (SELECT COUNT(*) FROM u WHERE u.k = t.k) FROM t",
  "SELECT k, (SELECT d FROM u WHERE u.k = t.k) FROM t",
  "SELECT k, k NOT IN (SELECT k FROM u), k NOT IN (SELECT k FROM nothing) FROM t",
  "SELECT k, v NOT IN (SELECT SUM(k) FROM nothing) FROM t",
  "SELECT k FROM t WHERE v >= ALL (SELECT d FROM u)",
  "SELECT k, EXISTS (SELECT 1 FROM u), EXISTS (SELECT 1 FROM nothing) FROM t",
  "SELECT k, x FROM u, LATERAL (SELECT v AS x FROM t WHERE t.k = u.k ORDER BY v DESC LIMIT 2)",
  "SELECT k, v FROM t EXCEPT ALL SELECT k, d FROM u",
  "SELECT k FROM t INTERSECT ALL SELECT k FROM t WHERE v = 10",
  "SELECT t.k, u.k FROM t RIGHT JOIN u ON t.v = u.d",
  "SELECT t.k, d FROM t LEFT JOIN u FOR SYSTEM_TIME AS OF t.pt ON t.k = u.k AND d > 3",
  "SELECT t.v, d FROM t JOIN u ON t.k = u.k AND ts > at - INTERVAL '7' SECOND AND ts <= at + INTERVAL '1' SECOND",
  "SELECT k, s, COUNT(*) FROM t GROUP BY CUBE (k, s)",
  "SELECT SUM(CAST(s AS INT)) FILTER (WHERE k = 2), COUNT(DISTINCT k + 1) FROM t",
  "SELECT n FROM (SELECT COUNT(*) AS n FROM t GROUP BY k) UNION ALL SELECT k FROM u",
  "SELECT k FROM (SELECT k, SUM(v) AS n FROM t GROUP BY k) ORDER BY n DESC LIMIT 2 OFFSET 1",
  "SELECT k, v FROM t QUALIFY DENSE_RANK() OVER (ORDER BY v) BETWEEN 2 AND 3",
  "SELECT k, v, ts FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1",
  `WITH firsts AS (SELECT k, v, ts FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1)
     SELECT k, SUM(v) OVER (ORDER BY ts RANGE INTERVAL '12' SECOND PRECEDING) FROM firsts`,
  "SELECT d, SUM(d) OVER (ORDER BY at RANGE INTERVAL '11' SECOND PRECEDING) FROM u",
  `SELECT window_start, v, RANK() OVER (PARTITION BY window_start, window_end ORDER BY v) FROM ${tumble("t", "ts")}`,
  `SELECT window_time, MAX(TIMESTAMPDIFF(SECOND, window_start, at)) FROM ${tumble("u", "at")}
     GROUP BY window_start, window_end, window_time`,
  `SELECT window_start, COUNT(*) FROM (SELECT window_start, window_end FROM ${tumble("t", "ts")}
     UNION ALL SELECT window_start, window_end FROM ${tumble("u", "at")}) GROUP BY window_start, window_end`,
  `SELECT window_start, COUNT(*) FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '9' SECOND) WHERE k = 1
     GROUP BY window_start, window_end`,
  "SELECT k, x FROM t, UNNEST(ARRAY[k, 5]) AS a (x) WHERE x > 1",
  "SELECT COUNT(*) FROM (SELECT * FROM t WHERE FALSE) GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)",
  "SELECT COUNT(*) FROM (SELECT k FROM t LIMIT 4), (SELECT k FROM t)",
  "SELECT COUNT(*) FROM (SELECT k FROM t ORDER BY v)",
  "SELECT CURRENT_DATE > DATE '2024-01-01', CHAR_LENGTH(CAST(LOCALTIME AS STRING)), ABS(UNIX_TIMESTAMP() - UNIX_TIMESTAMP(CAST(LOCALTIMESTAMP AS STRING), 'yyyy-MM-dd HH:mm:ss.SSS')) < 600 FROM u",
  "SELECT k, COUNT(*) FROM (SELECT k, SUM(v) AS n FROM t GROUP BY k) GROUP BY k",
  `WITH sums AS (SELECT k, SUM(v) AS n FROM t GROUP BY k)
   SELECT k, MAX(n) FROM sums GROUP BY k UNION ALL SELECT NULL, SUM(n) FROM sums`,
  "SELECT t.k, COUNT(*) FROM t JOIN t AS other ON t.k = other.k GROUP BY t.k",
];

async function expectBatchRows(prepare: () => string) {
  const session = openSession({});
  await rowsOf(session, `${TABLES} SELECT 1`);
  for (const query of QUERIES) {
    const inMode = (mode: string) => rowsOf(session, `${prepare()} SET 'execution.runtime-mode' = '${mode}'; ${query}`);
    expect.soft(await inMode("streaming").catch(String), query).toEqual(await inMode("batch"));
  }
}

test("a stream ends with the rows of the batch", { timeout: 120_000 }, () => expectBatchRows(() => ""));

test("so does one that was planned for one task, and then given any others", { timeout: 240_000 }, async () => {
  const random = seededRandom(Number(process.env.WEIR_SEED ?? 1));
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)];
  const { submitStream } = JobManager.prototype;
  let widened = 0;
  const spy = vi.spyOn(JobManager.prototype, "submitStream").mockImplementation(function (graph, submission) {
    const streams = graph.vertices.filter(isStreamVertex);
    const targets = new Map(streams.map(({ id, maxParallelism }) => [id, Math.min(maxParallelism, pick(1, 2, 3))]));
    widened += [...targets.values()].filter((tasks) => tasks > 1).length;
    return submitStream.call(this, withParallelism(graph, targets), submission);
  });
  onTestFinished(() => spy.mockRestore());
  await expectBatchRows(
    () => `SET 'parallelism.default' = '1';
      SET 'jobmanager.scheduler' = '${pick("adaptive", "adaptive", "default")}';
      SET 'pipeline.operator-chaining.enabled' = '${pick(true, false)}';`,
  );
  expect(widened).toBeGreaterThan(QUERIES.length);
});
