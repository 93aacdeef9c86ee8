import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { inferFileTable } from "../../src/connectors/registry.js";
import { formatValue } from "../../src/data/text/format.js";
import { INT, isTimestamp, typeName } from "../../src/data/types.js";
import { dataFile, fieldsOf, openDuckDb, planningContext, planScan, readFile } from "./support.js";

const FOLDER = fileURLToPath(new URL("writers", import.meta.url));
const FILES = readdirSync(FOLDER).filter((name) => name.endsWith(".parquet"));

const TYPES =
  "INT, BOOLEAN, TINYINT, BIGINT, DOUBLE, STRING, DECIMAL(9, 2), DECIMAL(18, 4), DECIMAL(22, 2), DECIMAL(38, 10), " +
  "DATE, ARRAY<INT>, ARRAY<ARRAY<INT>>, MAP<STRING, INT>, ROW<`city` STRING, `codes` ARRAY<STRING>>, " +
  "ARRAY<ROW<`n` INT, `price` DECIMAL(5, 2)>>";

const upTo = <T>(length: number, item: (k: number) => T) => Array.from({ length }, (_, k) => item(k));

/** The rows of writers/make.py. Decimals, dates and timestamps outside nested values are given as they print. */
const ROWS = upTo(60, (i) => {
  const sign = i % 2 ? -1 : 1;
  const day = new Date(Date.UTC(1969, 11, 1 + i)).toISOString().slice(0, 10);
  const moment = `${day} 00:00:${String(i).padStart(2, "0")}.${String(i).padStart(6, "0")}`;
  const values = [
    i % 3 === 0,
    sign * i,
    BigInt(sign) * (2n ** 62n + BigInt(i)),
    (sign * i) / 4,
    "é".repeat(i % 4) + String(i % 5),
    `${sign * (9999900 + i)}.25`,
    `${sign * (99999999999900 + i)}.0625`,
    `${sign * i}.50`,
    `${BigInt(sign) * (10n ** 27n + BigInt(i))}.0123456789`,
    day,
    moment,
    moment,
    upTo(i % 4, (k) => (k === 1 ? null : i + k)),
    upTo(i % 5, (k) => (k === 2 ? null : upTo(k, (n) => n))),
    upTo(i % 3, (k) => [`k${k}`, k === 1 ? null : i]),
    [i % 2 ? null : `c${i}`, upTo(i % 3, (k) => `z${k}`)],
    upTo(i % 4, (k) => (k === 1 ? null : [k, 100 * i + 75])),
  ];
  return [i, ...values.map((value, at) => ((i + at) % 7 === 0 ? null : value))];
});

async function expectRows(path: string) {
  const context = planningContext();
  const table = await inferFileTable(path, context);
  const types = table.columns.map(({ type }) => type);
  // INT96 has nanoseconds, and does not say whether it is an instant.
  const others = types.filter((type) => !isTimestamp(type));
  expect(others.map(typeName).join(", ")).toBe(TYPES);
  const rows = (await (await planScan(table, context)).rows()).map((row) =>
    row.map((value, at) => {
      const type = types[at];
      if (value === null || !(isTimestamp(type) || type.kind === "DECIMAL" || type.kind === "DATE")) return value;
      return formatValue(value, type, "UTC").replace(/(:\d\d\.\d{6})000$/, "$1");
    }),
  );
  expect(rows).toEqual(ROWS);
}

test("both writers' files are there", () => {
  expect(new Set(FILES.map((name) => name.split("-")[0]))).toEqual(new Set(["pyarrow", "spark"]));
});

test.each(FILES)("%s", (name) => expectRows(join(FOLDER, name)));

test("a page that does not match its checksum is refused, unless that is turned off", async () => {
  const bytes = readFileSync(join(FOLDER, "spark-snappy-int96.parquet"));
  // Among the first column's values, which Snappy has left as they are.
  const at = bytes.indexOf(Buffer.from([30, 0, 0, 0, 31]));
  bytes[at] = 99;
  const file = dataFile(join(planningContext().directory, "damaged.parquet"), bytes);
  const read = (options = {}) => readFile("parquet", file, fieldsOf({ id: INT }), options);
  await expect(read()).rejects.toThrow(/damaged\.parquet.*`id`.*a page does not match its checksum/);
  expect((await read({ "parquet.page.verify-checksum.enabled": "false" }))[30]).toEqual([99]);
});

test.each([
  ["snappy", "V1"],
  ["zstd", "V2"],
  ["gzip", "V2"],
  ["lz4_raw", "V1"],
  ["brotli", "V2"],
])("DuckDB with %s, %s", async (codec, version) => {
  const path = join(planningContext().directory, "duck.parquet");
  const source = join(FOLDER, "pyarrow-snappy.parquet");
  const duckDb = await openDuckDb();
  await duckDb(`COPY (FROM '${source}') TO '${path}' (COMPRESSION ${codec}, PARQUET_VERSION ${version})`);
  await expectRows(path);
});
