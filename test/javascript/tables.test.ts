import * as arrow from "apache-arrow";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, type Connection } from "../../src/index.js";

let db: Connection;
beforeAll(async () => void (db = await connect({ slots: 1, onNotice() {} })));
afterAll(() => db.close());

const typesOf = async (table: string) =>
  (await db.rows(`DESCRIBE ${table}`)).map(({ name, type }) => `${name} ${type}`);

test("the types of objects are inferred from every row", async () => {
  const at = new Date("2024-02-29T10:00:00Z");
  await db.registerTable("t", [
    { n: 1, x: 1, big: 1, tags: [], place: { city: "Oslo" }, nothing: null },
    { n: 2, x: 0.5, big: 2n ** 70n, tags: ["a"], place: { zip: 7 }, at, "odd `name": new Map([["k", true]]) },
  ]);
  expect(await typesOf("t")).toEqual([
    ...["n INT", "x DOUBLE", "big DECIMAL(38, 0)", "tags ARRAY<STRING>", "place ROW<`city` STRING, `zip` INT>"],
    ...["nothing STRING", "at TIMESTAMP_LTZ(3)", "odd `name MAP<STRING, BOOLEAN>"],
  ]);
  expect(await db.rows("SELECT big, place, `at` FROM t ORDER BY n")).toEqual([
    { big: "1", place: { city: "Oslo", zip: null }, at: null },
    { big: "1180591620717411303424", place: { city: null, zip: 7 }, at: "2024-02-29 10:00:00.000Z" },
  ]);
});

test("given columns keep decimals exact, and may be computed", async () => {
  const prices = [{ price: "12345678901234567890.10" }, { price: 0.2 }];
  await db.registerTable("t", prices, "price DECIMAL(30, 2) NOT NULL, twice AS price * 2");
  expect(await db.rows("SELECT SUM(price) AS a, MIN(twice) AS b FROM t")).toEqual([
    { a: "12345678901234567890.30", b: "0.40" },
  ]);
});

test("a result comes back as it went in, whole or sliced", async () => {
  const sql = `SELECT n, CAST(n AS DECIMAL(30, 2)) / 4 AS d, ARRAY[n, NULL] AS a, MAP['k', n] AS m, ROW(n, 'x') AS r,
    NULLIF(CAST(n AS STRING), '2') AS s, TIMESTAMP '2024-02-29 10:00:00.123' AS ts FROM (VALUES (1), (2), (3)) AS v (n) ORDER BY n`;
  const [table, rows] = [await db.query(sql), await db.rows(sql)];
  await db.registerTable("whole", arrow.tableToIPC(table));
  await db.registerTable("part", table.slice(1));
  expect(await db.rows("SELECT * FROM whole ORDER BY n")).toEqual(rows);
  expect(await db.rows("SELECT * FROM part ORDER BY n")).toEqual(rows.slice(1));
});

test("an Arrow table is copied, and converted to the given columns", async () => {
  const n = Int32Array.of(1, 2);
  await db.registerTable("t", arrow.tableFromArrays({ s: ["a", "b"], n, unused: [true, false] }), "n BIGINT, s STRING");
  n.fill(0);
  expect(await db.rows("SELECT * FROM t ORDER BY n")).toEqual([
    { n: 1n, s: "a" },
    { n: 2n, s: "b" },
  ]);
});

test("`rows` gives a stream's final table", async () => {
  await db.registerTable("t", [{ k: "a" }, { k: "a" }]);
  await db.execute("SET 'execution.runtime-mode' = 'streaming'");
  const rows = await db.rows("SELECT k, COUNT(*) AS n FROM t GROUP BY k").finally(() => db.execute("RESET"));
  expect(rows).toEqual([{ k: "a", n: 2n }]);
});

const cyclic = { self: null };
cyclic.self = cyclic;

test.each([
  [[], undefined, "SqlError", "The rows show no columns"],
  [[{ a: 1 }, { a: "x" }], undefined, "DataError", "Row 2, column 'a': 'x' does not go with the INT of earlier rows"],
  [[cyclic], undefined, "DataError", "has no SQL type"],
  [[1], undefined, "DataError", "Row 1 is 1, not an object"],
  [[{ a: 1.5 }], "a INT", "DataError", "Row 1, column 'a': 1.5 is no INT"],
  [[{}], "a INT NOT NULL", "DataError", "it is NOT NULL"],
  [[], "a INT) WITH ('connector' = 'print'", "SqlError", "Expected only the table's columns"],
  [[], "a INT, b AS c", "SqlError", "Unknown column 'c'"],
  [{ schema: { fields: [{ type: {} }] }, batches: [] }, undefined, "SqlError", "another copy of apache-arrow"],
  [Buffer.from("not Arrow at all"), undefined, "DataError", "not a valid Arrow IPC"],
  ["text", undefined, "SqlError", "an array of objects or an Arrow table"],
  [arrow.tableFromArrays({ a: [1] }), "b INT", "SqlError", "The Arrow table has no column 'b'"],
  [arrow.tableFromArrays({ a: [1, null] }), "a DOUBLE NOT NULL", "DataError", "has a NULL in 'a'"],
])("bad rows or columns leave the old table (%#)", async (rows, columns, name, message) => {
  await db.registerTable("t", [{ old: true }]);
  const refusal = { name, message: expect.stringContaining(message) };
  await expect(db.registerTable("t", rows, columns)).rejects.toMatchObject(refusal);
  expect(await typesOf("t")).toEqual(["old BOOLEAN"]);
});
