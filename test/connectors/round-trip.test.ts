import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exact } from "../../src/data/exact.js";
import * as sql from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { temporaryDirectory } from "../support/sessions.js";
import { fieldsOf, insert, planningContext, planScan, readFile, tableOf, writeFile } from "./support.js";

const orNull = (values: fc.Arbitrary<Value>) => fc.option(values, { freq: 5 });
const within = (limit: bigint) =>
  fc.oneof(fc.integer({ min: -99, max: 99 }), fc.bigInt({ min: -limit, max: limit }).map(exact));
const text = fc.string({ unit: fc.constantFrom(..."ab ,;\"'\\\n\r\t#é😀\u0000") });
const YEAR_2200_MS = 7_258_118_400_000n;

const SCALARS: Record<string, [sql.SqlType, fc.Arbitrary<Value>]> = {
  flag: [sql.BOOLEAN, fc.boolean()],
  tiny: [sql.TINYINT, fc.integer({ min: -128, max: 127 })],
  small: [sql.SMALLINT, fc.integer({ min: -32768, max: 32767 })],
  int: [sql.INT, fc.integer()],
  big: [sql.BIGINT, fc.oneof(within(2n ** 63n - 1n), within(2n ** 54n), fc.constant(-(2n ** 63n)))],
  float: [sql.FLOAT, fc.float()],
  double: [
    sql.DOUBLE,
    fc.oneof(
      fc.double(),
      fc.integer().map((cents) => cents / 100),
    ),
  ],
  price: [sql.decimal(9, 2), within(10n ** 9n - 1n)],
  total: [sql.decimal(18, 4), within(10n ** 18n - 1n)],
  wide: [sql.decimal(38, 9), fc.oneof(within(10n ** 38n - 1n), within(2n ** 54n))],
  text: [sql.STRING, text],
  bytes: [sql.BYTES, fc.uint8Array()],
  day: [sql.DATE, fc.integer({ min: -700_000, max: 2_900_000 })],
  clock: [sql.time(3), fc.integer({ min: 0, max: 86_399_999 })],
  millis: [sql.timestamp(3), within(YEAR_2200_MS)],
  micros: [sql.timestampLtz(6), within(YEAR_2200_MS * 1000n)],
  nanos: [sql.timestamp(9), within(YEAR_2200_MS * 1_000_000n)],
  months: [sql.INTERVAL_YEAR_MONTH, fc.integer()],
  span: [sql.INTERVAL_DAY_TIME, fc.integer()],
};

const list = (items: fc.Arbitrary<Value>) => fc.array(orNull(items), { maxLength: 3 });
const point = sql.rowOf(fieldsOf({ x: sql.BIGINT, tags: sql.arrayOf(sql.STRING) }));
const points = fc.tuple(orNull(SCALARS.big[1]), orNull(list(text)));
const entries = (values: fc.Arbitrary<Value>) =>
  fc.uniqueArray(fc.tuple(fc.oneof(text, fc.constant("__proto__")), values), {
    selector: ([key]) => key,
    maxLength: 3,
  });

const ALL: typeof SCALARS = {
  ...SCALARS,
  matrix: [sql.arrayOf(sql.arrayOf(sql.INT)), list(list(fc.integer()))],
  point: [point, points],
  path: [sql.arrayOf(point), list(points)],
  named: [sql.mapOf(sql.STRING, point), entries(orNull(points))],
  counts: [{ kind: "MULTISET", element: sql.STRING }, entries(fc.integer({ min: 1, max: 9 }))],
};

/** Buffers and plain byte arrays count as equal. */
const plain = (value: Value): unknown =>
  value instanceof Uint8Array ? [...value] : Array.isArray(value) ? value.map(plain) : value;

async function checkRoundTrip(
  columns: typeof SCALARS,
  trip: (fields: sql.Field[], rows: Value[][]) => Promise<Value[][]>,
) {
  const fields = Object.entries(columns).map(([name, [type]]) => ({ name, type }));
  const row = fc.tuple(...Object.values(columns).map(([, values]) => orNull(values)));
  // Repeating the rows brings out dictionaries.
  const tables = fc.tuple(fc.array(row, { maxLength: 12 }), fc.constantFrom(1, 9));
  const property = fc.asyncProperty(tables, async ([distinct, copies]) => {
    const rows = Array.from({ length: copies }, () => distinct).flat();
    expect(plain(await trip(fields, rows))).toEqual(plain(rows));
  });
  await fc.assert(property, { seed: 1, numRuns: 30, endOnFailure: true });
}

describe("what is written is read back", () => {
  test.each([
    ["csv", SCALARS, { "csv.null-literal": "NULL", "csv.header": "true" }],
    ["csv", SCALARS, { "csv.null-literal": "NULL", "csv.escape-character": "\\", "csv.allow-comments": "true" }],
    [
      "csv",
      SCALARS,
      { "csv.null-literal": "NULL", "csv.escape-character": "\\", "csv.disable-quote-character": "true" },
    ],
    ["csv", SCALARS, { "csv.null-literal": "NULL", "csv.write-bigdecimal-in-scientific-notation": "true" }],
    ["json", ALL, {}],
    ["json", ALL, { "json.timestamp-format.standard": "ISO-8601", "json.encode.ignore-null-fields": "true" }],
    ["parquet", ALL, {}],
    ["parquet", ALL, { "parquet.compression": "gzip" }],
    ["arrow", ALL, {}],
  ])("%s %#", async (format, columns, options) => {
    const path = join(temporaryDirectory(), "file");
    await checkRoundTrip(columns, async (fields, rows) => {
      const file = await writeFile(format, path, fields, rows, options);
      return readFile(format, file, fields, options, [file.size >> 2, file.size >> 1]);
    });
  });

  test("csv without quotes, where a tab both separates fields and may begin a comment", async () => {
    const options = {
      "csv.field-delimiter": "\t",
      "csv.escape-character": "\\",
      "csv.disable-quote-character": "true",
      "csv.allow-comments": "true",
    };
    const fields = fieldsOf({ first: sql.STRING, second: sql.STRING });
    const rows = [" \t#a", "\t#", " #", "#"].map((first) => [first, "b"]);
    const file = await writeFile("csv", join(temporaryDirectory(), "file"), fields, rows, options);
    expect(await readFile("csv", file, fields, options)).toEqual(rows);
  });

  test("memory", async () => {
    const context = planningContext();
    await checkRoundTrip(ALL, async (fields, rows) => {
      await insert(tableOf(fields), context, [rows.slice(0, 5), rows.slice(5)], {});
      return (await planScan(tableOf(fields), context)).rows();
    });
  });
});
