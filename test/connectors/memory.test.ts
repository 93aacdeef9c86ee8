import { expect, test } from "vitest";
import { withBestEncoding } from "../../src/connectors/columns/dictionary.js";
import { evenRanges, readRange } from "../../src/connectors/memory/row-ranges.js";
import { dropTable } from "../../src/connectors/registry.js";
import { buffersOf, type BytesColumn } from "../../src/data/batch.js";
import { columnOf } from "../../src/data/builders.js";
import type { MemoryPool } from "../../src/data/memory.js";
import { readRows } from "../../src/data/read.js";
import { BIGINT, decimal, STRING } from "../../src/data/types.js";
import { call, or } from "../../src/expr/build.js";
import { literal } from "../../src/expr/literal.js";
import { fieldsOf, insert, planningContext, planScan, tableOf } from "./support.js";

const table = tableOf(fieldsOf({ id: BIGINT, price: decimal(15, 2), kind: STRING, note: STRING }));
const rowsFrom = (start: number, length: number) =>
  Array.from({ length }, (_, row) => [
    start + row,
    row % 4 ? row % 200 : null,
    `kind ${row % 5}`,
    `note ${row % 30_000}`,
  ]);

test("chunks are packed into one shared buffer each, and summed up", async () => {
  const context = planningContext();
  await insert(table, context, [rowsFrom(0, 120_000), rowsFrom(120_000, 40_000)]);
  const { batches, statistics } = await planScan(table, context);
  const chunks = await batches();
  expect(chunks.map(({ length }) => length)).toEqual([98_304, 21_696, 40_000]);
  expect(chunks[0].columns).toMatchObject([
    { values: expect.any(Int32Array), validity: null },
    { values: expect.any(Uint8Array), validity: expect.any(Uint8Array) },
    { codes: expect.any(Uint8Array) },
    { encoding: "bytes" },
  ]);
  const buffers = new Set(chunks[0].columns.flatMap(buffersOf).map(({ buffer }) => buffer));
  expect([...buffers].map((buffer) => buffer instanceof SharedArrayBuffer)).toEqual([true]);

  expect(statistics).toMatchObject({
    rows: 160_000,
    columns: [{ min: 0, max: 159_999 }, { min: 1, max: 199, nullFraction: 0.25 }, {}, {}],
  });
  [160_000, 150, 5, 30_000].forEach((distinct, at) =>
    expect(statistics.columns[at].distinct! / distinct).toBeCloseTo(1, 1),
  );
});

test("chunks are skipped by their bounds", async () => {
  const context = planningContext();
  await insert(table, context, [rowsFrom(0, 10), rowsFrom(10, 10), rowsFrom(20, 10)]);
  const chunksFor = async (filters: Parameters<typeof planScan>[2]) =>
    (await (await planScan(table, context, filters)).rows()).filter((_, row) => row % 10 === 0).map(([id]) => id);
  const big = (value: number) => literal(BIGINT, value);
  expect(await chunksFor(([id]) => [call("<=", [id, big(10)])])).toEqual([0, 10]);
  expect(await chunksFor(([id]) => [call("<", [big(19), id])])).toEqual([20]);
  expect(await chunksFor(([id]) => [call("IN", [id, big(9), big(29)])])).toEqual([0, 20]);
  expect(await chunksFor(([id, price]) => [or([call("=", [id, big(99)]), call("IS NULL", [price])])])).toEqual([
    0, 10, 20,
  ]);
  expect(await chunksFor(([, price]) => [call(">", [price, literal(decimal(15, 2), 9)])])).toEqual([]);
});

test("a dictionary keeps only the entries that are used", () => {
  const dictionary = columnOf(STRING, ["dropped", "kept"]) as BytesColumn;
  const column = withBestEncoding({ encoding: "dictionary", validity: null, codes: Int32Array.of(1, 1), dictionary });
  expect(column).toMatchObject({ codes: Uint8Array.of(0, 0), dictionary: columnOf(STRING, ["kept"]) });
});

test("a scan sees a snapshot", async () => {
  const context = planningContext();
  await insert(table, context, [rowsFrom(0, 3)]);
  const before = await planScan(table, context);
  await insert(table, context, [rowsFrom(7, 1)], {});
  expect(await before.rows()).toEqual(rowsFrom(0, 3));
  expect(await (await planScan(table, context)).rows()).toEqual(rowsFrom(7, 1));
});

test("bytes are counted until the table is dropped", async () => {
  const context = planningContext();
  await insert(table, context, [rowsFrom(0, 1000)]);
  expect((context.memory as MemoryPool).leasedBytes).toBeGreaterThan(10_000);
  await dropTable(table, context);
  expect((context.memory as MemoryPool).leasedBytes).toBe(0);
});

test("a scan's splits have equal shares of the rows, whatever the chunks", () => {
  const batches = [[1, 2, 3, 4, 5, 6, 7], [8], [9, 10]].map((ids) => ({
    length: ids.length,
    columns: [columnOf(BIGINT, ids)],
  }));
  const shares = (wanted) =>
    evenRanges(batches, wanted).map((range) =>
      [...readRange(batches, range)].flatMap((batch) => readRows(batch, [BIGINT])).join(" "),
    );
  expect(shares(2)).toEqual(["1 2 3 4 5", "6 7 8 9 10"]);
  expect(shares(8)).toEqual(["1 2 3", "4 5 6", "7 8 9 10"]);
  expect(evenRanges([], 2)).toEqual([]);
});
