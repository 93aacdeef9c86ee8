import { getEventListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Table } from "apache-arrow";
import { describe, expect, onTestFinished, test } from "vitest";
import * as api from "../../src/index.js";
import { ENDLESS_QUERY, numbersBelow, runProgram } from "../support/processes.js";

const { CancelledError, connect, DataError, JobError, SqlError } = api;

async function open(options = {}) {
  const db = await connect({ options: { "table.local-time-zone": "UTC" }, ...options });
  onTestFinished(() => db.close());
  return db;
}

async function rowsOf(db, sql, options) {
  const rows = [];
  for await (const { kind, row } of db.stream(sql, options)) {
    expect(kind).toBe("+I");
    rows.push(row);
  }
  return rows;
}

test("the package exports little", () => {
  expect(Object.keys(api).sort()).toEqual([
    "CancelledError",
    "DataError",
    "JobError",
    "SqlError",
    "WeirError",
    "connect",
  ]);
});

describe("query", () => {
  test("gives an Arrow table of the last statement's rows", async () => {
    const db = await open();
    const table = await db.query(`CREATE TABLE t AS SELECT * FROM (VALUES (1, 'x'), (2, NULL)) AS v (a, s);
      SELECT a, CAST(a AS BIGINT) AS b, s, a * 1.5 AS d, DATE '2024-02-29' AS t, a > 1 AS f FROM t ORDER BY a`);
    expect(table).toBeInstanceOf(Table);
    expect(table.schema.fields.map(String)).toEqual([
      "a: Int32",
      "b: Int64",
      "s: Utf8",
      "d: Decimal[13e+1]",
      "t: Date32<DAY>",
      "f: Bool",
    ]);
    expect(table.get(1).toJSON()).toMatchObject({ a: 2, b: 2n, s: null, t: Date.UTC(2024, 1, 29), f: true });
  });

  test("keeps the columns of an empty result, and has none without a result", async () => {
    const db = await open();
    const empty = await db.query("SELECT 1 AS a FROM (VALUES (1)) WHERE FALSE");
    expect([empty.numRows, empty.numCols, [...empty.getChild("a")]]).toEqual([0, 1, []]);
    expect((await db.query("CREATE TABLE t (a INT)")).numCols).toBe(0);
  });

  test("gives buffers that the caller may change", async () => {
    const db = await open();
    await db.execute("CREATE TABLE t AS SELECT * FROM (VALUES (1e0), (2e0)) AS v (a)");
    (await db.query("SELECT a FROM t")).getChild("a").toArray().fill(0);
    expect(await rowsOf(db, "SELECT SUM(a) AS s FROM t")).toEqual([{ s: 3 }]);
  });

  test("may run several times at once", async () => {
    const db = await open({ slots: 1 });
    const tables = await Promise.all([1, 2, 3, 4].map((n) => db.query(`SELECT COUNT(*) FROM (${numbersBelow(n)})`)));
    expect(tables.map((table) => table.getChildAt(0).get(0))).toEqual([10n, 100n, 1000n, 10_000n]);
  });
});

test("stream gives plain values that lose nothing", async () => {
  const sql = `SELECT CAST(1 AS BIGINT) AS b, 0.10 AS d, TIMESTAMP '2024-01-02 03:04:05.123456789' AS t,
    MAP['k', ARRAY[1, NULL]] AS m, CAST(ROW(1) AS ROW<a INT>) AS r, 1 AS \`__proto__\``;
  expect(await rowsOf(await open(), sql)).toEqual([
    {
      b: 1n,
      d: "0.10",
      t: "2024-01-02 03:04:05.123456789",
      m: new Map([["k", [1, null]]]),
      r: { a: 1 },
      ["__proto__"]: 1,
    },
  ]);
});

describe("parameters", () => {
  test("keep their values", async () => {
    const db = await open();
    const same = [
      null,
      true,
      -7,
      0.5,
      NaN,
      -(2n ** 63n),
      "'; DROP TABLE t; -- ? ${x} \u{1f600}",
      Uint8Array.of(0, 255),
    ];
    const converted = [
      [2 ** 40, 2n ** 40n],
      [10n ** 30n, String(10n ** 30n)],
      [new Date(1), "1970-01-01 00:00:00.001Z"],
    ];
    for (const [given, expected] of [...same.map((value) => [value, value]), ...converted]) {
      expect(await rowsOf(db, "SELECT ? AS v", [given])).toEqual([{ v: expected }]);
    }
  });

  test("are dealt out over the statements, and not to quoted marks", async () => {
    const sql = "CREATE TABLE t (a INT, s STRING); INSERT INTO t VALUES (?, '?'), (?, ?); SELECT * FROM t WHERE a < ?";
    expect(await rowsOf(await open(), sql, { parameters: [1, 2, null, 2] })).toEqual([{ a: 1, s: "?" }]);
  });

  test.each([
    [[], /each '\?' \(1\), but got 0/],
    [[1, 2], /but got 2/],
    [[undefined], /Parameter 1 is undefined/],
    [[{}], /of type object/],
    [[new Date(NaN)], /invalid Date/],
    [[10n ** 38n], /more than 38 digits/],
    [["\ud800"], /surrogate/],
    ["x", /must be an object/],
    [{ params: [1] }, /Unknown option 'params'/],
  ])("refuse %o", async (parameters, message) => {
    await expect((await open()).query("SELECT ?", parameters)).rejects.toThrow(message);
  });
});

describe("errors", () => {
  test("have a class, a position and a caret", async () => {
    const db = await open();
    const error = await db.execute("SELECT\n  nope").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SqlError);
    expect(error).toMatchObject({ position: { line: 2, column: 3 }, message: expect.stringMatching(/nope\n.*\^$/) });
    await expect(db.execute("SELECT 1 / a FROM (VALUES (0), (1)) AS t (a)")).rejects.toThrow(DataError);
  });

  test("say how many slots a job needs", async () => {
    const options = { "parallelism.default": 3, "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" };
    const db = await open({ slots: 1, options });
    await db.execute("CREATE TABLE t AS SELECT 1 AS n");
    const error = await db.execute("SELECT n, COUNT(*) FROM t GROUP BY n").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(JobError);
    expect(error.message).toContain("3 slots");
  });

  test.each([
    [{ slots: 0 }, /at least 1/],
    [{ slot: 1 }, /Did you mean 'slots'/],
    [{ options: { "paralelism.default": 2 } }, /Did you mean 'parallelism.default'/],
    [{ options: { "table.local-time-zone": "Mars/Olympus" } }, /Unknown time zone/],
  ])("connect refuses %o", async (options, message) => {
    await expect(connect(options)).rejects.toThrow(message);
  });
});

test("warnings go to onWarning", async () => {
  const warnings = [];
  const db = await open({ onWarning: (message) => warnings.push(message) });
  await db.execute("SELECT SUM(a) FROM (VALUES (2147483647), (1)) AS t (a)");
  expect(warnings).toEqual([expect.stringContaining("BIGINT")]);
});

test("of two statements that create one table at once, one fails", async () => {
  const db = await open();
  const outcomes = await Promise.allSettled(
    ["1", "'x'"].map((value) => db.execute(`CREATE TABLE t AS SELECT ${value} AS a`)),
  );
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  expect(await rowsOf(db, "SELECT * FROM t")).toEqual([{ a: 1 }]);
});

describe("cancelling", () => {
  test("stops a running statement, which leaves no table, and the connection stays usable", async () => {
    const db = await open();
    const signal = AbortSignal.timeout(300);
    await expect(db.execute(`CREATE TABLE t AS ${ENDLESS_QUERY}`, { signal })).rejects.toThrow(CancelledError);
    expect(getEventListeners(signal, "abort")).toEqual([]);
    await expect(db.execute("CREATE TABLE u (a INT)", { signal })).rejects.toThrow(CancelledError);
    expect(await rowsOf(db, "SHOW TABLES")).toEqual([]);
    expect(await rowsOf(db, "SELECT 1 AS a")).toEqual([{ a: 1 }]);
  });

  test("stops a stream between rows", async () => {
    const controller = new AbortController();
    const changes = (await open()).stream(numbersBelow(2), { signal: controller.signal });
    await changes.next();
    controller.abort();
    await expect(changes.next()).rejects.toThrow(CancelledError);
  });

  test("happens on close, after which nothing runs", async () => {
    const db = await open();
    const outcome = db.query(ENDLESS_QUERY).catch((error) => error);
    await setTimeout(300);
    await db.close();
    expect(await outcome).toBeInstanceOf(CancelledError);
    await expect(db.query("SELECT 1")).rejects.toThrow("The connection is closed.");
  });
});

test.each([
  ["after close", "await db.close();"],
  ["without close", ""],
])("a program ends by itself %s", async (_, ending) => {
  const program = `import { connect } from "weir-sql";
    const db = await connect();
    for await (const { row } of db.stream("${numbersBelow(3)}")) if (row.n === 5n) break;
    console.log((await db.query("SELECT ? + 1 AS n", [41])).get(0).n);
    ${ending}`;
  expect(await runProgram(program)).toEqual({ code: 0, stdout: "42\n", stderr: "" });
});
