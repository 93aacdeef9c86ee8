/** Holds the kernel that fills a template to the plain writers. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { withBestEncoding } from "../../src/connectors/columns/dictionary.js";
import { recordWriter } from "../../src/connectors/formats/csv/csv-encoder.js";
import { dialectOf } from "../../src/connectors/formats/csv/csv-options.js";
import { jsonSpeller } from "../../src/connectors/formats/json/json-encoder.js";
import { type RowSpeller, RowWriter } from "../../src/connectors/formats/text/row-writer.js";
import { batchOf } from "../../src/data/builders.js";
import { sliceBatch } from "../../src/data/slice.js";
import * as sql from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { typesOf } from "./support.js";

const integers = fc.tuple(fc.maxSafeInteger(), fc.nat(16)).map(([n, digits]) => Math.trunc(n / 10 ** digits) + 0);
const days = fc.integer({ min: -720_000, max: 2_933_500 });
const mostly = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: usual, weight: 40 }, { arbitrary: rare, weight: 1 });
const millis = fc.tuple(days, fc.nat(86_399_999)).map(([day, ms]) => day * 86_400_000 + ms);

const COLUMNS: [sql.SqlType, fc.Arbitrary<Value>][] = [
  [sql.BIGINT, integers],
  ...[2, 9, 15, 20].map((scale): [sql.SqlType, typeof integers] => [sql.decimal(38, scale), integers]),
  [sql.decimal(38, 3), fc.bigInt(2n ** 60n, 2n ** 90n)],
  [sql.BOOLEAN, fc.boolean()],
  [sql.DOUBLE, fc.double()],
  [sql.DATE, days],
  [sql.timestamp(0), millis.map((ms) => 1000 * Math.floor(ms / 1000))],
  [sql.timestampLtz(3), millis],
  [sql.timestamp(6), integers],
  [sql.timestamp(9), integers],
  [sql.STRING, mostly(fc.stringMatching(/^[a-zé ]{0,40}$/), fc.stringMatching(/^ ?[a-z]{0,20}[",;\\#\n\t']a?$/))],
  [sql.STRING, mostly(fc.constantFrom("", "one", "y".repeat(3000)), fc.constant("x".repeat(300_000)))],
  [sql.arrayOf(sql.BIGINT), fc.array(integers, { maxLength: 2 })],
];
const fields = COLUMNS.map(([type], index) => ({ name: `column "${index}" é`, type }));
const rows = fc.sample(fc.tuple(...COLUMNS.map(([, values]) => fc.option(values))), { seed: 4, numRuns: 600 });

test.each<[string, Record<string, string>]>([
  ["json", {}],
  ["json", { "json.timestamp-format.standard": "ISO-8601", "json.encode.decimal-as-plain-number": "false" }],
  ["csv", {}],
  ["csv", { "csv.field-delimiter": ";", "csv.allow-comments": "true", "csv.null-literal": "n/a" }],
  ["csv", { "csv.quote-character": "'", "csv.escape-character": "\\" }],
])("%s with %j", (format, options) => {
  const spell = format === "json" ? jsonSpeller(fields, options) : recordWriter(fields, dialectOf(options));
  let plainRows = 0;
  const counting: RowSpeller = Object.assign((row: Value[]) => (plainRows++, spell(row)), spell);
  const { length, columns } = batchOf(typesOf(fields), rows);
  const encoded = columns.map((column) => (column.encoding === "bytes" ? withBestEncoding(column) : column));
  const writer = new RowWriter(fields, counting, "\n");
  for (const [start, end] of [
    [3, 5],
    [5, length],
  ]) {
    const { bytes, offsets } = writer.write(sliceBatch({ length, columns: encoded }, start, end));
    rows.slice(start, end).forEach((row, at) => {
      expect(bytes.toString("utf8", offsets[at], offsets[at + 1])).toBe(`${spell(row)}\n`);
    });
  }
  expect(plainRows).toBeLessThan(length / 3);
});
