import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startWeir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dropFile, publishedLines, timestamp, watched } from "./support.js";

const sink = (name, columns) =>
  `CREATE TABLE ${name} (${columns}) WITH ('connector' = 'filesystem', 'path' = '${name}', 'format' = 'csv');`;

const TABLES = `
  SET 'execution.checkpointing.dir' = 'checkpoints';
  SET 'execution.checkpointing.interval' = '50 ms';
  CREATE TABLE events (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) ${watched("events")};
  ${sink("totals", "total INT")} ${sink("notes", "note STRING")}`;

const windowed = (aggregate = "SUM(n)", where = "TRUE") =>
  `INSERT INTO totals SELECT ${aggregate} FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)
   WHERE ${where} GROUP BY window_start, window_end;`;

const STREAMING = "SET 'execution.runtime-mode' = 'streaming';";

/** A folder in which scripts run, one process after another. */
function workspace() {
  const cwd = temporaryDirectory();
  let files = 0;
  const add = (...events) =>
    dropFile(
      join(cwd, "events"),
      `${100 + files++}.json`,
      events.map(([n, second]) => ({ n, ts: timestamp(second * 1000) })),
    );
  const table = (name) => publishedLines(join(cwd, name));
  const start = (sql, ...flags) => startWeir(["run", "-e", TABLES + sql, ...flags], { cwd });
  /** Runs until `totals` has so many rows, and then sends the signal. */
  async function runUntil(rows, signal, sql, ...flags) {
    const job = start(sql, ...flags);
    await job.until(() => job.stderr.includes("Delivery guarantee") && table("totals").length >= rows);
    job.child.kill(signal);
    return job.finish();
  }
  // The first window closes with 1, and the second stays open with 20.
  add([1, 1], [20, 11]);
  return { cwd, add, table, start, runUntil, run: (...args) => start(...args).finish() };
}

describe("stopping and resuming", () => {
  test.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("%s takes a last checkpoint, and later statements do not run", async (signal, code) => {
    const { cwd, add, table, start, runUntil } = workspace();
    const sql = `SET 'execution.checkpointing.interval' = '1 h';
      CREATE TABLE shown (n INT) WITH ('connector' = 'print');
      EXECUTE STATEMENT SET BEGIN ${windowed()} INSERT INTO shown SELECT n FROM events; END;
      INSERT INTO notes VALUES ('too far');`;
    const job = start(sql, "--report", "report.json");
    await job.until(() => job.stdout.includes("20"));
    job.child.kill(signal);
    const { stderr } = await job.finish();
    expect(await job.exited).toBe(code);
    expect(stderr).toMatch(/^Delivery guarantee: exactly-once for totals.*every 1 h\.\n[^]*Stopped at checkpoint/);
    expect(stderr).not.toContain("Error");
    expect(JSON.parse(readFileSync(join(cwd, "report.json"), "utf8")).state).toBe("STOPPED");
    expect([table("totals"), table("notes")]).toEqual([["1"], []]);

    add([300, 12], [0, 21]);
    const again = await runUntil(2, "SIGKILL", sql.replace("1 h", "50 ms"), "-D", "parallelism.default=3");
    expect(again.stderr).toMatch(/Resuming 'shown,totals' from checkpoint .*chk-\d+/);
    expect(table("totals")).toEqual(["1", "320"]);
  });

  test("a second Ctrl-C cancels a stop that cannot finish", async () => {
    const job = workspace().start(`
      CREATE TABLE endless (s STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000');
      CREATE TABLE shown (s STRING) WITH ('connector' = 'print');
      INSERT INTO shown SELECT REPEAT(s, 1000) FROM endless;`);
    job.child.stdout.pause();
    await job.until(() => job.child.stdout.readableLength > 0);
    job.child.kill("SIGINT");
    await job.until(() => job.stderr.includes("Press Ctrl-C again"));
    job.child.kill("SIGINT");
    await job.until(() => job.stderr.includes("Stopped by SIGINT"));
    job.child.stdout.resume();
    expect(await job.exited).toBe(130);
    expect(job.stderr).not.toContain("Stopped at checkpoint");
  });

  test("INSERTs that finished are not repeated, but tables in memory are filled again", async () => {
    const { add, table, runUntil } = workspace();
    const sql = `
      CREATE TABLE wanted AS SELECT 1 AS n;
      INSERT INTO wanted VALUES (20), (300);
      CREATE TABLE copied WITH ('connector' = 'filesystem', 'path' = 'copied', 'format' = 'csv') AS SELECT * FROM wanted;
      INSERT INTO notes SELECT CAST(COUNT(*) AS STRING) FROM copied;
      INSERT INTO totals VALUES (-1);
      INSERT INTO totals VALUES (-1);
      ${STREAMING}
      INSERT INTO totals VALUES (-2);
      INSERT INTO totals SELECT e.n FROM (SELECT *, PROCTIME() AS arrived FROM events) e
      JOIN wanted FOR SYSTEM_TIME AS OF e.arrived AS w ON e.n = w.n;`;
    await runUntil(5, "SIGKILL", sql);
    add([7, 12], [300, 13]);
    const { stderr } = await runUntil(6, "SIGINT", `-- Layout is no edit.\n${sql.replaceAll("VALUES ", "VALUES\n")}`);
    expect(stderr.match(/Skipping the INSERT/g)).toHaveLength(5);
    expect(table("totals")).toEqual(["-1", "-1", "-2", "1", "20", "300"]);
    expect([table("notes"), table("copied")]).toEqual([["3"], ["1", "20", "300"]]);
  });

  test("a script that has finished says so, and --fresh starts over", async () => {
    const { table, run } = workspace();
    const sql = `${STREAMING} INSERT INTO totals VALUES (1); RESET 'execution.runtime-mode'; INSERT INTO notes VALUES ('a');`;
    await run(sql);
    const again = await run(`${sql} SELECT * FROM totals`, "--format", "csv");
    expect(again).toMatchObject({ code: 0, stdout: "total\n1\n" });
    expect(again.stderr).toMatch(/INSERT into totals: it already finished.*--fresh.*\n.*INSERT into notes/);
    expect((await run(sql, "--fresh")).stderr).not.toMatch(/Skipping|Resuming/);
    expect([table("totals"), table("notes")]).toEqual([
      ["1", "1"],
      ["a", "a"],
    ]);
  });

  test("a script of batches resumes after a failure, and runs in full once it has ended", async () => {
    const { table, run } = workspace();
    const sql = (divisor) => `INSERT INTO notes VALUES ('a'); INSERT INTO totals VALUES (6 / ${divisor});`;
    expect((await run(sql(0))).code).toBe(1);
    await run(sql(2));
    expect([table("notes"), table("totals")]).toEqual([["a"], ["3"]]);
    expect(await run(sql(2))).toMatchObject({ code: 0, stderr: "" });
    expect(table("notes")).toEqual(["a", "a"]);
  });

  test("a second live copy is refused before it writes, even with --fresh, and a killed one's lock is free", async () => {
    const { table, start, run, runUntil } = workspace();
    const sql = `INSERT INTO notes VALUES ('a'); ${windowed()}`;
    const first = start(sql);
    await first.until(() => table("totals").length === 1);
    for (const flags of [[], ["--fresh"]]) {
      expect(await run(sql, ...flags)).toMatchObject({ code: 1, stderr: expect.stringMatching(/already running/) });
    }
    expect(await run(`EXPLAIN ${windowed()}`)).toMatchObject({ code: 0, stderr: "" });
    expect((await run("SELECT n FROM events LIMIT 1")).code).toBe(0);
    first.child.kill("SIGKILL");
    await first.exited;
    expect((await runUntil(1, "SIGTERM", sql)).code).toBe(143);
    expect([table("notes"), table("totals")]).toEqual([["a"], ["1"]]);
  });
});

describe("an edited script", () => {
  test("keeps the state that fits, and is otherwise refused without harm", async () => {
    const { add, table, run, runUntil } = workspace();
    await runUntil(1, "SIGINT", windowed());
    const refused = await run(windowed("MAX(n)"));
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/window-aggregate[^]*SUM[^]*MAX/) });
    add([300, 12], [4000, 13], [0, 21]);
    await runUntil(2, "SIGINT", `INSERT INTO notes VALUES ('new'); ${windowed("SUM(n)", "n < 1000")}`);
    expect([table("totals"), table("notes")]).toEqual([["1", "320"], ["new"]]);
  });

  test("does not run a finished INSERT again in its new form", async () => {
    const { table, run, runUntil } = workspace();
    const sql = (note, total) =>
      `INSERT INTO notes VALUES ('${note}'); ${STREAMING} INSERT INTO totals VALUES (${total}); ${windowed()}`;
    await runUntil(2, "SIGINT", sql("a", -1));
    expect((await run(sql("b", -1))).stderr).toMatch(/An INSERT of 'notes' finished.*--fresh/);
    expect((await run(sql("a", -2))).stderr).toMatch(/belong to a later statement.*--fresh/);
    expect((await runUntil(2, "SIGINT", windowed())).stderr).toContain("Resuming");
    expect([table("notes"), table("totals")]).toEqual([["a"], ["-1", "1"]]);
  });
});

describe("what is stored", () => {
  test("is reported when it is corrupt, until --fresh", async () => {
    const { cwd, table, run, runUntil } = workspace();
    await runUntil(1, "SIGINT", windowed());
    const folder = join(cwd, "checkpoints", "totals");
    const checkpoint = readdirSync(folder).find((name) => name.startsWith("chk-"));
    const state = join("shared", readdirSync(join(folder, "shared"))[0]);
    for (const name of ["statements.json", join(checkpoint, "_metadata"), state]) {
      const bytes = readFileSync(join(folder, name));
      const middle = bytes.length >> 1;
      writeFileSync(join(folder, name), Uint8Array.from(bytes).fill(bytes[middle] ^ 1, middle, middle + 1));
      const { code, stderr } = await run(windowed());
      expect([code, stderr]).toEqual([1, expect.stringMatching(/corrupt/)]);
      expect(stderr).toContain(name);
      if (name !== state) writeFileSync(join(folder, name), bytes);
    }
    expect(table("totals")).toEqual(["1"]);
    await runUntil(2, "SIGINT", windowed(), "--fresh");
    expect(table("totals")).toEqual(["1", "1"]);
  });

  const FIXTURE = join(import.meta.dirname, "fixtures", "statements-v1.json");
  const BATCHES = "INSERT INTO notes VALUES ('a'); INSERT INTO totals VALUES (1);";

  test("by version 1 is still understood, and a later version is refused", async () => {
    const { cwd, table, run } = workspace();
    const record = join(cwd, "checkpoints", "notes", "statements.json");
    cpSync(FIXTURE, record);
    await run(BATCHES);
    expect([table("notes"), table("totals")]).toEqual([[], ["1"]]);
    writeFileSync(record, JSON.stringify({ version: 2 }));
    expect((await run(BATCHES)).stderr).toMatch(/version 2.*Upgrade/);
  });

  test("tells that a batch was killed between its commit and the record of it", async () => {
    const { cwd, table, run } = workspace();
    const [statement] = JSON.parse(readFileSync(FIXTURE, "utf8")).finished;
    const marker = join(cwd, "checkpoints", "notes", `committing-${statement}`);
    // The process kills itself as it is about to put the record in place.
    writeFileSync(
      join(cwd, "kill.cjs"),
      `const fs = require("fs/promises"), { rename } = fs;
       fs.rename = (from, to) => (to.endsWith("statements.json") ? process.kill(process.pid, "SIGKILL") : rename(from, to));
       require("module").syncBuiltinESMExports();`,
    );
    await startWeir(["run", "-e", TABLES + BATCHES], { cwd, env: { NODE_OPTIONS: "--require ./kill.cjs" } }).finish();
    const { code, stderr } = await run(BATCHES);
    expect([code, table("notes"), table("totals")]).toEqual([1, ["a"], []]);
    expect(stderr).toContain(`delete ${marker}`);
    for (const path of [marker, join(cwd, "notes")]) rmSync(path, { recursive: true });
    await run(BATCHES);
    expect([table("notes"), table("totals"), existsSync(marker)]).toEqual([["a"], ["1"], false]);
  });
});

test.each([
  ["with", ""],
  ["without", "RESET 'execution.checkpointing.dir';"],
])("a savepoint is taken on stop %s checkpoints, and starts the job elsewhere", async (_, reset) => {
  const { cwd, add, start } = workspace();
  const sql = `${reset} CREATE TABLE shown (n INT) WITH ('connector' = 'print'); ${windowed().replace("totals", "shown")}`;
  const job = start(sql, "-D", "execution.checkpointing.savepoint-dir=saved");
  await job.until(() => job.stdout.includes("+I[1]"));
  job.child.kill("SIGTERM");
  const [, path] = /^Savepoint: (.*)$/m.exec((await job.finish()).stderr);
  rmSync(join(cwd, "checkpoints"), { recursive: true, force: true });
  add([300, 12], [0, 21]);
  const restored = start(sql, "-D", `execution.state-recovery.path=${path}`);
  await restored.until(() => restored.stdout.includes("+I[320]"));
  expect(restored.stderr).toContain(`from savepoint ${path}`);
  expect(restored.stdout).not.toContain("+I[1]");
});
