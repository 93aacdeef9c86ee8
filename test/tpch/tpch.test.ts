import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { differenceBetween } from "../../bench/answers.js";
import { duckDbAnswer } from "../../bench/duckdb-engine.js";
import { openEngine } from "../../bench/weir-engine.js";
import { generateTables } from "../../tpch/generate.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";
import { columnDefinitions, TABLE_NAMES } from "../../tpch/schema.js";

const scaleFactor = 0.01;

/** SHA-256 of what the TPC's dbgen 2.14.0 writes at this scale factor. */
const HASHES = {
  customer: "6b690cce995cb715861ebf2c77aa02c61406e3a0ddcd3326d1ecfa969b9163f8",
  lineitem: "ee411d23efcd2943ef70489799e37dfc24543dbd03b461a88e16fd82a95765e4",
  nation: "66f96949939fa8fdf1c4ffed1e5f6c2842fe11a14b51fdc6ed1e17460031e8c5",
  orders: "07cc8b362fda6d0b503c4d6c5d228817548e0688a3b21b590c52bb47b7b79c0f",
  part: "896e14465325110dd9cf05a16972028a58be0010959262176ecd97f4db1702f8",
  partsupp: "5947b5ebab042b49148f82c1324ad122f7e0d98cfadcbef12da0a5e239e09e79",
  region: "6022658d673924389b54dcb70fa8c3d6da1b0d7afa3c1c017bab62a019df404f",
  supplier: "9dc1002ee774699a092ed83ba278caf466d62a15d7e35bb6ed9293475528734b",
};

let directory;
let duckdb;

beforeAll(async () => {
  directory = mkdtempSync(join(tmpdir(), "weir-test-"));
  for (const format of ["tbl", "parquet"]) await generateTables({ scaleFactor, format, directory });
  duckdb = await (await DuckDBInstance.create()).connect();
  for (const table of TABLE_NAMES) {
    await duckdb.run(`CREATE TABLE ${table} (${columnDefinitions(table)})`);
    await duckdb.run(`COPY ${table} FROM '${join(directory, table)}.tbl' (DELIMITER '|', HEADER false)`);
  }
});

afterAll(() => {
  duckdb?.closeSync();
  rmSync(directory, { recursive: true });
});

describe("the generator", () => {
  test.each(TABLE_NAMES)("writes %s.tbl as dbgen does", (table) => {
    const bytes = readFileSync(join(directory, `${table}.tbl`));
    expect(createHash("sha256").update(bytes).digest("hex")).toBe(HASHES[table]);
  });

  test.each(TABLE_NAMES)("writes the same rows and types to %s.parquet", async (table) => {
    const [parquet, tbl] = await Promise.all(
      [`FROM '${join(directory, table)}.parquet'`, `FROM ${table}`].map((sql) => duckdb.runAndReadAll(sql)),
    );
    expect(parquet.columnNames()).toEqual(tbl.columnNames());
    expect(parquet.columnTypes().map(String)).toEqual(tbl.columnTypes().map(String));
    const digest = (result) => createHash("sha256").update(result.getRows().join("\n")).digest("hex");
    expect(digest(parquet)).toBe(digest(tbl));
  });

  test("leaves nothing else behind", () => {
    expect(readdirSync(directory)).toHaveLength(2 * TABLE_NAMES.length);
  });
});

describe.each([
  ["from memory", { from: "memory", options: {} }],
  [
    "from Parquet, on one slot at parallelism 4",
    { from: "parquet", slots: 1, options: { "parallelism.default": "4" } },
  ],
])("%s", (_, setup) => {
  let weir;
  beforeAll(async () => void (weir = await openEngine({ directory, ...setup })));
  afterAll(() => weir?.close());

  test.each(QUERY_NUMBERS)("query %i matches DuckDB", async (number) => {
    const sql = tpchQuery(number, scaleFactor);
    const expected = await duckDbAnswer(duckdb, sql);
    expect(expected.rows.length).toBeGreaterThan(0);
    expect(differenceBetween(await weir.answer(sql), expected, sql)).toBeUndefined();
  });
});
