import { existsSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CancelledError, connect, DataError } from "../../src/index.js";
import { runProgram } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { publishedLines, timestamp } from "./support.js";

async function open(options = {}) {
  const [notices, warnings] = [[], []];
  const db = await connect({
    options,
    onNotice: (message) => notices.push(message),
    onWarning: (message) => warnings.push(message),
  });
  onTestFinished(() => db.close());
  return { db, notices, warnings };
}

/** A table that stays open until `end()`, and is given rows with `write`. */
async function openTable(db, name, columns) {
  const input = new PassThrough({ objectMode: true });
  await db.registerIterable(name, columns, input);
  return input;
}

function collect(changes) {
  const rows = [];
  const ended = (async () => {
    for await (const { kind, row } of changes) rows.push(`${kind} ${Object.values(row).join()}`);
  })();
  ended.catch(() => undefined);
  return { rows, ended };
}

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

const EVENTS = "n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
const byWindow = (window) => `SELECT SUM(n) FROM ${window} GROUP BY window_start, window_end`;
const TUMBLE = "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)";

describe("a row comes out when the watermark passes, while the input is open, and not before", () => {
  // The row at 5 s is due when the watermark reaches the time that is given.
  test.each([
    ["TUMBLE", byWindow(TUMBLE), 9999],
    ["HOP", byWindow("HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)"), 9999],
    ["CUMULATE", byWindow("CUMULATE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '1' HOUR)"), 9999],
    ["SESSION", byWindow("SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '3' SECOND)"), 7999],
    [
      "a window's Top-N",
      `SELECT n FROM ${TUMBLE} QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) = 1`,
      9999,
    ],
    ["OVER", "SELECT SUM(n) OVER (ORDER BY ts) FROM t", 5000],
  ])("%s", async (_, sql, dueMs) => {
    const { db } = await open({ "parallelism.default": 2 });
    const input = await openTable(db, "events", EVENTS);
    await db.execute("CREATE VIEW t AS SELECT * FROM events WHERE n > 0");
    const { rows, ended } = collect(db.stream(`(${sql}) UNION ALL SELECT n FROM events WHERE n < 0`));
    // A row below 0 only moves the watermark, and comes straight out to show that it has been read.
    const advanceTo = async (watermarkMs, n) => {
      input.write({ n, ts: timestamp(watermarkMs + 1000) });
      await until(() => rows.includes(`+I ${n}`));
    };
    input.write({ n: 7, ts: timestamp(5000) });
    for (const n of [-1, -2, -3]) await advanceTo(dueMs - 1, n);
    await sleep(100);
    expect(rows).not.toContain("+I 7");
    await advanceTo(dueMs, -4);
    await until(() => rows.includes("+I 7"));
    input.end();
    await ended;
  });
});

test("late rows are dropped, with a warning", async () => {
  const { db, warnings } = await open();
  const input = await openTable(db, "t", EVENTS);
  const { rows, ended } = collect(db.stream(byWindow(TUMBLE)));
  input.write({ n: 1, ts: timestamp(0) });
  input.write({ n: 20, ts: timestamp(15_000) });
  await until(() => rows.length === 1);
  input.write({ n: 300, ts: timestamp(1) });
  await until(() => warnings.some((warning) => /Late rows/.test(warning)));
  input.end();
  await ended;
  expect(rows).toEqual(["+I 1", "+I 20"]);
});

test("stream gives each update, and query the final table", async () => {
  const { db, notices } = await open();
  const sql = "SELECT SUM(n) AS total FROM t";
  const input = await openTable(db, "t", "n INT");
  const { rows, ended } = collect(db.stream(sql));
  input.write({ n: 1 });
  await until(() => rows.length === 1);
  input.end({ n: 2 });
  await ended;
  expect(rows).toEqual(["+I 1", "-U 1", "+U 3"]);
  expect(notices).toEqual([expect.stringMatching(/^Delivery guarantee/)]);

  await expect(db.query(sql)).rejects.toThrow("only once");
  await db.registerIterable("t", "n INT", Readable.from(Array.from({ length: 5000 }, () => ({ n: 2 }))));
  expect([...(await db.query(sql)).getChild("total")]).toEqual([10_000]);
  expect(notices.at(-1)).toContain("Use `stream`");
});

test("a reader that stalls holds an endless source back", async () => {
  const { db } = await open();
  let made = 0;
  await db.registerIterable(
    "t",
    "n INT",
    (async function* () {
      for (;;) yield { n: made++ };
    })(),
  );
  const changes = db.stream("SELECT n FROM t");
  await changes.next();
  for (let before = -1; before < made; await sleep(300)) {
    before = made;
    expect(made).toBeLessThan(1_000_000);
  }
  const stalledAt = made;
  for await (const { row } of changes) if (row.n > stalledAt) break;
  expect(made).toBeGreaterThan(stalledAt);
});

describe("an iterable", () => {
  const read = async (columns, ...objects) => {
    const { db } = await open();
    await db.registerIterable("odd `name`", columns, Readable.from(objects));
    const rows = [];
    for await (const { row } of db.stream("SELECT * FROM `odd ``name```")) rows.push(row);
    return rows;
  };

  test("takes the values that stream gives", async () => {
    const columns = `b BOOLEAN, i SMALLINT, big BIGINT, d DOUBLE, money DECIMAL(30, 2), s STRING, bytes BYTES, born DATE,
      noon TIME(0), ts TIMESTAMP(9), at TIMESTAMP_LTZ(3), list ARRAY<INT>, m MAP<STRING, INT>, r ROW<x INT>`;
    const row = {
      ...{ b: true, i: -3, big: 2n ** 62n, d: 0.1, money: "12345678901234567890.05", s: "é", bytes: Uint8Array.of(1) },
      ...{ born: "2024-02-29", noon: "12:00:00", ts: "2024-02-29 10:00:00.123456789", at: "2024-02-29 10:00:00.000Z" },
      ...{ list: [1, null], m: new Map([["k", 1]]), r: { x: 1 } },
    };
    expect(await read(columns, row)).toEqual([row]);
  });

  test("also takes dates and numbers, and leaves what is missing NULL", async () => {
    const columns =
      "ts TIMESTAMP(0), at TIMESTAMP_LTZ(3), big BIGINT, money DECIMAL(5, 2), toString STRING, twice AS big * 2";
    expect(await read(columns, { ts: new Date(1500), at: new Date(1500), big: 4, money: 0.1, extra: 1 })).toEqual([
      { ts: "1970-01-01 00:00:01", at: "1970-01-01 00:00:01.500Z", big: 4n, money: "0.10", toString: null, twice: 8n },
    ]);
  });

  test.each([
    ["n INT", { n: 1.5 }, "Row 2, column 'n': 1.5 is no INT"],
    ["n TINYINT", { n: 128 }, "128 is no TINYINT"],
    ["n BIGINT", { n: 2 ** 60 }, "is no BIGINT"],
    ["n INT", { n: "1" }, "'1' is no INT"],
    ["n INT NOT NULL", {}, "NOT NULL"],
    ["n INT", [1], "Row 2 is [ 1 ], not an object"],
  ])("of %s refuses %o", async (columns, bad, message) => {
    const error = await read(columns, { n: 1 }, bad).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DataError);
    expect(error.message).toContain(message);
  });

  test("must be one", async () => {
    await expect((await open()).db.registerIterable("t", "n INT", 5)).rejects.toThrow("async iterable");
  });
});

test("the signal stops an INSERT at a checkpoint, and gives its savepoint", async () => {
  const directory = temporaryDirectory();
  const { db, notices } = await open({
    "execution.runtime-mode": "streaming",
    "execution.checkpointing.dir": join(directory, "checkpoints"),
    "execution.checkpointing.interval": "20 ms",
    "execution.checkpointing.savepoint-dir": join(directory, "saved"),
  });
  await db.execute(`
    CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'scan.parallelism' = '1',
      'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '99999');
    CREATE TABLE copy (n INT) WITH ('connector' = 'filesystem', 'path' = '${join(directory, "copy")}', 'format' = 'csv')`);
  const copied = () => publishedLines(join(directory, "copy")).map(Number);
  async function runAWhile(fresh) {
    const [stop, before] = [new AbortController(), copied().length];
    const running = db.execute("INSERT INTO copy SELECT n FROM numbers", { signal: stop.signal, fresh });
    await until(() => copied().length > before);
    stop.abort();
    return running.catch((error) => error);
  }
  const stopped = await runAWhile(false);
  expect(stopped).toBeInstanceOf(CancelledError);
  expect(existsSync(stopped.savepoint)).toBe(true);
  await runAWhile(false);
  expect(notices.filter((notice) => notice.startsWith("Resuming"))).toHaveLength(1);
  expect(copied().sort((a, b) => a - b)).toEqual(copied().map((_, at) => at + 1));
  await runAWhile(true);
  expect(copied().filter((n) => n === 1)).toHaveLength(2);
});

test.each([
  ["break", "for await (const change of db.stream(sql)) break;"],
  ["the signal", "for await (const change of db.stream(sql, { signal: stop.signal })) stop.abort();"],
  ["close", "for await (const change of db.stream(sql)) await db.close();"],
  ["close with a stream left unread", "await db.stream(sql).next(); await db.close();"],
])("%s ends the job, and the program exits by itself", async (_, use) => {
  const program = `
    import { CancelledError, connect } from "weir-sql";
    const db = await connect();
    await db.registerIterable("t", "n INT", (async function* () {
      try { for (;;) yield { n: 1 }; } finally { console.log("closed"); }
    })());
    const [sql, stop] = ["SELECT n, COUNT(*) FROM t GROUP BY n", new AbortController()];
    try { ${use} } catch (error) { if (!(error instanceof CancelledError)) throw error; }`;
  const stderr = expect.stringMatching(/^Delivery guarantee.*\n$/);
  expect(await runProgram(program)).toEqual({ code: 0, stdout: "closed\n", stderr });
});
