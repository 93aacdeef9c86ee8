import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { INT } from "../../src/data/types.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { dataFile, fieldsOf, writeFile } from "./support.js";

function query(contents: string[], sql = "SELECT * FROM '*.csv'") {
  const directory = temporaryDirectory();
  contents.forEach((content, at) => dataFile(join(directory, `${at}.csv`), content));
  return runSql(openSession({ directory, slots: 1 }), sql);
}

const TITLED = "Prices in May\n\nitem,price\ntea,1\nrum,2\n";

test.each([
  ["a delimiter", ["a,b\n1,2\n", "a;b\n1;2\n"], "has no column 'a'"],
  ["a delimiter, without headers", ["1,2\n", "1;2\n"], "expected 2 fields"],
  ["a delimiter, after one column", ["007\n008\n", "1;2\n3;4\n"], "has another delimiter"],
  ["a header", ["x,1\ny,2\n", "name,n\nz,3\n"], "starts with a header"],
  ["no header", ["name,n\nz,3\n", "x,1\ny,2\n"], "has no column 'name'"],
  ["no title", [TITLED, "item,price\ngin,3\n"], "another number of lines above"],
  ["no sep line", ["sep=;\n1;2\n", "3;4\n5;6\n"], "another number of lines above"],
  ["padding", ["n,s\n1,x\n", "n, s\n2, y\n"], "more spaces after its delimiters"],
])("a later file that differs by %s is an error", async (_, contents, problem) => {
  await expect(query(contents)).rejects.toThrow(new RegExp(`/1\\.csv.*${problem}`));
});

test("a header is noticed beyond the sample, also by a query that converts nothing", async () => {
  const contents = [...Array(40).fill("x,1\n"), "name,n\nz,3\n"];
  await expect(query(contents, "SELECT COUNT(*) FROM '*.csv'")).rejects.toThrow("40.csv starts with a header");
});

test("files that are alike are read, even without rows", async () => {
  const { rows } = await query([TITLED, TITLED.replace("May", "June"), "Prices in July\n\nitem,price\n"]);
  expect(rows).toHaveLength(4);
});

test("codes such as 1E5 stay text, but not among other floating-point numbers", async () => {
  const { types, rows, warnings } = await query(["code,ratio,power\n1E5,1E5,1e+05\n230,2.5,3\n"]);
  expect([types, rows[0][0]]).toEqual([["STRING", "DOUBLE", "DOUBLE"], "1E5"]);
  expect(warnings).toEqual([expect.stringContaining("line 2: '1E5' in column `code` is taken for a code")]);
});

test("a NULL event time is traced to its table, file and row", async () => {
  const contents = ["2024-01-01 00:00:00,1\n", "2024-01-01 00:00:01,2\n,3\n"];
  const windows = (table: string) => `
    SET 'execution.runtime-mode' = 'streaming';
    CREATE TABLE clicks (ts TIMESTAMP(3), n INT, WATERMARK FOR ts AS ts)
      WITH ('connector' = 'filesystem', 'path' = '*.csv', 'format' = 'csv');
    CREATE VIEW timed AS SELECT * FROM clicks WHERE ts IS NOT NULL;
    SELECT SUM(n) FROM TABLE(TUMBLE(TABLE ${table}, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end`;
  await expect(query(contents, windows("clicks"))).rejects.toThrow(/clicks\.ts is NULL in row 2 of \/.*\/1\.csv\.$/);
  expect(await query(contents, windows("timed"))).toMatchObject({ rows: [["3"]], warnings: [] });
});

test.skipIf(process.platform === "win32")("there may be more files than file handles", async () => {
  const directory = temporaryDirectory();
  const formats = ["csv", "json", "parquet"];
  for (const format of formats) {
    for (let at = 0; at < 150; at++)
      await writeFile(format, join(directory, format, `${at}.${format}`), fieldsOf({ n: INT }), [[at]]);
  }
  const count = `SELECT COUNT(*) + 7000 AS n FROM (${formats.map((format) => `SELECT * FROM '${format}'`).join(" UNION ALL ")});`;
  dataFile(join(directory, "count.sql"), `${count} SET 'execution.runtime-mode' = 'streaming'; ${count}`);
  const command = [
    process.execPath,
    join(import.meta.dirname, "../../dist/cli.js"),
    "run",
    "count.sql",
    "--slots",
    "2",
  ];
  const output = execFileSync("sh", ["-c", 'ulimit -n 128 && exec "$@"', "sh", ...command], {
    cwd: directory,
    stdio: "pipe",
    encoding: "utf8",
  });
  expect(output.match(/7,?450/g)).toHaveLength(2);
});
