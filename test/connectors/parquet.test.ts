import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { inferFileTable } from "../../src/connectors/registry.js";
import { DataError } from "../../src/common/errors.js";
import * as sql from "../../src/data/types.js";
import { call } from "../../src/expr/build.js";
import { literal } from "../../src/expr/literal.js";
import { dataFile, fieldsOf, openDuckDb, planningContext, planScan, readFile, typesOf, writeFile } from "./support.js";

const COLUMNS = {
  flag: "i % 3 = 0",
  tiny: "(i % 200 - 100)::TINYINT",
  unsigned: "(4294967295 - i)::UINTEGER",
  huge: "(18446744073709551615 - i)::UBIGINT",
  big: "(i - 2000) * 2251799813685249",
  ratio: "(i / 7)::DOUBLE",
  single: "(i / 4)::FLOAT",
  price: "((i - 99) * 0.25)::DECIMAL(9, 2)",
  total: "((i - 99) * 12345678901.0001)::DECIMAL(18, 4)",
  wide: "((i - 99)::DECIMAL(10, 0) * 12345678901234567.000000001)::DECIMAL(38, 9)",
  kind: "'é' || i % 4",
  note: "repeat('x', i % 150) || i",
  raw: "encode('b' || i)",
  day: "DATE '1960-01-01' + i::INT",
  micros: "TIMESTAMP '1969-12-31 23:00:00' + to_microseconds(i * 1000001)",
  millis: "(TIMESTAMP '2024-01-01' + to_milliseconds(i))::TIMESTAMP_MS",
  nanos: "make_timestamp_ns(1700000000000000000 + i)",
  list: "[i, NULL, i % 5][1:i % 4]",
  matrix: "[[i::VARCHAR], NULL, []][1:i % 4]",
  point: "{x: nullif(i % 3, 0), tags: [{name: 'a' || i}][1:i % 2]}",
  named: "MAP {i: 'one', i + 1: NULL}",
};

/** Each column is NULL in a pattern of its own. */
const SELECT = Object.entries(COLUMNS).map(
  ([name, value], at) => `CASE WHEN i % ${at + 5} > 0 THEN ${value} END AS ${name}`,
);
const TABLE = `CREATE TABLE t AS SELECT i, ${SELECT.join()} FROM range(5000) AS numbers (i)`;

async function scanFile(
  context: ReturnType<typeof planningContext>,
  name: string,
  filters?: Parameters<typeof planScan>[2],
) {
  const table = await inferFileTable(name, context);
  return { fields: [...table.columns], ...(await planScan(table, context, filters, 3)) };
}

describe("with DuckDB", () => {
  test.each([
    "COMPRESSION snappy",
    "COMPRESSION zstd, PARQUET_VERSION V2",
    "COMPRESSION gzip, DICTIONARY_SIZE_LIMIT 1",
    "COMPRESSION lz4_raw, PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1",
    "COMPRESSION brotli",
  ])("its files pass through Weir unchanged: %s", async (options) => {
    const [duck, context] = [await openDuckDb(), planningContext()];
    const [theirs, ours] = ["theirs.parquet", "ours.parquet"].map((name) => join(context.directory, name));
    await duck(`${TABLE}; COPY t TO '${theirs}' (ROW_GROUP_SIZE 2048, ${options})`);
    const { fields, rows } = await scanFile(context, theirs);
    const read = await rows();
    await writeFile("parquet", ours, fields, read);
    const differences = `SELECT count(*) FROM ((FROM t EXCEPT ALL FROM '${ours}') UNION ALL (FROM '${ours}' EXCEPT ALL FROM t))`;
    expect(await duck(differences)).toEqual([["0"]]);
    const third = Object.fromEntries(fields.map(({ name }, at) => [name, read[3][at]]));
    expect(third).toMatchObject({
      huge: 18446744073709551612n,
      price: -2400,
      wide: -1185185174518518432000000096n,
      day: -3650,
      micros: -3596999997,
      nanos: 1700000000000000003n,
      matrix: [["3"], null, []],
      point: [null, [["a3"]]],
      named: [
        [3, "one"],
        [4, null],
      ],
    });
  });

  test("a row group may be larger than the kernels' usual memory", async () => {
    const [duck, context] = [await openDuckDb(), planningContext()];
    const notes = "SELECT nullif(repeat('x', 20000) || i, repeat('x', 20000) || 7) AS note FROM range(1000) t (i)";
    await duck(`COPY (${notes}) TO '${context.directory}/a.parquet'`);
    const rows = await (await scanFile(context, "a.parquet")).rows();
    expect(rows.map(([note]) => note && (note as string).slice(19_999))).toEqual(
      Array.from({ length: 1000 }, (_, i) => (i === 7 ? null : `x${i}`)),
    );
  });

  test("it can skip by the bounds that Weir writes", async () => {
    const [duck, { directory }] = [await openDuckDb(), planningContext()];
    const fields = fieldsOf({ n: sql.INT, price: sql.decimal(30, 2), note: sql.STRING, day: sql.DATE });
    const { path } = await writeFile("parquet", join(directory, "a.parquet"), fields, [
      [5, -150, "é", 1],
      [-2, 10n ** 25n, "a", null],
    ]);
    expect(
      await duck(`SELECT stats_min_value, stats_max_value, stats_null_count FROM parquet_metadata('${path}')`),
    ).toEqual([
      ["-2", "5", "0"],
      ["-1.50", "100000000000000000000000.00", "0"],
      ["a", "é", "0"],
      ["1970-01-02", "1970-01-02", "1"],
    ]);
  });

  test("row groups are skipped by their bounds, and text keeps its dictionary", async () => {
    const [duck, context] = [await openDuckDb(), planningContext()];
    const columns = "i, (i * 0.25)::DECIMAL(15, 2) AS price, 'k' || i // 2048 AS kind, i % 7 AS small";
    await duck(
      `COPY (SELECT ${columns} FROM range(8192) t (i)) TO '${context.directory}/a.parquet' (ROW_GROUP_SIZE 2048)`,
    );
    const firstIds = async (filters: Parameters<typeof planScan>[2]) =>
      (await (await scanFile(context, "a.parquet", filters)).rows())
        .filter((_, row) => row % 2048 === 0)
        .map(([id]) => id);
    expect(await firstIds(([id]) => [call("<", [id, literal(sql.BIGINT, 2048)])])).toEqual([0]);
    expect(await firstIds(([, price]) => [call(">=", [price, literal(sql.decimal(15, 2), 153575)])])).toEqual([
      4096, 6144,
    ]);
    expect(await firstIds(([, , kind]) => [call("=", [literal(sql.STRING, "k1"), kind])])).toEqual([2048]);

    const { statistics, batches } = await scanFile(context, "a.parquet");
    expect((await batches())[0].columns[2].encoding).toBe("dictionary");
    expect(statistics).toMatchObject({
      rows: 8192,
      columns: [{ min: 0, max: 8191, distinct: 8192 }, {}, {}, { distinct: 7 }],
    });
  });
});

describe("other layouts", () => {
  const written = (options: Parameters<typeof parquetWriteBuffer>[0]) => {
    const context = planningContext();
    dataFile(join(context.directory, "a.parquet"), new Uint8Array(parquetWriteBuffer(options)));
    return scanFile(context, "a.parquet");
  };

  test("many version 2 pages", async () => {
    const ids = Array.from({ length: 3000 }, (_, id) => (id % 7 === 0 ? null : id));
    const kinds = ids.map((id) => id && `k${id % 5}`);
    const columnData = [
      { name: "id", data: ids, type: "INT32" as const },
      { name: "kind", data: kinds, type: "STRING" as const },
    ];
    expect(await (await written({ columnData, pageSize: 300 })).rows()).toEqual(ids.map((id, row) => [id, kinds[row]]));
  });

  test("decimals as byte arrays", async () => {
    const element = {
      name: "d",
      type: "BYTE_ARRAY",
      converted_type: "DECIMAL",
      precision: 30,
      scale: 2,
      repetition_type: "REQUIRED",
    } as const;
    const data = [-1n, 128n, -(10n ** 29n)];
    const { rows } = await written({
      schema: [{ name: "root", num_children: 1 }, element],
      columnData: [{ name: "d", data }],
    });
    expect(await rows()).toEqual([[-1], [128], [-(10n ** 29n)]]);
  });

  // Written by pyarrow.parquet.write_table with use_deprecated_int96_timestamps and use_compliant_nested_type=False.
  test("INT96 timestamps and older lists", async () => {
    const { fields, rows } = await scanFile(planningContext(import.meta.dirname), "fixtures/int96.parquet");
    expect(typesOf(fields)).toEqual([sql.timestamp(9), sql.arrayOf(sql.BIGINT)]);
    expect(await rows()).toEqual([
      [1709168523123456789n, [1, null]],
      [null, null],
      [-1, []],
    ]);
  });
});

describe("declared types", () => {
  const readAs = async (stored: sql.SqlType, value: number | Uint8Array, declared: sql.SqlType) => {
    const file = await writeFile("parquet", join(planningContext().directory, "a"), fieldsOf({ V: stored }), [[value]]);
    return (await readFile("parquet", file, fieldsOf({ added: sql.INT, v: declared })))[0];
  };

  test("columns are matched by name and converted", async () => {
    expect(await readAs(sql.BIGINT, 7, sql.decimal(5, 2))).toEqual([null, 700]);
    expect(await readAs(sql.decimal(5, 2), 150, sql.DOUBLE)).toEqual([null, 1.5]);
    expect(await readAs(sql.timestamp(6), -1, sql.timestamp(3))).toEqual([null, -1]);
    expect(await readAs(sql.BYTES, Uint8Array.of(97), sql.STRING)).toEqual([null, "a"]);
  });

  test("or refused", async () => {
    await expect(readAs(sql.BIGINT, 300, sql.TINYINT)).rejects.toThrow(
      "column `v`: it holds 300, which does not fit TINYINT",
    );
    await expect(readAs(sql.decimal(5, 2), 155, sql.decimal(5, 1))).rejects.toThrow("it holds 1.55");
    await expect(readAs(sql.DOUBLE, 1, sql.INT)).rejects.toThrow("column `v` is DOUBLE, and cannot be read as INT");
    await expect(readAs(sql.BYTES, Uint8Array.of(0xff), sql.STRING)).rejects.toThrow("not valid UTF-8");
  });
});

test("a later file is not cut down to the types of the first", async () => {
  const context = planningContext();
  await writeFile("parquet", join(context.directory, "t/a.parquet"), fieldsOf({ at: sql.timestamp(3) }), [[1]]);
  await writeFile("parquet", join(context.directory, "t/b.parquet"), fieldsOf({ at: sql.timestamp(6) }), [[1]]);
  await expect((await scanFile(context, "t")).rows()).rejects.toThrow(
    "TIMESTAMP(6), but TIMESTAMP(3) in the first file",
  );
});

test("a column without a type is inferred as text", async () => {
  const context = planningContext();
  await writeFile("parquet", join(context.directory, "a.parquet"), fieldsOf({ tags: sql.arrayOf(sql.NULL) }), [
    [[null]],
    [[]],
  ]);
  const { fields, rows } = await scanFile(context, "a.parquet");
  expect([typesOf(fields), await rows()]).toEqual([[sql.arrayOf(sql.STRING)], [[[null]], [[]]]]);
});

test("damage to any byte gives rows or a DataError", async () => {
  const fields = fieldsOf({ id: sql.BIGINT, tags: sql.arrayOf(sql.STRING) });
  const rows = Array.from({ length: 20 }, (_, id) => [id % 3 || null, id % 4 ? ["a", null] : null]);
  const { path } = await writeFile("parquet", join(planningContext().directory, "a"), fields, rows, {
    "parquet.compression": "uncompressed",
  });
  const intact = readFileSync(path);
  for (let at = 0; at < intact.length; at++) {
    const damaged = dataFile(
      path,
      intact.map((byte, position) => (position === at ? byte ^ 0xff : byte)),
    );
    await readFile("parquet", damaged, fields).catch((error) => expect(error).toBeInstanceOf(DataError));
  }
  await expect(readFile("parquet", dataFile(path, intact.subarray(0, -3)), fields)).rejects.toThrow("cut short");
});
