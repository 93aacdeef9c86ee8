import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { jsonLines, timestamp } from "./support.js";

const SEED = Number(process.env.WEIR_SEED ?? 20240229);
const RUNS = Number(process.env.WEIR_RUNS ?? 3);

const ranked = (rank, order, bound, columns = "id, k, v, r") =>
  `SELECT ${columns} FROM (SELECT *, ${rank} OVER (PARTITION BY k ORDER BY ${order}) AS r FROM a) WHERE r ${bound}`;

/** These take inserts and updates alike. */
const RELATIONAL = [
  "SELECT id, v + 1 FROM a WHERE v > 0",
  "SELECT DISTINCT k, s FROM a",
  "SELECT k, COUNT(*), COUNT(v), SUM(v), MIN(v), MAX(s), AVG(v), COUNT(DISTINCT v) FROM a GROUP BY k",
  "SELECT k, SUM(v) FILTER (WHERE s = 'x') FROM a GROUP BY k HAVING COUNT(*) BETWEEN 2 AND 5",
  "SELECT n, COUNT(*), MAX(total) FROM (SELECT k, COUNT(*) AS n, SUM(v) AS total FROM a GROUP BY k) GROUP BY n",
  "SELECT k, s, COUNT(*) FROM a GROUP BY GROUPING SETS ((k, s), (k), (s))",
  ...["INNER", "LEFT", "RIGHT", "FULL"].flatMap((kind) => [
    `SELECT a.id, b.id, a.v, b.s FROM a ${kind} JOIN b ON a.k = b.k`,
    `SELECT a.k, b.v FROM a ${kind} JOIN b ON a.k = b.k AND a.v < b.v`,
  ]),
  "SELECT a.id, b.id FROM a JOIN b ON a.v > b.v + 4",
  "SELECT a.id, t.total FROM a LEFT JOIN (SELECT k, SUM(v) AS total FROM b GROUP BY k) t ON a.k = t.k",
  "SELECT b.s, COUNT(*), SUM(a.v) FROM a FULL JOIN b ON a.k = b.k GROUP BY b.s",
  "SELECT x.id, y.id FROM a x JOIN a y ON x.k = y.v",
  "SELECT id FROM a WHERE k IN (SELECT k FROM b WHERE v > 0)",
  "SELECT id FROM a WHERE v NOT IN (SELECT k FROM b WHERE s = 'x')",
  "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.v > a.v)",
  "SELECT id FROM a WHERE v >= (SELECT AVG(v) FROM b)",
  "SELECT id, (SELECT COUNT(*) FROM b WHERE b.k = a.k) FROM a",
  ...["UNION", "UNION ALL", "INTERSECT", "EXCEPT"].map(
    (operator) => `SELECT k, s FROM a ${operator} SELECT k, s FROM b`,
  ),
  ranked("ROW_NUMBER()", "v DESC, id", "<= 2"),
  ranked("ROW_NUMBER()", "v, id", "<= 3", "id, k"),
  ranked("RANK()", "v DESC", "<= 2"),
  ranked("DENSE_RANK()", "v", "<= 2"),
  "SELECT id, v FROM a ORDER BY v DESC, id LIMIT 4",
  "SELECT k, total FROM (SELECT k, SUM(v) AS total FROM a GROUP BY k) ORDER BY total DESC, k LIMIT 2",
];

const WINDOWS = [
  "TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '7' SECOND)",
  "HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '12' SECOND)",
  "CUMULATE(TABLE a, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND)",
  "SESSION(TABLE a PARTITION BY k, DESCRIPTOR(ts), INTERVAL '6' SECOND)",
];

const WINDOW_AGGREGATES = WINDOWS.map(
  (window) =>
    `SELECT k, window_start, window_end, COUNT(*), SUM(v), MIN(s), COUNT(DISTINCT v) FROM ${window} GROUP BY k, window_start, window_end`,
);

/** These need rows that are never taken back. */
const TIMED = [
  ...WINDOW_AGGREGATES,
  "SELECT k, TUMBLE_END(ts, INTERVAL '7' SECOND), MAX(v) FROM a GROUP BY k, TUMBLE(ts, INTERVAL '7' SECOND)",
  `SELECT id, window_end FROM ${WINDOWS[0]} QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v DESC, id) <= 2`,
  `SELECT n, COUNT(*) FROM (SELECT COUNT(*) AS n FROM ${WINDOWS[1]} GROUP BY window_start, window_end) GROUP BY n`,
  ranked("ROW_NUMBER()", "ts", "= 1", "id, k"),
  ranked("ROW_NUMBER()", "ts DESC", "= 1", "id, k"),
  "SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM a",
  "SELECT id, COUNT(*) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '9' SECOND PRECEDING) FROM a",
  ...["INNER", "LEFT", "RIGHT", "FULL"].flatMap((kind) => [
    `SELECT a.id, b.id FROM a ${kind} JOIN b ON a.k = b.k AND a.ts BETWEEN b.ts - INTERVAL '3' SECOND AND b.ts + INTERVAL '5' SECOND`,
    `SELECT x.id, y.id FROM ${WINDOWS[0]} x ${kind} JOIN ${WINDOWS[0].replace("TABLE a", "TABLE b")} y
       ON x.k = y.k AND x.window_start = y.window_start AND x.window_end = y.window_end`,
  ]),
];

const sometimesNull = (arbitrary) => fc.option(arbitrary, { freq: 8 });

const events = fc.array(
  fc.record({
    k: sometimesNull(fc.integer({ min: 0, max: 4 })),
    v: sometimesNull(fc.integer({ min: -3, max: 5 })),
    s: sometimesNull(fc.constantFrom("x", "y", "é")),
    /** Seconds behind the latest row, which is less than the watermark's delay. */
    delay: fc.nat(7),
    /** The row that it changes, when the table is a changelog. */
    target: fc.nat(14),
    deletes: fc.nat(3).map((roll) => roll === 0),
  }),
  { minLength: 20, maxLength: 60 },
);

/** No two have the same time, so that no result depends on the order of arrival. */
function inserts(list) {
  const rows = list.map(({ k, v, s, delay }, id) => ({ id, k, v, s, ts: timestamp((2 * id - delay) * 1000 + id) }));
  return { messages: rows, rows, options: "'format' = 'json'" };
}

function updates(list) {
  const table = new Map();
  const messages = inserts(list).rows.map((row, at) => {
    const id = list[at].target;
    const before = table.get(id) ?? null;
    const after = before !== null && list[at].deletes ? null : { ...row, id };
    if (after === null) table.delete(id);
    else table.set(id, after);
    return { before, after, op: before === null ? "c" : after === null ? "d" : "u" };
  });
  return { messages, rows: [...table.values()], options: "'format' = 'debezium-json', 'scan.parallelism' = '1'" };
}

/** A batch never spans files, so their length sets its size. */
function define(directory, name, messages, batchSize, options, watermark = "") {
  mkdirSync(join(directory, name));
  for (let at = 0; at < messages.length; at += batchSize) {
    writeFileSync(join(directory, name, `${1000 + at}.json`), jsonLines(messages.slice(at, at + batchSize)));
  }
  return `DROP TABLE IF EXISTS ${name};
    CREATE TABLE ${name} (id INT, k INT, v INT, s STRING, ts TIMESTAMP(3) ${watermark})
    WITH ('connector' = 'filesystem', 'path' = '${join(directory, name)}', ${options});`;
}

const sorted = async (session, sql) => (await runSql(session, sql)).rows.map((row) => row.join(" | ")).sort();

describe("a stream's folded changelog equals the batch answer", () => {
  test.each([
    ["inserts", inserts, [...RELATIONAL, ...TIMED], ", WATERMARK FOR ts AS ts - INTERVAL '10' SECOND"],
    ["updates and deletes", updates, RELATIONAL, ""],
  ])("over %s", { timeout: 600_000 }, async (_, tableOf, queries, watermark) => {
    const stream = openSession({ settings: { "execution.runtime-mode": "streaming" } });
    const batch = openSession({ settings: { "execution.runtime-mode": "batch" } });
    const withRows = new Set();
    let run = 0;
    const property = fc.asyncProperty(events, events, fc.integer({ min: 2, max: 9 }), async (a, b, someRows) => {
      const batchSize = [1, someRows, 1000][run % 3];
      const parallelism = [3, 2, 1, 4][run++ % 4];
      await runSql(stream, `SET 'parallelism.default' = '${parallelism}'`);
      for (const [name, { messages, rows, options }] of Object.entries({ a: tableOf(a), b: tableOf(b) })) {
        await runSql(stream, define(temporaryDirectory(), name, messages, batchSize, options, watermark));
        await runSql(batch, define(temporaryDirectory(), name, rows, 1000, "'format' = 'json'"));
      }
      for (const sql of queries) {
        const expected = await sorted(batch, sql);
        if (expected.length > 0) withRows.add(sql);
        const actual = await sorted(stream, sql).catch((error) => error.stack);
        expect.soft(actual, `${sql}\nin batches of ${batchSize} at parallelism ${parallelism}`).toEqual(expected);
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    expect(queries.filter((sql) => !withRows.has(sql))).toEqual([]);
  });
});

describeKafka("an upsert sink", () => {
  test("stays right when updates cross a shuffle", async () => {
    const kafka = await sharedKafka();
    const topic = await kafka.createTopic(3);
    const [names, ...parts] = fc.sample(events, { seed: SEED, numRuns: 40 });
    const [a, b] = [updates(parts.flat()), updates(names)];
    // A change of k sends the retraction to one task and the new row to another, which then race to the sink.
    await runSql(
      openSession({ settings: { "parallelism.default": "4" } }),
      `${define(temporaryDirectory(), "a", a.messages, 200, a.options)}
       ${define(temporaryDirectory(), "b", b.messages, 7, b.options)}
       CREATE TABLE latest (id INT PRIMARY KEY NOT ENFORCED, k INT, s STRING) WITH (
         'connector' = 'upsert-kafka', 'topic' = '${topic}', 'properties.bootstrap.servers' = '${kafka.brokers}',
         'key.format' = 'json', 'value.format' = 'json');
       INSERT INTO latest SELECT a.id, a.k, b.s FROM a LEFT JOIN b ON a.k = b.id`,
    );
    const latest = new Map((await kafka.readCommitted(topic)).map(({ key, value }) => [key, JSON.parse(value)]));
    const expected = a.rows.map(({ id, k }) => ({ id, k, s: b.rows.find((row) => row.id === k)?.s ?? null }));
    const byId = (rows) => rows.filter((row) => row !== null).sort((x, y) => x.id - y.id);
    expect(expected.length).toBeGreaterThan(5);
    expect(byId([...latest.values()])).toEqual(byId(expected));
  });
});
