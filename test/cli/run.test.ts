import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ENDLESS_QUERY, numbersBelow, ROOT, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

describe("weir run", () => {
  test("takes a script from -e, a file or standard input", async () => {
    const cwd = temporaryDirectory();
    const script = "-- two statements\nCREATE TABLE t AS SELECT 1 AS a;\nSELECT a + 1 AS b FROM t";
    writeFileSync(join(cwd, "job.sql"), `\ufeff${script}`);
    const expected = { code: 0, stdout: "+---+\n| b |\n+---+\n| 2 |\n+---+\n", stderr: "" };
    expect(await weir(["run", "-e", script])).toEqual(expected);
    expect(await weir(["run", "job.sql"], { cwd })).toEqual(expected);
    expect(await weir(["run", "-"], { input: script })).toEqual(expected);
  });

  test("stops at a failed statement, and points at the fault", async () => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "job.sql"), "SELECT 1 AS a;\nSELECT nme FROM (VALUES ('x')) AS t (name);\nSELECT 3 AS c;");
    const { code, stdout, stderr } = await weir(["run", "job.sql", "--format", "csv"], { cwd });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "a\n1\n" });
    expect(stderr).toMatch(
      /^Error: .*'nme'.*Did you mean 'name'\?\n {2}at line 2, column 8 of job.sql\n.*\n +\| {8}\^\n$/,
    );
  });

  test("runs nothing of a script with a syntax error", async () => {
    expect(await weir(["run", "-e", "SELECT 1; SELECT FROM"])).toMatchObject({ code: 1, stdout: "" });
  });

  test("keeps secrets and control characters out of error messages", async () => {
    const { stderr } = await weir(["run", "-e", "CREATE TABLE `\x1b[2J` (a INT) WITH ('password' = 'hunter2') oops"]);
    expect(stderr).toContain("'password' = '*******'");
    expect(stderr).not.toContain("\x1b");
  });

  test("applies -D, to which RESET returns", async () => {
    const sql = "SET 'parallelism.default' = '3'; SET 'pipeline.name' = 'n'; RESET; SET";
    const { stdout } = await weir([
      "-Dparallelism.default=2",
      "run",
      "-D",
      "table.dml-sync=true",
      "--format=csv",
      "-e",
      sql,
    ]);
    expect(stdout).toBe("key,value\nparallelism.default,2\ntable.dml-sync,true\n");
  });

  test("prints warnings on standard error", async () => {
    const { code, stderr } = await weir(["run", "-e", "SELECT SUM(a) FROM (VALUES (2147483647), (1)) AS t (a)"]);
    expect(code).toBe(0);
    expect(stderr).toMatch(/^Warning: .*BIGINT/);
  });

  test.each([
    ["SELECT 1", 0, { state: "FINISHED", failures: 0 }],
    ["SELECT 1 / a FROM (VALUES (1), (0)) AS t (a)", 1, { state: "FAILED" }],
  ])("writes a report for %s", async (sql, code, report) => {
    const cwd = temporaryDirectory();
    expect(await weir(["run", "--report", "r.json", "-e", sql], { cwd })).toMatchObject({ code });
    expect(readJson(cwd, "r.json")).toMatchObject({
      ...report,
      durationMs: expect.any(Number),
      tasks: expect.any(Number),
    });
  });

  test("replaces an earlier report even if no job starts", async () => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "r.json"), '{"state": "FINISHED"}');
    await weir(["run", "--report", "r.json", "-e", "SELECT nothing"], { cwd });
    expect(readJson(cwd, "r.json")).toBeNull();
  });

  test("ends quietly when its reader has gone", async () => {
    const running = startWeir(["run", "--format", "csv", "-e", numbersBelow(6)]);
    await running.until(() => running.stdout !== "");
    running.child.stdout.destroy();
    expect(await running.finish()).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("cancels and cleans up on %s", async (signal, code) => {
    const cwd = temporaryDirectory();
    mkdirSync(join(cwd, "tmp"));
    const sql = `CREATE TABLE t WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv') AS ${ENDLESS_QUERY}`;
    const running = startWeir(["run", "-D", "io.tmp.dirs=tmp", "--report", "r.json", "-e", sql], { cwd });
    await running.until(() => readdirSync(join(cwd, "tmp")).length > 0);
    running.child.kill(signal);
    expect(await running.finish()).toEqual({ code, stdout: "", stderr: `Error: Stopped by ${signal}.\n` });
    expect(readJson(cwd, "r.json").state).toBe("CANCELED");
    expect(
      readdirSync(cwd, { recursive: true })
        .filter((name) => name !== "out")
        .sort(),
    ).toEqual(["r.json", "tmp"]);
  });
});

test("--version and --help succeed", async () => {
  expect(await weir(["--version"])).toEqual({
    code: 0,
    stdout: `${readJson(ROOT, "package.json").version}\n`,
    stderr: "",
  });
  expect(await weir(["run", "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("--format") });
});

test.each([
  ["rnu", "Did you mean 'run'?"],
  ["job.sql", "weir run job.sql"],
  ["run", "Give either a file"],
  ["run a.sql -e x", "Give either a file"],
  ["run missing.sql", "Cannot read missing.sql"],
  ["run --nope", "unknown option '--nope'"],
  ["run -e x --format xml", "table, csv, jsonl, json"],
  ["run -e x --slots 0", "at least 1"],
  ["run -e x -D parallelism", "key=value"],
  ["run -e x -D paralelism.default=2", "Did you mean 'parallelism.default'?"],
  ["run -e x -D parallelism.default=many", "expected a whole number"],
  ["run -e x --report no/such/r.json", "Cannot write the report"],
  ["tpch 23", "from 1 to 22"],
  ["tpch --sf 1.5", "whole number"],
  ["tpch generate", "--out"],
])("weir %s is wrong usage", async (args, message) => {
  expect(await weir(args.split(" "))).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});
