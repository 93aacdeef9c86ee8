import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { inferFileTable } from "../../src/connectors/registry.js";
import { typeName } from "../../src/data/types.js";
import { dataFile, planningContext, planScan } from "./support.js";

/** Infers the table of the only file, or of the folder if there are several. */
async function infer(files: Record<string, string>) {
  const context = planningContext();
  const names = Object.keys(files);
  for (const name of names) dataFile(join(context.directory, name), files[name]);
  const table = await inferFileTable(names.length === 1 ? names[0] : ".", context);
  const columns = table.columns.map(({ name, type }) => `${name} ${typeName(type)}`).join(", ");
  return { columns, rows: async () => (await planScan(table, context)).rows() };
}

describe("types", () => {
  test.each([
    [["1", "", "-9223372036854775808"], "BIGINT"],
    [["1", "9223372036854775808"], "DECIMAL(38, 0)"],
    [["1", "2.5", "1e3", "NaN"], "DOUBLE"],
    [["0.5", "9007199254740993"], "DECIMAL(38, 1)"],
    [["0.12345678901234567891"], "DECIMAL(38, 20)"],
    [["1", "007"], "STRING"],
    [["+4912345"], "STRING"],
    [["1d", "2f"], "STRING"],
    [["true", "FALSE"], "BOOLEAN"],
    [["2024-02-29"], "DATE"],
    [["2023-02-29"], "STRING"],
    [["10:11:12"], "TIME(0)"],
    [["2024-02-29", "2024-02-29T10:11:12"], "TIMESTAMP(3)"],
    [["2024-02-29 10:11:12.3456"], "TIMESTAMP(6)"],
    [["2024-02-29 10:11:12+02:00", "2024-02-29T10:11:12Z"], "TIMESTAMP_LTZ(3)"],
  ])("%j is %s", async (values, type) => {
    const { columns, rows } = await infer({ "a.csv": `id,v\n${values.map((value) => `1,${value}\n`).join("")}` });
    expect(columns).toBe(`id BIGINT, v ${type}`);
    expect((await rows()).map(([, value]) => value === null)).toEqual(values.map((value) => value === ""));
  });

  test("JSON nests, and keeps mixtures and strings as text", async () => {
    const { columns } = await infer({
      "a.jsonl":
        '{"n":1,"s":"12","mix":1,"list":[],"at":{"x":1}}\n{"mix":[2],"list":[1.5],"at":{"on":"2024-01-02"},"no":null}',
    });
    expect(columns).toBe(
      "n BIGINT, s STRING, mix STRING, list ARRAY<DOUBLE>, at ROW<`x` BIGINT, `on` DATE>, no STRING",
    );
  });
});

describe("CSV dialects", () => {
  test.each([
    ["a.csv", "1,x\n2,y\n", "column0 BIGINT, column1 STRING", 2],
    ["a.csv", "name,city\nAnn,Oslo\n", "name STRING, city STRING", 1],
    ["a.csv", " id ,id,\n1,2,3\n\n", "id BIGINT, id_1 BIGINT, column2 BIGINT", 1],
    ["a.csv", 'id;note\r\n1;"a,b;c"\r\n2;d,e\r\n', "id BIGINT, note STRING", 2],
    ["a.csv", "1;2,5\n2;3,5\n", "column0 BIGINT, column1 DOUBLE", 2],
    ["a.csv", "1,2\n2,3\n", "column0 BIGINT, column1 BIGINT", 2],
    ["a.csv", "id\n1\n2\n", "id BIGINT", 2],
    ["a.csv", "id,note,\n1,a,\n", "id BIGINT, note STRING", 1],
    ["a.tsv", "id\tnote\n1\ta,b\n", "id BIGINT, note STRING", 1],
    ["a.tbl", "x|y|\nz|w|\n", "column0 STRING, column1 STRING", 2],
  ])("%s with %j", async (name, content, expected, count) => {
    const { columns, rows } = await infer({ [name]: content });
    expect([columns, (await rows()).length]).toEqual([expected, count]);
  });
});

describe("a late value that breaks the inferred type is an error", () => {
  test.each([
    ["1", "1.5", "BIGINT"],
    ["1", "007", "BIGINT"],
    ["1.5", "9007199254740993", "DOUBLE"],
    ["1.5", "3d", "DOUBLE"],
    ["true", "yes", "BOOLEAN"],
    ["2024-01-01 00:00:00", "2024-01-01 00:00:00.0001", "TIMESTAMP(3)"],
  ])("%s, then %s", async (early, late, type) => {
    const { rows } = await infer({ "a.csv": `id,v\n${`1,${early}\n`.repeat(10_000)}2,${late}\n` });
    await expect(rows()).rejects.toThrow(
      `line 10002, column 3: cannot read '${late}' as ${type} for \`v\`. That type was inferred`,
    );
  });

  test.each([
    ['{"v":1.5}', "cannot read '1.5' as BIGINT"],
    ['{"w":1}', "the key 'w' is not in the first rows"],
  ])("JSON %s", async (late, message) => {
    const { rows } = await infer({ "a.json": `${`{"v":1,"pad":"${"x".repeat(999)}"}\n`.repeat(2000)}${late}` });
    await expect(rows()).rejects.toThrow(new RegExp(`line 2001, .*${message}`));
  });
});

describe("directories", () => {
  test("partition keys become columns, and headers are matched by name", async () => {
    const { columns, rows } = await infer({ "year=2024/a.csv": "id,v\n1,x\n", "year=2025/a.csv": "v,id\ny,2\n" });
    expect(columns).toBe("id BIGINT, v STRING, year BIGINT");
    expect(await rows()).toEqual([
      [1, "x", 2024],
      [2, "y", 2025],
    ]);
  });

  test("files must agree", async () => {
    const withSecond = async (content: string) => (await infer({ "a.csv": "id,v\n1,x\n", "b.csv": content })).rows();
    await expect(withSecond("id,w\n1,x\n")).rejects.toThrow("has no column 'v'");
    await expect(withSecond("id,v,w\n1,x,y\n")).rejects.toThrow("a column 'w' that the first file lacks");
    await expect(infer({ "a.csv": "1", "b.json": "{}" })).rejects.toThrow("files of several formats");
    await expect(infer({ "a.xlsx": "1" })).rejects.toThrow("Cannot tell the format");
  });
});
