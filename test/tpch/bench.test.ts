import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { differenceBetween } from "../../bench/answers.js";
import { Launched, ROOT } from "../support/processes.js";

describe("answers", () => {
  const differ = (ours, theirs) =>
    differenceBetween(
      { names: ["k", "v"], rows: ours },
      { names: ["k", "v"], rows: theirs },
      "SELECT\nORDER BY `k` DESC",
    );
  const [a, b, c] = ["2|x", "2|y", "1|z"].map((row) => row.split("|"));

  test("may order ties differently, and nothing else", () => {
    expect(differ([b, a, c], [a, b, c])).toBeUndefined();
    expect(differ([c, a, b], [a, b, c])).toMatch(/row 1 is 1\|z/);
    expect(differ([a, b], [a, b, c])).toMatch(/2 rows/);
  });

  test.each([
    ["0.333333", 1 / 3, true],
    ["0.333334", 1 / 3, false],
    ["1.00", "1.01", false],
    [null, 0, false],
    [null, null, true],
  ])("%s and %s agree: %s", (ours, theirs, agree) => {
    expect(differ([["1", ours]], [["1", theirs]]) === undefined).toBe(agree);
  });
});

async function bench(command: string): Promise<string> {
  const args = [join(ROOT, "dist", "bench", "main.js"), ...command.split(" ")];
  const { code, stdout, stderr } = await new Launched(process.execPath, args).finish();
  expect(code, stderr).toBe(0);
  return stdout;
}

test.each(["tpch", "tpch-parquet", "tpch-tbl --no-flink"])("%s compares times, answers and memory", async (name) => {
  const stdout = await bench(`${name} --sf 0.001 --queries 1,3 --warm-ups 1 --runs 1`);
  expect(stdout).toMatch(/^Q3 +[\d.]+ ms +[\d.]+ ms +[\d.]+ {2}same$/m);
  expect(stdout).toMatch(/^Geometric mean +[\d.]+ ms/m);
  expect(stdout).toMatch(/^Peak memory +\d+ MB +\d+ MB/m);
});

test("startup compares a query with an empty program", async () => {
  expect(await bench("startup --runs 1")).toMatch(/^SELECT 1 +[\d.]+ ms +[\d.]+ ms +[\d.]+$/m);
});
