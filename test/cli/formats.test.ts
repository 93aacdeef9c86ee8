import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { FORMATS } from "../../src/cli/formats/formats.js";
import { resultOfRows } from "../../src/client/outcome.js";
import { batchOf } from "../../src/data/builders.js";
import * as types from "../../src/data/types.js";

const { INT, STRING } = types;

function print(format, columns, rows, toTerminal = false) {
  const fields = Object.entries(columns).map(([name, type]) => ({ name, type }));
  return text(FORMATS[format](resultOfRows(fields, rows), { toTerminal, escapeFormulas: false }));
}

test("a table aligns numbers right, and counts wide characters twice", async () => {
  const rows = [
    [1, "日本語"],
    [-200, "e\u0301👍"],
    [null, null],
  ];
  expect(await print("table", { n: INT, s: STRING }, rows)).toBe(
    [
      "+------+--------+",
      "|    n | s      |",
      "+------+--------+",
      "|    1 | 日本語 |",
      "| -200 | e\u0301👍    |",
      "| NULL | NULL   |",
      "+------+--------+\n",
    ].join("\n"),
  );
});

test.each([
  ["table", "+---+\n| n |\n+---+\n"],
  ["csv", "n\n"],
  ["jsonl", ""],
  ["json", '{"columns":[{"name":"n","type":"INT"}],"rows":[]}\n'],
])("%s prints an empty result", async (format, expected) => {
  expect(await print(format, { n: INT }, [])).toBe(expected);
});

test("CSV tells NULL from empty text, and keeps every character in a file", async () => {
  const rows = [[null], [""], ['a,"b"'], ["x\ny\x1b"]];
  expect(await print("csv", { "s,t": STRING }, rows)).toBe('"s,t"\n\n""\n"a,""b"""\n"x\ny\x1b"\n');
});

test.each(Object.keys(FORMATS))("%s sends no control character to a terminal", async (format) => {
  const nasty = "\x1b]0;title\x07\r\x7f\x9b\u202e";
  const printed = await print(format, { [nasty]: STRING, list: types.arrayOf(STRING) }, [[nasty, [nasty]]], true);
  expect(printed).toMatch(/^[ -~\n]+$/);
  expect(printed).toContain("\\u001b]0;title");
});

test.each([
  [types.BIGINT, 2n ** 53n, '"9007199254740992"'],
  [types.BIGINT, 2 ** 53 - 1, "9007199254740991"],
  [types.decimal(5, 2), -5, '"-0.05"'],
  [types.FLOAT, Math.fround(0.1), "0.1"],
  [types.DOUBLE, -Infinity, '"-Infinity"'],
  [types.DOUBLE, -0, "-0.0"],
  [types.BYTES, Uint8Array.of(255, 0), '"/wA="'],
  [types.timestampLtz(3), 1, '"1970-01-01 00:00:00.001Z"'],
  [types.mapOf(STRING, INT), [["__proto__", 1]], '{"__proto__":1}'],
  [types.rowOf([{ name: "a", type: types.arrayOf(INT) }]), [[1, null]], '{"a":[1,null]}'],
])("JSON encodes %j", async (type, value, expected) => {
  expect(await print("jsonl", { v: type }, [[value]])).toBe(`{"v":${expected}}\n`);
});

test.each(Object.keys(FORMATS))("%s prints before the last batch is read", async (format) => {
  const batch = batchOf([INT], Array(1000).fill([7]));
  function* batches() {
    for (let count = 0; count < 100; count++) yield batch;
    throw new Error("The whole result was read first.");
  }
  let printed = "";
  for await (const piece of FORMATS[format](
    { columns: [{ name: "n", type: INT }], batches: batches() },
    { toTerminal: false, escapeFormulas: false },
  )) {
    if ((printed += piece).includes("7")) break;
  }
  expect(printed).toContain("7");
});
