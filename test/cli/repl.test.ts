import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dropFile, watched } from "../streams/support.js";
import { startCluster } from "../support/cluster.js";
import { ENDLESS_QUERY, numbersBelow, startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { hasTerminal, openShell } from "./terminal.js";

const [CTRL_C, CTRL_R, CTRL_U, CTRL_W, UP, LEFT] = ["\x03", "\x12", "\x15", "\x17", "\x1b[A", "\x1b[D"];
const CANCELLED = /Cancelled\.\nweir>$/;

describe.skipIf(!hasTerminal && !process.env.CI)("in a terminal", () => {
  test("a statement may span lines, and gives a table and its time", async () => {
    const { type, run, leave } = await openShell();
    await type("SELECT 'a;\r", /->$/);
    await type("b' AS s, -- not yet;\r", /yet;\n +->$/);
    await type("6 * 7 AS n;\r", /│ a;\\nb +│ +42 │[^]*1 row in [\d.]+ m?s\nweir>$/);
    expect(await run("SELECT nope;")).toMatch(/^Error: [^]*\^$/);
    expect(await run(".help")).toContain(".timer on|off");
    expect(await run(".timr off")).toBe("Error: Unknown command '.timr'. Did you mean '.timer'?");
    expect(await leave()).toBe(0);
  });

  test("earlier lines, wide characters and wrapped lines can be edited", async () => {
    const { type, screen, cursorColumn } = await openShell({ cols: 30 });
    await type(`SELECT '東京'${LEFT}${LEFT}大`, /'東大京'$/);
    await expect.poll(cursorColumn).toBe("weir> SELECT '".length + 4);
    await type(`\x05 AS a, 1 + 2 + 3 + 4 + wrong\rAS b;${UP}\x05${CTRL_W}5\r`, /1 row in/);
    expect(screen()).toMatch(
      /\nweir> SELECT '東大京' AS a, 1\n \+ 2 \+ 3 \+ 4 \+ 5\n {3}-> AS b;\n┌[^]*│ 東大京 +│ +15 │/,
    );
  });

  test("a paste that is taller than the terminal keeps its tabs, and is shown once", async () => {
    const { type } = await openShell({ rows: 10 });
    const screen = await type(`SELECT 0\r\n${"\t+ 1\r\n".repeat(30)};\r\n`, /1 row in/);
    expect(screen.match(/-> {5}\+ 1/g)).toHaveLength(30);
    expect(screen).toMatch(/ 30 │/);
  });

  test("input is coloured as it is typed, unless NO_COLOR is set", async () => {
    const { type, colorAt } = await openShell();
    await type("select a, 12, 'from", /'from$/);
    expect([6, 13, 16, 22].map(colorAt)).toEqual([2, -1, 5, 3]);
    const plain = await openShell({ env: { NO_COLOR: "1" } });
    await plain.run("SELECT 1, CAST(NULL AS INT); SELECT nope;");
    expect(plain.output()).not.toMatch(/\[[\d;]*m/);
  });

  test("Tab completes keywords, tables, columns, functions, options and files", async () => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "sales.csv"), "region,amount\nnorth,1\n");
    const { type, run } = await openShell({ cwd });
    await run("CREATE TABLE people (age INT, `full name` STRING, aim INT);");
    const completes = async (typed: string, completed: string, rest = "") => {
      await type(`\x05${CTRL_U}`, /^weir>$/);
      const screen = await type(`${typed}${rest}${LEFT.repeat(rest.length)}\t`, {
        test: (text) => text.includes(completed),
      } as RegExp);
      expect(screen).toBe(`weir> ${completed}`);
    };
    await completes("sel", "select");
    await completes("SELECT * FR", "SELECT * FROM");
    await completes("SELECT * FROM pe", "SELECT * FROM people");
    await completes("SELECT p.fu", "SELECT p.`full name` FROM people p", " FROM people p");
    await completes("SELECT char_l", "SELECT char_length(");
    await completes("SELECT * FROM 'sa", "SELECT * FROM 'sales.csv'");
    await completes("SELECT * FROM 'sales.csv' WHERE am", "SELECT * FROM 'sales.csv' WHERE amount");
    await completes("SET 'parallelism.d", "SET 'parallelism.default'");
    await completes("WITH ('connector' = 'datagen', 'rows", "WITH ('connector' = 'datagen', 'rows-per-second'");
    await completes(".ti", ".timer");
    await type(`${CTRL_U}SELECT a\t`, /^age +aim\nweir> SELECT a$/);
  });

  test("a table fits the terminal, and never cuts a number", async () => {
    const { type, run } = await openShell({ cols: 40 });
    await run(".timer off");
    const table = async (sql: string) => /┌[^]*(?=\nweir>$)/.exec(await type(`${sql};\r`, /┘[^]*weir>$/))[0];
    expect(await table("SELECT * FROM (VALUES (REPEAT('東', 30), 1.5e0), (NULL, 100.25e0)) AS t (s, x)")).toBe(
      [
        "┌─────────────────────────────┬────────┐",
        "│ s                           │      x │",
        "│ string                      │ double │",
        "├─────────────────────────────┼────────┤",
        "│ 東東東東東東東東東東東東東… │   1.5  │",
        "│ NULL                        │ 100.25 │",
        "└─────────────────────────────┴────────┘",
      ].join("\n"),
    );
    const big = "1234567890123";
    expect(await table(`SELECT ${big} AS a, 2 AS b, 3 AS c, ${big} AS d`)).toMatch(
      /│ 1234567890123 │ … │ 1234567890123 │\n.*\nShowing 2 of 4 columns/,
    );
    await run(".maxrows 3");
    expect(await table(`${numbersBelow(2)} ORDER BY n`)).toMatch(
      / 0 │\n.* 1 │\n.*⋮ │\n.* 99 │\n.*\nShowing 3 of 100 rows/,
    );
    await run(".maxwidth off");
    expect(await table("SELECT REPEAT('x', 50) AS s")).toContain("x".repeat(50));
  });

  test("control characters in names, values, completions and the history stay text", async () => {
    const cwd = temporaryDirectory();
    const title = "\x1b]0;title\x07";
    writeFileSync(join(cwd, "history"), `SELECT '${title}';\n`);
    writeFileSync(
      join(cwd, "odd.sql"),
      `CREATE TABLE \`a${title}\` AS SELECT '${title}\x9b' AS \`b${title}\`; CREATE TABLE ab (n INT)`,
    );
    const { type, run, output } = await openShell({ cwd, env: { WEIR_HISTORY: "history" } });
    await type(UP, /SELECT '\\u001b\]0;title\\u0007';$/);
    await run(`${CTRL_U}.read odd.sql`);
    await type("SELECT * FROM a\t", /`a\\u001b.* ab\nweir> SELECT \* FROM a$/);
    await type(`${CTRL_U}DROP TABLE ab;\r`, /OK in/);
    await type("SELECT * FROM a\t", /u0007`$/);
    expect(await run(";")).toMatch(/│ b\\u001b[^]*\\u009b/);
    for (const control of ["\x1b]", "\x07", "\x9b"]) expect(output()).not.toContain(control);
  });

  test("Ctrl-C cancels the query and what was typed ahead, and keeps the tables", async () => {
    const { type, run, leave } = await openShell();
    await run("CREATE TABLE t AS SELECT 20 + 1 AS n;");
    await type(`${ENDLESS_QUERY};\rDROP TABLE t;\r`, /[█░]{20} .*regions/);
    await type(CTRL_C, CANCELLED);
    expect(await run("SELECT n * 2 FROM t;")).toMatch(/ 42 │/);
    await type(`SELECT 'abandoned\rhalf a line${CTRL_C}`, /line\^C\nweir>$/);
    expect(await run("SELECT 6 * 7;")).toMatch(/ 42 │/);
    expect(await leave("quit;\r")).toBe(0);
  });

  test("on a dumb terminal there are no escapes, and Ctrl-C keeps the shell", async () => {
    const { type, run, leave, output } = await openShell({ env: { TERM: "dumb" } });
    await type("SELECT 'abandoned\r", /->$/);
    await type(`half${CTRL_C}`, /\^C\nweir>$/);
    expect(await run("SELECT 6 * 7;")).toMatch(/ 42 │/);
    expect(output()).not.toContain("\x1b");
    expect(await leave()).toBe(0);
  });

  test("a stream shows a live table until Ctrl-C, which keeps the prompt", async () => {
    const { type, screen, leave } = await openShell();
    const input = temporaryDirectory();
    dropFile(input, "1.json", [{ word: "tea" }, { word: "tea" }]);
    await type(`CREATE TABLE words (word STRING) ${watched(input)};\r`, /OK in.*\nweir>$/);
    await type("SELECT word, COUNT(*) AS n FROM words GROUP BY word;\r", /│ tea +│ +2 │[^]*2 in, \d+ out/);
    dropFile(input, "2.json", [{ word: "tea" }, { word: "cocoa" }]);
    await type("", /│ cocoa +│ +1 │/, 0);
    await type(CTRL_C, CANCELLED, 0);
    const rows = screen().match(/^│.*/gm);
    expect(rows.map((row) => row.match(/\w+/g).join(" ")).sort()).toEqual([
      "cocoa 1",
      "string bigint",
      "tea 3",
      "word n",
    ]);
    await type("SELECT UPPER(word) FROM words;\r", /│ COCOA +│/);
    await type(CTRL_C, CANCELLED);
    expect(await leave()).toBe(0);
  });

  test("a streaming INSERT stops at a checkpoint on Ctrl-C, and in the background on leaving", async () => {
    const { type, run, leave, output } = await openShell();
    await run("SET 'execution.checkpointing.dir' = 'checkpoints';");
    await type(`CREATE TABLE words (word STRING) ${watched(temporaryDirectory())};\r`, /OK in.*\nweir>$/);
    await run("CREATE TABLE nowhere (word STRING) WITH ('connector' = 'blackhole');");
    await type("INSERT INTO nowhere SELECT * FROM words;\r", /1 checkpoint/);
    await type(CTRL_C, /Stopped at checkpoint[^]*weir>$/);
    await run("SET 'table.dml-sync' = 'false';");
    expect(await run("INSERT INTO nowhere SELECT * FROM words;")).toMatch(/Resuming 'nowhere'[^]*job id/);
    expect(await leave()).toBe(0);
    expect(output()).toMatch(/Job \w{32}: Stopped at checkpoint/);
  });

  test("a background job's failure is printed above what is being typed", async () => {
    const { type, run } = await openShell();
    const input = temporaryDirectory();
    await type(`CREATE TABLE source (n INT) ${watched(input)};\r`, /OK in.*\nweir>$/);
    await run("CREATE TABLE target (n INT) WITH ('connector' = 'blackhole');");
    await run("SET 'table.dml-sync' = 'false';");
    await run("INSERT INTO target SELECT 1 / n FROM source;");
    await type("SELECT half", /half$/);
    dropFile(input, "1.json", [{ n: 0 }]);
    await type("", /^Warning: Job \w{32} failed: [^]*zero[^]*\nweir> SELECT half$/);
  });

  test("the history holds whole statements across runs, but no secret", async () => {
    const env = { WEIR_HISTORY: join(temporaryDirectory(), "history") };
    const first = await openShell({ env });
    const kept = ["SELECT 6 -- six\n  * 7;", "CREATE TABLE u (a INT) WITH ('password' = '${env:KEY}');"];
    await first.type(`${kept[0]}\r`, /1 row in.*\nweir>$/);
    await first.type("CREATE TABLE t (a INT) WITH ('password' -- mine\r= 'hunter2');\r", /OK in.*\nweir>$/);
    await first.run(kept[1]);
    await first.leave();
    expect(readFileSync(env.WEIR_HISTORY, "utf8")).toBe(`SELECT 6 -- six\n\t  * 7;\n${kept[1]}\n`);
    expect(statSync(env.WEIR_HISTORY).mode & 0o077).toBe(0);
    const second = await openShell({ env });
    await second.type(`${CTRL_R}SIX`, /^search 'SIX'> SELECT 6 -- six\n +-> {3}\* 7;$/);
    await second.type("\r", / 42 │[^]*weir>$/);
    await second.type(`${UP}\r`, / 42 │/);
  });

  test("with a cluster as the target, names complete and jobs run in the background", async () => {
    const cluster = await startCluster({ taskManagers: [2] });
    const { type, run, leave } = await openShell({
      args: ["--target", cluster.url],
      cwd: cluster.directory,
      cols: 120,
    });
    await run("CREATE TABLE ticks (number INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');");
    await run("CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');");
    await run("SET 'table.dml-sync' = 'false';");
    await type("INSERT INTO nowhere SELECT * FROM tic\t", /ticks$/);
    const [id] = /[\da-f]{32}/.exec(await run(";"));
    expect(await run("SHOW JOBS;")).toMatch(new RegExp(`${id} │ nowhere`));
    await expect.poll(() => cluster.rest(`/jobs/${id}/status`), { timeout: 60_000 }).toEqual({ status: "RUNNING" });
    await run("SET 'execution.checkpointing.savepoint-dir' = 'saved';");
    expect(await run(`STOP JOB '${id}' WITH SAVEPOINT;`)).toContain(join(cluster.directory, "saved"));
    expect(await run("SHOW JOBS;")).toContain("FINISHED");
    expect(await leave()).toBe(0);
  });
});

describe("from a pipe", () => {
  test("there is no prompt, and the last semicolon is optional", async () => {
    const input = "SELECT 1 AS a; SELECT\n2 AS b;\n-- comment\n\nSELECT 3 AS c";
    expect(await weir(["--format", "csv"], { input })).toEqual({ code: 0, stdout: "a\n1\nb\n2\nc\n3\n", stderr: "" });
  });

  test("a failed statement does not stop the next, but sets the exit code", async () => {
    const result = await weir(["--format", "csv"], { input: "SELECT nope;\nSELECT 1 AS a;\n" });
    expect(result).toEqual({ code: 1, stdout: "a\n1\n", stderr: expect.stringContaining("nope") });
  });

  test("commands work, and .tpch registers tables", async () => {
    const input = ".tpch 0.001\n.mode jsonl\n.timer on\nSELECT COUNT(*) AS n FROM nation;\n.quit\nSELECT 1;";
    const stderr = expect.stringMatching(/1 row in/);
    expect(await weir([], { input })).toEqual({ code: 0, stdout: '{"n":25}\n', stderr });
  });

  test("a closed pipe ends the shell quietly", async () => {
    const shell = startWeir(["--format", "csv"]);
    shell.child.stdout.once("data", () => shell.child.stdout.destroy());
    shell.child.stdin.write(`${numbersBelow(6)};\n`);
    expect([await shell.exited, shell.stderr]).toEqual([0, ""]);
  });

  test("a LIMIT that ends a stream brings no warning that it may never end", async () => {
    const input = `CREATE TABLE g (n INT) WITH ('connector' = 'datagen');
      SELECT n FROM g LIMIT 2; SELECT COUNT(*) AS c FROM (SELECT n FROM g LIMIT 2);`;
    const { stdout, stderr } = await weir([], { input });
    expect(stdout).toContain("| 2 |");
    expect(stderr).not.toContain("never end");
  });

  test("--escape-formulas spares numbers", async () => {
    const input = "SELECT '=1+1' AS `@a`, -1 AS b, -1.5 AS c;";
    expect((await weir(["--format", "csv", "--escape-formulas"], { input })).stdout).toBe("'@a,b,c\n'=1+1,-1,-1.5\n");
  });

  test("each statement runs as it arrives", async () => {
    const shell = startWeir(["--format", "jsonl"]);
    shell.child.stdin.write("SELECT 1 AS a;\n");
    await shell.until(() => shell.stdout === '{"a":1}\n');
    shell.child.stdin.write("quit\n");
    expect(await shell.exited).toBe(0);
  });
});
