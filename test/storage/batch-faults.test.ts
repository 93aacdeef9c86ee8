import { mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PATIENTLY } from "../support/cluster.js";
import { ENDLESS_QUERY, numbersBelow, startWeir, weir } from "../support/processes.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { contentsOf, describeDisks, Disk, FAULTS, naming } from "./disks.js";

const table = (path: string, name = "t", format = "csv") =>
  `CREATE TABLE ${name} (n BIGINT, p INT) PARTITIONED BY (p)
   WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = '${format}');`;

const KILL = `process.kill(process.pid, "SIGKILL")`;
const OLD_ROWS = "INSERT INTO t VALUES (1, 1), (2, 2);";
const OVERWRITE = "INSERT OVERWRITE t VALUES (10, 1), (20, 2);";
const SHUFFLE = `SELECT COUNT(*) FROM (SELECT n FROM (${numbersBelow(5)}) GROUP BY n)`;
const SORT = `SELECT MAX(n * place) FROM (SELECT n, ROW_NUMBER() OVER (ORDER BY n DESC) AS place FROM (${numbersBelow(5)}))`;
const SPILLING = { "parallelism.default": "1", "taskmanager.memory.managed.size": "256 kb" };
const BLOCKING = { "parallelism.default": "2", "execution.batch-shuffle-mode": "ALL_EXCHANGES_BLOCKING" };

const numbersIn = async (session) => (await runSql(session, "SELECT n FROM t ORDER BY n")).rows.flat().map(Number);
const hiddenIn = (folder: string) => readdirSync(folder).filter((name) => name.startsWith("."));

async function filledTable(path = temporaryDirectory(), format = "csv") {
  const session = openSession();
  await runSql(session, table(path, "t", format) + OLD_ROWS);
  return { session, path };
}

/** The hook runs in every thread, and only picks the moment of a real fault. */
function runWithHook(script: string, hook: string, args: string[] = []) {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "job.sql"), script);
  writeFileSync(join(cwd, "hook.cjs"), `const fs = require("node:fs"); ${hook}`);
  return weir(["run", "job.sql", ...args], { cwd, env: { NODE_OPTIONS: "--require ./hook.cjs" } });
}

/** Runs a script in a process that does `action` once its main thread has made so many renames. */
function interrupted(script: string, renames: number, action = KILL) {
  const hook = `const rename = fs.renameSync;
    let count = 0;
    if (require("node:worker_threads").isMainThread) {
      fs.renameSync = (from, to) => { rename(from, to); if (++count === ${renames}) ${action}; };
    }`;
  return runWithHook(script, hook);
}

describeDisks("a batch", () => {
  describe.each(FAULTS)("on a $fault disk", ({ cause, strike }) => {
    test("leaves its table as it was, and writes it once the disk is back", async () => {
      const disk = new Disk();
      const { session, path } = await filledTable(disk.path);
      const before = contentsOf(path);
      await strike(disk);
      for (const statement of [OLD_ROWS, OVERWRITE]) {
        await expect(runSql(session, statement)).rejects.toThrow(naming(path, cause));
        expect([contentsOf(path), hiddenIn(path)]).toEqual([before, []]);
      }
      expect(await numbersIn(session)).toEqual([1, 2]);
      disk.repair();
      await runSql(session, OVERWRITE);
      expect(await numbersIn(session)).toEqual([10, 20]);
    });

    test.each([
      ["persist a result", BLOCKING, SHUFFLE, "100000"],
      ["spill", SPILLING, SORT, "2500000000"],
    ])("cannot %s, and says where", async (_, settings, query, answer) => {
      const disk = new Disk();
      const session = openSession({ settings: { ...settings, "io.tmp.dirs": disk.path } });
      await strike(disk);
      await expect(runSql(session, query)).rejects.toThrow(naming(disk.path, cause));
      await expect.poll(() => readdirSync(disk.path).filter((name) => name.startsWith("weir")), PATIENTLY).toEqual([]);
      disk.repair();
      expect((await runSql(session, query)).rows).toEqual([[answer]]);
    });

    test("leaves the stored catalog as it was", async () => {
      const disk = new Disk();
      const run = (input: string) => weir(["--catalog", disk.path, "--format", "csv"], { input });
      await run("CREATE VIEW v AS SELECT 1 AS n;");
      const before = contentsOf(disk.path);
      await strike(disk);
      const { code, stdout, stderr } = await run("CREATE OR REPLACE VIEW v AS SELECT 2 AS n;\nSELECT * FROM v;");
      expect([code, stderr]).toEqual([1, expect.stringMatching(naming(disk.path, cause))]);
      expect([stdout, contentsOf(disk.path)]).toEqual([expect.not.stringContaining("2"), before]);
    });

    test("says that it cannot write its report", async () => {
      const disk = new Disk();
      const report = join(disk.path, "report.json");
      await strike(disk);
      const { code, stderr } = await weir(["--report", report], { input: "SELECT 1;" });
      expect(code).toBeGreaterThan(0);
      expect(stderr).toMatch(/^.*Cannot write the report.*$/m);
      for (const part of [report, cause]) expect(stderr).toContain(part);
    });
  });

  test.each(["csv", "parquet"])("that outgrows the disk in mid-file gives the room back: %s", async (format) => {
    const { session, path } = await filledTable(new Disk(128).path, format);
    const before = contentsOf(path);
    const tooMuch = `INSERT OVERWRITE t SELECT n * 1000003, 1 FROM (${numbersBelow(5)})`;
    await expect(runSql(session, tooMuch)).rejects.toThrow(naming(path, "no space left on device"));
    expect(contentsOf(path)).toEqual(before);
  });

  test("takes back its first renames when a later one is refused", async () => {
    const { session, path } = await filledTable();
    await new Disk(64, join(path, "p=2")).makeReadOnly();
    const before = contentsOf(path);
    for (const statement of [OLD_ROWS, OVERWRITE]) {
      await expect(runSql(session, statement)).rejects.toThrow(/the table is unchanged.*p=2/);
      expect(contentsOf(path)).toEqual(before);
    }
  });

  test("keeps the files that it was replacing when the disk turns read-only among the renames", async () => {
    const disk = new Disk();
    const { session, path } = await filledTable(disk.path);
    const before = contentsOf(path);
    const remount = `require("node:child_process").execFileSync("mount", ["-o", "remount,ro", "${path}"])`;
    const { code, stderr } = await interrupted(table(path) + OVERWRITE, 3, remount);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/read-only file system.*Keep .*\.staging-/)]);
    await expect(numbersIn(session)).rejects.toThrow(/only a part of .* cannot be undone.*read-only/);
    disk.repair();
    expect(await numbersIn(session)).toEqual([1, 2]);
    expect(contentsOf(path)).toEqual(before);
  });
});

describe("a spill file", () => {
  /** Sorts in a process that does `action` whenever a first attempt opens its spill file to read it. */
  const sort = (folder: string, action: string) => {
    const hook = `const open = fs.openSync;
      fs.openSync = (path, ...rest) => {
        if (rest[0] === "r" && /-0\\.spill$/.test(path)) ${action};
        return open(path, ...rest);
      };`;
    const defines = Object.entries({ ...SPILLING, "io.tmp.dirs": folder }).map((pair) => `-D${pair.join("=")}`);
    return runWithHook(SORT, hook, ["--format", "csv", ...defines]);
  };

  test.each([
    ["is truncated", "fs.truncateSync(path, 100)"],
    ["is corrupt", `fs.writeFileSync(path, "altered", { flag: "r+" })`],
  ])("that %s makes its task run again", async (problem, damage) => {
    const folder = temporaryDirectory();
    const { stdout, stderr } = await sort(folder, damage);
    expect(stderr).toContain(`.spill ${problem}`);
    expect([stdout.split("\n")[1], readdirSync(folder)]).toEqual(["2500000000", []]);
  });

  test("of a killed process goes when the next one starts", async () => {
    const folder = temporaryDirectory();
    await sort(folder, KILL);
    expect(Object.keys(contentsOf(folder)).join()).toContain(".spill");
    await runSql(openSession({ settings: { "io.tmp.dirs": folder } }), "SELECT 1");
    await expect.poll(() => readdirSync(folder), PATIENTLY).toEqual([]);
  });
});

describe("an INSERT OVERWRITE that is killed", () => {
  // The first rename is that of the list of the other four.
  test.each([
    [1, [1, 2]],
    [2, [1, 2]],
    [3, [1, 2]],
    [4, [1, 2]],
    [5, [10, 20]],
  ])("after %i renames is read as %j", async (renames, numbers) => {
    const { session, path } = await filledTable();
    expect((await interrupted(table(path) + OVERWRITE, renames)).code).toBe(null);
    expect(hiddenIn(path)).toHaveLength(1);
    expect(await numbersIn(session)).toEqual(numbers);
    expect(hiddenIn(path)).toEqual([]);
  });

  test("is undone by the next writer, even after a reader was killed undoing it", async () => {
    const { session, path } = await filledTable();
    await interrupted(table(path) + OVERWRITE, 4);
    expect((await interrupted(`${table(path)} SELECT * FROM t;`, 3)).code).toBe(null);
    await runSql(session, "INSERT INTO t VALUES (3, 1)");
    expect(hiddenIn(path)).toEqual([]);
    expect(await numbersIn(session)).toEqual([1, 2, 3]);
  });

  test("while it writes leaves files that go with the next statement, but not while it lives", async () => {
    const { session, path } = await filledTable();
    const writer = startWeir([]);
    writer.child.stdin.end(`${table(path)} INSERT OVERWRITE t SELECT n, 1 FROM (${ENDLESS_QUERY});`);
    await writer.until(() => hiddenIn(path).length > 0);
    await runSql(session, OLD_ROWS);
    expect([await numbersIn(session), hiddenIn(path).length]).toEqual([[1, 1, 2, 2], 1]);
    writer.child.kill("SIGKILL");
    await writer.exited;
    expect([await numbersIn(session), hiddenIn(path)]).toEqual([[1, 1, 2, 2], []]);
  });
});

test("an INSERT OVERWRITE that is cancelled leaves nothing", async () => {
  const { session, path } = await filledTable();
  const before = contentsOf(path);
  const running = runSql(session, `INSERT OVERWRITE t SELECT n, 1 FROM (${numbersBelow(13)})`);
  const cancelled = expect(running).rejects.toThrow("cancelled");
  await expect.poll(() => readdirSync(join(path, hiddenIn(path)[0])), PATIENTLY).not.toEqual([]);
  await Promise.all([session.close(), cancelled]);
  expect([contentsOf(path), hiddenIn(path)]).toEqual([before, []]);
});

describe("the list of renames of another machine", () => {
  /** As if the first of two partitions had been set aside, long ago. */
  async function halfPublished(visible: string) {
    const { session, path } = await filledTable();
    const staging = join(path, ".staging-1-of-elsewhere-1-0");
    mkdirSync(staging);
    for (const name of ["replaced-0", "new"]) writeFileSync(join(staging, name), "7\n");
    const fixture = readFileSync(join(import.meta.dirname, "fixtures", "moves-v1"), "utf8");
    const journal = join(staging, "_moves");
    writeFileSync(journal, fixture.replace("p=1/old.csv", visible));
    return { session, path, journal, age: () => utimesSync(journal, 0, 0) };
  }

  test("keeps readers out at first, and is undone once it is old", async () => {
    const { session, age } = await halfPublished("p=1/old.csv");
    await expect(numbersIn(session)).rejects.toThrow("Process 1 has published only a part of");
    age();
    expect(await numbersIn(session)).toEqual([1, 2, 7]);
  });

  test("is named when it is cut short", async () => {
    const { session, journal } = await halfPublished("p=1/old.csv");
    writeFileSync(journal, readFileSync(journal).subarray(0, -3));
    await expect(numbersIn(session)).rejects.toThrow(`${journal} is corrupt`);
  });

  test.each(["../outside.csv", "link/outside.csv"])("moves nothing to %s", async (visible) => {
    const { session, path, age } = await halfPublished(visible);
    symlinkSync(temporaryDirectory(), join(path, "link"));
    age();
    await expect(numbersIn(session)).rejects.toThrow("outside the table's folder");
  });
});

test("a STATEMENT SET whose second table fails names the first, and is not run again over it", async () => {
  const directory = temporaryDirectory();
  mkdirSync(join(directory, "u"));
  writeFileSync(join(directory, "u", "p=1"), "in the way");
  const script = `SET 'execution.checkpointing.dir' = 'checkpoints'; ${table("t")} ${table("u", "u")}
    EXECUTE STATEMENT SET BEGIN INSERT INTO t VALUES (1, 1); INSERT INTO u VALUES (1, 1); END; ${OLD_ROWS}`;
  const run = () => runSql(openSession({ directory }), script);
  await expect(run()).rejects.toThrow("The rows for t are published, but those for u failed");
  await expect(run()).rejects.toThrow("some or all of them may be in the table");
  expect(readdirSync(join(directory, "t", "p=1"))).toHaveLength(1);
});
