import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { allFields } from "../../src/connectors/formats/sample.js";
import { loadFormat } from "../../src/connectors/formats/formats.js";
import { inferFileTable } from "../../src/connectors/registry.js";
import { readRows } from "../../src/data/read.js";
import { formatValue } from "../../src/data/text/format.js";
import { arrayOf, DATE, DOUBLE, INT, STRING, typeName } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { dataFile, fieldsOf, planningContext, planScan, readFile, slotContext, typesOf } from "./support.js";
import { writeFile } from "./support.js";

type Content = string | Uint8Array;

/** Reads `FROM 'path'` among some files. */
async function readAmong(files: Record<string, Content>, path: string, hints = {}) {
  const context = planningContext();
  for (const [name, content] of Object.entries(files)) dataFile(join(context.directory, name), content);
  const warnings: string[] = [];
  const table = await inferFileTable(path, context, hints, (warning) => warnings.push(warning));
  const types = typesOf(table.columns);
  const rows = (await (await planScan(table, context)).rows()).map((row) =>
    row.map((value, at) => (value === null ? "NULL" : formatValue(value, types[at], "UTC"))).join("|"),
  );
  const columns = table.columns.map(({ name, type }) => `${name} ${typeName(type)}`).join(", ");
  return { columns, rows, warnings: warnings.join("\n") };
}

const read = (content: Content, hints = {}, name = "a.csv") => readAmong({ [name]: content }, name, hints);
const column = (values: string[], delimiter = ",") =>
  `id${delimiter}v\n${values.map((value) => `1${delimiter}"${value}"\n`).join("")}`;
const windows1252 = (text: string) => Buffer.from(text.replaceAll("€", "\x80"), "latin1");

const CLEAN = "id,name,zip,day,amount\n1,Zoë €,007,2025-03-04,1234.5\n2,Bob,123,2025-12-25,-7.25\n";
const respelled = (days: string[], amounts = ["1234.5", "-7.25"], text = CLEAN) =>
  text
    .replace("2025-03-04", days[0])
    .replace("2025-12-25", days[1])
    .replace("1234.5", amounts[0])
    .replace("-7.25", amounts[1]);
const ISO = ["2025-03-04", "2025-12-25"];
const SEMICOLONS = CLEAN.replaceAll(",", ";");

describe("gives the result of the clean file", () => {
  test.each<[string, Content]>([
    ["clean", CLEAN],
    ["a byte order mark", `\ufeff${CLEAN}`],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
    ["Windows-1252", windows1252(CLEAN)],
    ["Windows-1252 in gzip, below a title", gzipSync(windows1252(`Résumé €\n\n${CLEAN}`))],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["decimal commas", respelled(ISO, ["1234,5", "-7,25"], SEMICOLONS)],
    ["thousands points", respelled(ISO, ["1.234,50", "−7,25"], SEMICOLONS)],
    ["thousands spaces", respelled(ISO, ["1\u202f234,5", "-7,25"], SEMICOLONS)],
    ["thousands commas", respelled(ISO, ['"1,234.5"', "-7.25"])],
    ["thousands apostrophes", respelled(ISO, ["1'234.5", "-7.25"], SEMICOLONS)],
    ["negatives in brackets", respelled(ISO, ["1234.5", "(7.25)"])],
    ["a minus at the end", respelled(ISO, ["1234,5", "7,25-"], SEMICOLONS)],
    ["quotes around all, even the empty end", CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll("\n", ',""\n')],
    ["a title", `Sales "2025\n${CLEAN}`],
    ["a title as a spreadsheet saves it", `Sales,,,,\n,,,,\n${CLEAN}`],
    ["export details", `Report;Sales\nExported;2025-01-01\n\n${SEMICOLONS}`],
    ["Excel's sep line", `sep=|\r\n${CLEAN.replaceAll(",", "|")}`],
    ["empty rows", `\n${CLEAN.replace("\n2", '\n\n,,,,\n  \n"","","","",""\n2')},,,,\n,,\n`],
    ["delimiters at the ends", CLEAN.replaceAll("\n", ",,,\n")],
    ["spaces in the header", CLEAN.replace("id,name", " id , name ")],
    ["spaces after delimiters", CLEAN.replaceAll(",", ", ").replace("Bob", '"Bob"')],
    ["day first", respelled(["04/03/2025", "25/12/2025"])],
    ["month first", respelled(["3/4/2025", "12/25/2025"])],
    ["short years", respelled(["3/4/25", "12/25/25"])],
    ["points in dates", respelled(["04.03.2025", "25.12.2025"])],
    ["year first", respelled(["2025/03/04", "2025/12/25"])],
    ["names of months", respelled(["4-Mar-25", '"December 25, 2025"'])],
  ])("%s", async (_, content) => {
    expect(await read(content)).toMatchObject({
      columns: "id BIGINT, name STRING, zip STRING, day DATE, amount DOUBLE",
      rows: ["1|Zoë €|007|2025-03-04|1234.5", "2|Bob|123|2025-12-25|-7.25"],
    });
  });

  test.each<[string, Content]>([
    ["lines", '{"a":1,"b":"é€"}\r\n\r\n{"a":2}'],
    ["an array", '\ufeff[\n {"a":1,"b":"é€"},\n {"a":2}\n]'],
    ["objects over several lines", '{ "a":1,\n  "b":"é€" }\n{ "a":2 }'],
    ["Windows-1252", windows1252('[{"a":1,"b":"é€"},{"a":2}]')],
    ["UTF-16 in gzip", gzipSync(Buffer.from('\ufeff{"a":1,"b":"é€"}\n{"a":2}', "utf16le"))],
  ])("JSON as %s", async (_, content) => {
    expect(await read(content, {}, "a.json")).toMatchObject({
      columns: "a BIGINT, b STRING",
      rows: ["1|é€", "2|NULL"],
    });
  });

  test("a clean file gives no warning, and what is assumed does", async () => {
    expect((await read(CLEAN)).warnings).toBe("");
    expect((await read(`Sales\n\n${CLEAN}`)).warnings).toContain("start at line 3, below 'Sales'");
    expect((await read(windows1252(CLEAN))).warnings).toContain("read as Windows-1252");
    expect((await read(column(["03.04.2025"]))).warnings).toContain("is read day first");
    expect((await read(column(["1,5"]))).warnings).toContain("taken to have a decimal comma");
  });

  test("wherever a Windows-1252 file with a title and quoted line breaks is cut", async () => {
    const rows = Array.from({ length: 12 }, (_, id) => [id, `é€\n${id};"x"`, id + 0.5]);
    const lines = rows.map(([id, note]) => `${id};"${String(note).replaceAll('"', '""')}";${id},5\n;;\n`);
    const context = planningContext();
    const file = dataFile(join(context.directory, "a.csv"), windows1252(`"Résumé\nid;né;n\n${lines.join("")}`));
    const { columns: fields, options } = await inferFileTable("a.csv", context, { "csv.skip-lines": "1" });
    const reader = (await loadFormat("csv")).reader(
      { fields, options, inferred: true },
      allFields(fields),
      slotContext(),
    );
    for (let cut = 1; cut < file.size; cut += 3) {
      const found: Value[][] = [];
      for (const [start, end] of [
        [0, cut],
        [cut, file.size],
      ]) {
        for await (const batch of reader({ file, start, end })) found.push(...readRows(batch, typesOf(fields)));
      }
      expect(found).toEqual(rows);
    }
  });
});

describe("values", () => {
  test.each([
    [["1,234,567", "1,234"], ",", "BIGINT", "1234567 1234"],
    [["12,34,567"], ",", "BIGINT", "1234567"],
    [["1.234", "2.500"], ",", "DOUBLE", "1.234 2.5"],
    [["1.234", "2,5"], ";", "DOUBLE", "1234.0 2.5"],
    [["1.5", "nan", "-inf"], ",", "DOUBLE", "1.5 NaN -Infinity"],
    [["1", "(2)"], ",", "STRING", "1 (2)"],
    [["0,123"], ";", "DOUBLE", "0.123"],
    [["1 200", "3"], ";", "BIGINT", "1200 3"],
    [["123 456 789", "987 654 321"], ";", "STRING", "123 456 789 987 654 321"],
    [["192.168.100.200"], ",", "STRING", "192.168.100.200"],
    [["1.2.10", "1.10.3"], ",", "STRING", "1.2.10 1.10.3"],
    [["1,2,3", "4,5"], ",", "STRING", "1,2,3 4,5"],
    [["1.5", "2,5"], ";", "STRING", "1.5 2,5"],
    [["25/12/2025", "12/25/2025"], ",", "STRING", "25/12/2025 12/25/2025"],
    [
      ["12/25/2025 12:05 AM", "1/2/2025 3:04:05 pm"],
      ",",
      "TIMESTAMP(3)",
      "2025-12-25 00:05:00.000 2025-01-02 15:04:05.000",
    ],
  ])("%j between %s is %s", async (values, delimiter, type, printed) => {
    const { columns, rows } = await read(column(values, delimiter));
    expect([columns, rows.map((row) => row.slice(2)).join(" ")]).toEqual([`id BIGINT, v ${type}`, printed]);
  });

  test("one column settles the spelling of the others", async () => {
    const { rows } = await read("a;b;c;d\n1.234;2,5;03/04/2025;13/04/2025\n");
    expect(rows).toEqual(["1234|2.5|2025-04-03|2025-04-13"]);
  });

  test("a stray word keeps the column as text, and is named", async () => {
    const content = column(["1.5", "n/a", "2"]);
    const { rows, warnings } = await read(content);
    expect(rows).toEqual(["1|1.5", "1|n/a", "1|2"]);
    expect(warnings).toMatch(/line 3: 'n\/a' in column `v` makes that column text.*'csv.null-literal' = 'n\/a'/);
    expect((await read(content, { "csv.null-literal": "n/a" })).rows).toEqual(["1|1.5", "1|NULL", "1|2.0"]);
  });

  test.each([
    ["007,Ann\n008,Bob\n", "column0 STRING, column1 STRING", 2],
    ["name,2023,2024\nAnn,1.5,2\n", "name STRING, 2023 DOUBLE, 2024 BIGINT", 1],
    ["Ann,,\nBob,1,2\nEve,3,4\n", "column0 STRING, column1 BIGINT, column2 BIGINT", 3],
    [",name,n\nx,foo,n/a\ny,bar,1\nz,baz,2\n", "column0 STRING, name STRING, n STRING", 3],
    ["price\n1,5\n2,5\n", "price DOUBLE", 2],
    ["Name, first;price\nA;2,5\nB;3,5\n", "Name, first STRING, price DOUBLE", 2],
    ["Staff\nname,city\nAnn,Oslo\n", "name STRING, city STRING", 1],
    ["1,Ann,n/a\n2,Bob,3\n", "column0 BIGINT, column1 STRING, column2 STRING", 2],
    ["2024-01,2024-02\n1,2\n", "2024-01 BIGINT, 2024-02 BIGINT", 1],
    ["tags\na;b\nc;d\ne\n", "tags STRING", 3],
    ['a, b\n1, "x,y"\n', "a BIGINT, b STRING", 1],
    ["a,b\n", "a STRING, b STRING", 0],
  ])("the table in %j", async (content, expected, count) => {
    const { columns, rows } = await read(content);
    expect([columns, rows.length]).toEqual([expected, count]);
  });
});

describe("the option that a message names settles it", () => {
  const many = (value: string) => `id,v\n${`1,${value}\n`.repeat(10_001)}`;
  test.each<[Content, string, string]>([
    [column(["03/04/2025"]), "line 2: '03/04/2025' in column `v` can be read day first or month first", "1|2025-04-03"],
    [column(["25/12/24"]), "can be read day first or year first", "1|2024-12-25"],
    [column(["5", "1,234"]), "line 3: '1,234' in column `v` can be 1234 or 1.234", "1|1234"],
    [column(["1.234"], ";"), "can be 1.234 or 1234", "1|1.234"],
    ["id,v\n1,2\nTotal,2\n", "ends with 'Total,2', which looks like a row of totals", "1|2"],
    ["id,v\n1,2\n3,4\n5\n", "line 4, column 2: expected 2 fields", "5|NULL"],
    [`${many("2")}Total,20002\n`, "looks like a row of totals", "1|2"],
    [`${many("2")}2,2.5\n`, "line 10003, column 3: cannot read '2.5' as BIGINT", "2|2.5"],
    [`${many("2")}2,007\n`, "cannot read '007' as BIGINT", "2|007"],
  ])("%#", async (content, message, lastRow) => {
    const error = (await read(content).catch((caught: unknown) => caught)) as Error;
    expect(error.message).toContain(message);
    const [, key, value] = /OPTIONS\('(.*?)' = '(.*?)'\)/.exec(error.message)!;
    expect((await read(content, { [key]: value })).rows.at(-1)).toBe(lastRow);
  });

  test("or the other answer does", async () => {
    const only = async (value: string, hints: object) => (await read(column([value]), hints)).rows[0];
    expect(await only("03/04/2025", { "csv.date-order": "MDY" })).toBe("1|2025-03-04");
    expect(await only("03/04/2025", { "csv.text-columns": "V" })).toBe("1|03/04/2025");
    expect(await only("1,234", { "csv.decimal-separator": "," })).toBe("1|1.234");
    expect((await read("id,v\n1,2\nTotal,2\n", { "csv.totals-label": "" })).rows).toEqual(["1|2", "Total|2"]);
    await expect(only("1", { "csv.text-columns": "w" })).rejects.toThrow("names no column 'w'");
  });

  test("a late value in another spelling is refused", async () => {
    await expect(read(`${many("2")}2,"1,234"\n`)).rejects.toThrow("cannot read '1,234' as BIGINT");
    await expect(read(`${many("2025-01-01")}2,03/04/2025\n`)).rejects.toThrow("cannot read '03/04/2025' as DATE");
    await expect(read(`id;v\n${"1;2,5\n".repeat(10_001)}2;2.5\n`)).rejects.toThrow("cannot read '2.5' as DOUBLE");
  });

  test("a late value in a column without a name is not dropped", async () => {
    await expect(read(`a,b,,\n${"1,2,,\n".repeat(200)}1,2,,x\n`)).rejects.toThrow(/line 202, .* has more/);
  });

  test("another encoding is not taken for Windows-1252", async () => {
    const cyrillic = Buffer.from("id,v\n1,\xcc\xee\xf1\xea\xe2\xe0\n", "latin1");
    await expect(read(cyrillic)).rejects.toThrow(/line 2, column 3: .*'csv.charset'/);
    expect((await read(cyrillic, { "csv.charset": "windows-1251" })).rows).toEqual(["1|Москва"]);
    await expect(read(Buffer.concat([Buffer.from("id,v\n1,é\n"), windows1252("2,é\n")]))).rejects.toThrow("line 3");
    await expect(read("PK\x03\x04...")).rejects.toThrow("such as an .xlsx workbook");
  });

  test("a fault in a Windows-1252 file has its true place", async () => {
    await expect(read(windows1252('id,v\n1,éé\n2,"é"x\n'))).rejects.toThrow("line 3, column 6: text follows");
  });

  test("given options shape the inference", async () => {
    const hints = { "csv.field-delimiter": ":", "csv.quote-character": "'", "csv.allow-comments": "true" };
    expect(await read("# x\na:b\n1:'x,y:z'\n", hints)).toMatchObject({
      columns: "a BIGINT, b STRING",
      rows: ["1|x,y:z"],
    });
    const lenient = { "json.ignore-parse-errors": "true" };
    expect((await read('{"a":1}\noops\n{"a":2}\n', lenient, "a.json")).rows).toEqual(["1", "2"]);
  });
});

describe("globs", () => {
  const files = {
    "in [1]/a1.csv": "id,v\n1,1\n",
    "in [1]/a2.csv": " V ,ID\n2.5,2\n",
    "in [1]/.a3.csv": "id,v\n3,3\n",
    "in [1]/y=7/b.csv": "id,v\n4,4\n",
    "in [1]/notes.md": "x",
  };
  test.each([
    ["*.csv", ["1|1.0", "2|2.5"]],
    ["a[!2].c?v", ["1|1"]],
    ["**/{a1,b}.csv", ["1|1", "4|4"]],
    ["*/*.csv", ["4|4|7"]],
    ["y=*", ["4|4|7"]],
  ])("%s", async (glob, rows) => {
    expect((await readAmong(files, `in [1]/${glob}`)).rows).toEqual(rows);
  });

  test("that match nothing", async () => {
    await expect(readAmong(files, "*.tsv")).rejects.toThrow("No file matches");
  });
});

describe("declared tables", () => {
  const path = () => join(planningContext().directory, "a.csv");
  const fields = fieldsOf({ n: DOUBLE, day: DATE });

  test("keep Flink's spellings unless an option says otherwise", async () => {
    const file = (content: Content) => dataFile(path(), content);
    await expect(readFile("csv", file('"1,5",2025-01-01'), fields)).rejects.toThrow("'csv.decimal-separator'");
    await expect(readFile("csv", file("1,2025/01/01"), fields)).rejects.toThrow("line 1, column 3: cannot read");
    await expect(readFile("csv", file("n,day\n"), fields)).rejects.toThrow("set 'csv.header' = 'true'");
    await expect(readFile("csv", file("n,day\nn,day\n"), fields, { "csv.header": "true" })).rejects.toThrow(
      "may repeat the header",
    );
    await expect(readFile("csv", file(windows1252("é")), fieldsOf({ s: STRING }))).rejects.toThrow("'csv.charset'");
    expect(await readFile("csv", file(",\n"), fields)).toEqual([[null, null]]);
    const options = { "csv.decimal-separator": ",", "csv.date-order": "DMY", "csv.skip-lines": "1" };
    expect(await readFile("csv", file("title\n1.234,02.01.1970"), fields, options)).toEqual([[1234, 1]]);
    await expect(writeFile("csv", path(), fields, [], options)).rejects.toThrow("is only for reading");
  });

  test("escape formulas in text and names, and leave numbers alone", async () => {
    const written = fieldsOf({ "=a": STRING, n: INT, list: arrayOf(STRING) });
    const rows = ["=1+1", "+1", "-x", "@a", "\tb", " =c,d", "a=b"].map((text) => [text, -1, ["=x", "y"]]);
    const file = await writeFile("csv", path(), written, rows, { "csv.escape-formulas": "true", "csv.header": "true" });
    expect(await readFile("csv", file, fieldsOf({ a: STRING, b: STRING, c: STRING }))).toEqual([
      ["'=a", "n", "list"],
      ...["'=1+1", "'+1", "'-x", "'@a", "'\tb", "' =c,d", "a=b"].map((text) => [text, "-1", "'=x;y"]),
    ]);
  });
});
