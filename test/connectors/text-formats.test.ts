import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scientific } from "../../src/connectors/formats/text/scalars.js";
import { INT, STRING } from "../../src/data/types.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dataFile, fieldsOf, readFile, writeFile } from "./support.js";

const fields = fieldsOf({ id: INT, note: STRING });
const fileWith = (content: string | Uint8Array) => dataFile(join(temporaryDirectory(), "data"), content);
const read = (format: string, content: string | Uint8Array, options = {}, cuts: number[] = []) =>
  readFile(format, fileWith(content), fields, options, cuts);

describe("splits", () => {
  test("a cut at any byte gives each CSV row once", async () => {
    const file = fileWith('\ufeffid,"no\nte"\r\n1,"a\n2,b\n"\r\n\r\n3,5" nail\n4,""""\r5,"\n,"\n6,é');
    const rows = [
      [1, "a\n2,b\n"],
      [3, '5" nail'],
      [4, '"'],
      [5, "\n,"],
      [6, "é"],
    ];
    for (let cut = 0; cut < file.size; cut++) {
      expect(await readFile("csv", file, fields, { "csv.header": "true" }, [cut])).toEqual(rows);
    }
  });

  test("a cut at any byte gives each JSON row once", async () => {
    const file = fileWith('\ufeff{"id":1}\r\n\n[{"id":2},{"note":"é"}]\n{"note":"\\n", "id":3}');
    const rows = [
      [1, null],
      [2, null],
      [null, "é"],
      [3, "\n"],
    ];
    for (let cut = 0; cut < file.size; cut++) expect(await readFile("json", file, fields, {}, [cut])).toEqual(rows);
  });

  // These notes read as records of their own, or leave open for a long way whether a line lies inside quotes.
  test.each([
    ["many rows inside one field", "7,row\n".repeat(20_000)],
    ["quoted rows inside a field", '7,"row"\n'.repeat(40)],
    ["fields that start and end with a line break", "\n7,row\n"],
    ["fields that are one line break", "\n"],
  ])("cuts far into a CSV file with %s", async (_, note) => {
    const rows = Array.from({ length: Math.ceil(300_000 / (note.length + 8)) }, (_, id) => [id, note]);
    const file = await writeFile("csv", join(temporaryDirectory(), "data"), fields, rows);
    const cuts = fc.sample(fc.integer({ min: 0, max: file.size }), { seed: 3, numRuns: 12 });
    const found = await readFile("csv", file, fields, {}, [...cuts, ...cuts.map((cut) => cut >> 1), 100_000, 100_001]);
    expect(JSON.stringify(found) === JSON.stringify(rows)).toBe(true);
  });

  test("a stray quote fails however the file is cut", async () => {
    const content = `${"1,plain\n".repeat(12_000)}2,"open\n${"3,plain\n".repeat(12_000)}`;
    for (const cut of [30_000, 96_004, 100_000, 180_000]) {
      await expect(read("csv", content, {}, [cut])).rejects.toThrow(
        "line 12001, column 1: a quote in this record is never closed",
      );
    }
  });

  test("an error in mid-file counts lines from the start of the file", async () => {
    await expect(read("csv", `${'1,"é\r\nb"\r\n'.repeat(9000)}x,y\n`, {}, [70_000])).rejects.toThrow(
      /data, line 18001, column 1: cannot read 'x' as INT for `id`/,
    );
    await expect(read("json", `${'{"id":1}\n'.repeat(9000)}{"note":"é","id":"x"}`, {}, [70_000])).rejects.toThrow(
      /data, line 9001, column 18: cannot read 'x' as INT for `id`/,
    );
  });

  test("records may span windows", async () => {
    const rows = [
      [1, "x".repeat(3_000_000)],
      [2, "line\n".repeat(500_000)],
      [3, "end"],
    ];
    for (const format of ["csv", "json"]) {
      const file = await writeFile(format, join(temporaryDirectory(), "data"), fields, rows);
      expect(JSON.stringify(await readFile(format, file, fields, {}, [4_000_000])) === JSON.stringify(rows)).toBe(true);
    }
  });
});

describe("JSON that is not in lines", () => {
  const records = [{ id: 1, note: '],"\\' }, { other: [{}, [1]] }];
  const rows = [
    [1, '],"\\'],
    [null, null],
  ];

  test.each([
    ["an array", JSON.stringify(records)],
    ["an indented array", `\ufeff${JSON.stringify(records, null, 2)}`],
    ["indented objects", records.map((record) => JSON.stringify(record, null, 2)).join("\r\n")],
  ])("%s", async (_, content) => {
    expect(await read("json", content, {}, [20])).toEqual(rows);
  });

  test("errors keep their lines", async () => {
    await expect(read("json", '\ufeff[\n {\n  "id": true\n }\n]')).rejects.toThrow(
      "line 3, column 9: cannot read 'true'",
    );
    await expect(read("json", '[{"id": 1},')).rejects.toThrow("its array is never closed");
    await expect(read("json", '[{"id": 1')).rejects.toThrow("the record ends");
  });
});

describe("encodings", () => {
  const text = "id,note\r\n1,Zoë 😀\r\n";
  const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");

  test.each([
    ["a byte order mark", Buffer.from(`\ufeff${text}`)],
    ["CR alone", Buffer.from(text.replaceAll("\n", ""))],
    ["UTF-16LE", utf16],
    ["UTF-16BE", Buffer.from(utf16).swap16()],
    ["gzip", gzipSync(`\ufeff${text}`)],
  ])("%s", async (_, content) => {
    expect(await read("csv", content, { "csv.header": "true" }, [5, 12])).toEqual([[1, "Zoë 😀"]]);
  });

  test("a gzip file that is cut short fails", async () => {
    await expect(read("csv", gzipSync("1,a\n".repeat(99)).subarray(0, -9))).rejects.toThrow("unexpected end of file");
  });

  test("invalid UTF-8 never enters a column", async () => {
    const latin1 = (content: string) => Buffer.from(content, "latin1");
    await expect(read("csv", latin1("1,a\n2,Zoë\n"))).rejects.toThrow(/line 2, column 3: .* is not valid UTF-8/);
    await expect(read("json", latin1('{"note":["ë"]}'))).rejects.toThrow(/line 1, column 9: .* is not valid UTF-8/);
    await expect(read("json", '{"note":"\\ud83d"}')).rejects.toThrow("half of a surrogate pair");
    expect(await read("csv", latin1("1,a\n2,Zoë\n"), { "csv.ignore-parse-errors": "true" })).toEqual([
      [1, "a"],
      [2, null],
    ]);
  });
});

describe("malformed records", () => {
  test.each([
    ["csv", "1,a,b\n", 'line 1, column 5: expected 2 fields separated by ",", but the record has more'],
    ["csv", "1,a\n2\n", 'line 2, column 2: expected 2 fields separated by ",", but the record has only 1'],
    ["csv", '1,"a"b\n', "line 1, column 6: text follows a closing quote"],
    ["csv", "2147483648,a\n", "cannot read '2147483648' as INT"],
    ["csv", "\u001b[2J,a\n", "cannot read '\\u001b[2J' as INT"],
    ["json", '{"id":1}{"id":2}', "line 1, column 9: invalid JSON: expected the end of the line"],
    ["json", '{"id":1,}', "expected a key in double quotes"],
    ["json", '{"id":01}', "expected ',' or '}'"],
    ["json", '{"other":[1,tru]}', "expected a value"],
    ["json", '{"note":"\\x"}', "expected an escape"],
    ["json", '{"id":{"a":1}}', `cannot read '{"a":1}' as INT`],
    ["json", "7", "expected an object"],
  ])("%s: %j", async (format, content, message) => {
    await expect(read(format, content)).rejects.toThrow(message);
  });

  test("limits", async () => {
    await expect(read("csv", `1,a\n2,"${"x\n".repeat(9 * 2 ** 20)}"\n`)).rejects.toThrow(
      /line 2, column 1: .* limit of 16 MB/,
    );
    await expect(read("json", `{"other":${"[".repeat(100_000)}`)).rejects.toThrow("limit of 500 levels");
  });
});

test("decimals in scientific notation are Java's", () => {
  const texts = ["100000.00", "12.50", "120.00", "0.00", "-0.00000012", "0.000001", "7"];
  expect(texts.map(scientific)).toEqual(["1E+5", "12.5", "1.2E+2", "0", "-1.2E-7", "0.000001", "7"]);
});
