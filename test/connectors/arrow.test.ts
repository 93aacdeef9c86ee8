import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as arrow from "apache-arrow";
import { expect, test } from "vitest";
import { toArrowTable } from "../../src/connectors/formats/arrow/to-arrow.js";
import { inferFileTable } from "../../src/connectors/registry.js";
import { batchOf } from "../../src/data/builders.js";
import { sliceBatch } from "../../src/data/slice.js";
import * as sql from "../../src/data/types.js";
import { dataFile, fieldsOf, planningContext, planScan, readFile, typesOf, writeFile } from "./support.js";

test("each SQL type has one Arrow type, whatever the batch's encoding", () => {
  const fields = fieldsOf({
    big: sql.BIGINT,
    price: sql.decimal(20, 2),
    note: sql.STRING,
    flag: sql.BOOLEAN,
    day: sql.DATE,
    at: sql.timestampLtz(6),
    tags: sql.arrayOf(sql.TINYINT),
    named: sql.mapOf(sql.STRING, sql.INT),
    point: sql.rowOf(fieldsOf({ x: sql.FLOAT })),
  });
  const narrow = [-1, -150, "é", true, 1, 2000, [-3, null], [["a", 1]], [0.5]];
  const wide = [2n ** 62n, 10n ** 19n, "", false, 0, 0, [], [], [null]];
  const nulls = fields.map(() => null);
  const batches = [
    sliceBatch(batchOf(typesOf(fields), [nulls, narrow, nulls]), 1, 3),
    batchOf(typesOf(fields), [wide]),
  ];
  const table = arrow.tableFromIPC(arrow.tableToIPC(toArrowTable(fields, batches)));

  expect(table.schema.fields.map(({ type }) => String(type))).toEqual([
    "Int64",
    "Decimal[20e+2]",
    "Utf8",
    "Bool",
    "Date32<DAY>",
    "Timestamp<MICROSECOND, UTC>",
    "List<Int8>",
    "Map<{key:Utf8, value:Int32}>",
    "Struct<{x:Float32}>",
  ]);
  const column = (name: string) => [...table.getChild(name)!];
  expect(column("big")).toEqual([-1n, null, 2n ** 62n]);
  expect(column("price").map((value) => value && String(value))).toEqual(["-150", null, "10000000000000000000"]);
  expect(JSON.stringify(["note", "flag", "day", "at", "tags", "named", "point"].map((name) => column(name)[0]))).toBe(
    '["é",true,86400000,2,[-3,null],{"a":1},{"x":0.5}]',
  );
});

test("a table without rows keeps its columns", () => {
  const table = toArrowTable(fieldsOf({ id: sql.INT }), []);
  expect([table.numRows, table.schema.names]).toEqual([0, ["id"]]);
});

test.each(["file", "stream"] as const)("reads the %s form batch by batch", async (form) => {
  const kind = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  const whole = new arrow.Table({
    id: arrow.vectorFromArray([1n, null, 2n ** 64n - 1n], new arrow.Uint64()),
    kind: arrow.vectorFromArray(["a", null, "a"], kind),
    at: arrow.vectorFromArray([2000, null, -1000], new arrow.TimestampSecond()),
  });
  const context = planningContext();
  dataFile(join(context.directory, "a.arrow"), arrow.tableToIPC(whole.concat(whole), form));
  const table = await inferFileTable("a.arrow", context);
  const scan = await planScan(table, context);
  const rows = [
    [1, "a", 2000],
    [null, null, null],
    [2n ** 64n - 1n, "a", -1000],
  ];
  expect(typesOf(table.columns)).toEqual([sql.decimal(20, 0), sql.STRING, sql.timestamp(0)]);
  expect(await scan.rows()).toEqual([...rows, ...rows]);
  expect((await scan.batches()).length).toBe(2);
});

// Written by pyarrow.feather.write_feather, with a string_view column and a large_list column.
test.each(["lz4", "zstd"])("reads Feather files compressed with %s", async (codec) => {
  const context = planningContext(import.meta.dirname);
  const rows = await (await planScan(await inferFileTable(`fixtures/${codec}.feather`, context), context)).rows();
  expect(rows).toEqual(
    Array.from({ length: 10_000 }, (_, row) => [row % 7, "long text ".repeat(row % 3), row % 2 ? null : [1]]),
  );
});

test("a file that is cut short or is not Arrow is refused", async () => {
  const [fields, path] = [fieldsOf({ id: sql.INT }), join(planningContext().directory, "a")];
  await writeFile("arrow", path, fields, [[1]]);
  await expect(readFile("arrow", dataFile(path, readFileSync(path).subarray(0, -20)), fields)).rejects.toThrow(
    "footer is missing",
  );
  await expect(readFile("arrow", dataFile(path, "id,name\n1,a\n"), fields)).rejects.toThrow("not a valid Arrow file");
  const stream = arrow.tableToIPC(arrow.tableFromArrays({ id: new Int32Array(99) }), "stream");
  await expect(readFile("arrow", dataFile(path, stream.subarray(0, -50)), fields)).rejects.toThrow(
    "not a valid Arrow file",
  );
});
