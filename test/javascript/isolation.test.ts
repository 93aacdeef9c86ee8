import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CancelledError, connect } from "../../src/index.js";
import { processMemory } from "../../src/data/memory.js";
import { connectTo } from "../server/support.js";
import { PATIENTLY, startCluster } from "../support/cluster.js";
import { CLI, Launched } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { create } from "./support.js";

const MODULE = `
  import { execFileSync } from "node:child_process";
  import { existsSync, renameSync, writeFileSync } from "node:fs";
  const scalar = (parameters, evaluate) => ({ parameters, returns: "INT", deterministic: false, evaluate });
  export const pid = scalar([], () => process.pid);
  export const same = scalar(["INT"], (n) => n);
  export const loud = scalar(["INT"], (n) => (console.error("saw", n), n));
  export const huge = scalar([], () => "x".repeat(2 ** 28).split("").length);
  export const crashOnce = scalar(["STRING"], (sign) => {
    if (existsSync(sign)) return 1;
    writeFileSync(sign, "");
    process.kill(process.pid, "SIGKILL");
    for (;;);
  });
  export const directory = { parameters: [], returns: "STRING", evaluate: () => process.cwd() };
  export const blocked = scalar(["STRING"], (sign) => {
    const helper = "fs.writeFileSync(process.argv[1], ''); setInterval(() => fs.statSync(process.argv[1]), 50)";
    execFileSync(process.execPath, ["-e", helper, sign], { stdio: ["ignore", "ignore", "inherit"] });
  });
  export const spin = scalar(["STRING"], (sign) => {
    writeFileSync(sign + ".new", String(process.pid));
    renameSync(sign + ".new", sign);
    for (;;);
  });`;

const numbers = (count) => `
  CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
    'fields.n.start' = '1', 'fields.n.end' = '${count}', 'rows-per-second' = '10000000');`;

function declare(...names: string[]) {
  const path = join(temporaryDirectory(), "functions.mjs");
  writeFileSync(path, MODULE);
  return names.map((name) => create(name, path)).join("");
}

async function open(...functions: string[]) {
  const db = await connect({ slots: 2, onNotice() {} });
  onTestFinished(() => db.close());
  await db.execute(declare(...functions));
  return db;
}

function isRunning(pid: number) {
  try {
    // An orphan that has died stays listed until it is reaped.
    if (existsSync("/proc/self")) return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Gives the rows of an iterable table as they are pushed, and ends at `null`. */
function feed() {
  const waiting = [];
  return {
    push: (row) => waiting.push(row),
    async *rows() {
      for (;;) {
        await vi.waitUntil(() => waiting.length > 0, PATIENTLY);
        const row = waiting.shift();
        if (row === null) return;
        yield row;
      }
    },
  };
}

test("jobs with functions run in one other process, which ends with the connection", async () => {
  const db = await open("pid");
  const pid = async () => (await db.rows("SELECT pid() AS pid"))[0].pid as number;
  const first = await pid();
  expect(first).not.toBe(process.pid);
  expect(await pid()).toBe(first);
  await db.execute("SET 'task.function-isolation' = 'thread'");
  expect(await pid()).toBe(process.pid);
  await db.close();
  expect(isRunning(first)).toBe(false);
});

test("a job whose process is killed starts again in a new one", async () => {
  const [db, sign] = [await open("crash_once"), join(temporaryDirectory(), "crashed")];
  expect(await db.rows("SELECT crash_once(?) AS n", [sign])).toEqual([{ n: 1 }]);
  await db.execute("SET 'restart-strategy.type' = 'none'");
  await expect(db.rows("SELECT crash_once(?)", [`${sign} again`])).rejects.toThrow(
    /The process of the job's JavaScript functions (was ended by SIGKILL|exited)/,
  );
});

test("a function that is held in a system call is cancelled, though its helper keeps a pipe open", async () => {
  const [db, sign] = [await open("blocked", "same"), join(temporaryDirectory(), "blocked")];
  const controller = new AbortController();
  const outcome = db.rows(`SELECT blocked('${sign}')`, { signal: controller.signal }).catch((error) => error);
  await vi.waitUntil(() => existsSync(sign), PATIENTLY);
  controller.abort();
  expect(await outcome).toBeInstanceOf(CancelledError);
  expect(await db.rows("SELECT same(1) AS n")).toEqual([{ n: 1 }]);
});

test("the process follows the program's working directory", async () => {
  const [db, before] = [await open("directory"), process.cwd()];
  onTestFinished(() => process.chdir(before));
  expect(await db.rows("SELECT directory() AS d")).toEqual([{ d: before }]);
  process.chdir(temporaryDirectory());
  expect(await db.rows("SELECT directory() AS d")).toEqual([{ d: process.cwd() }]);
});

test("a stream from an iterable goes on while another job's function crashes", async () => {
  const [db, source] = [await open("same", "huge"), feed()];
  await db.registerIterable("events", "n INT", source.rows());
  const stream = db.stream("SELECT same(n) AS n FROM events")[Symbol.asyncIterator]();
  source.push({ n: 1 });
  expect((await stream.next()).value.row).toEqual({ n: 1 });
  await expect(db.rows("SELECT huge()")).rejects.toThrow("The JavaScript heap is full.");
  source.push({ n: 2 });
  expect((await stream.next()).value.row).toEqual({ n: 2 });
  source.push(null);
  expect((await stream.next()).done).toBe(true);
});

test("a stream's state there counts towards this process's budget", async () => {
  const [db, source] = [await open("same"), feed()];
  await db.registerIterable("events", "n INT", source.rows());
  const counted = db.rows("SELECT same(n) AS n, COUNT(*) AS c FROM events GROUP BY 1");
  source.push({ n: 1 });
  await vi.waitUntil(() => processMemory().stateBytes > 0, PATIENTLY);
  source.push(null);
  expect(await counted).toEqual([{ n: 1, c: 1n }]);
  expect(processMemory().stateBytes).toBe(0);
});

test("in-memory tables go there and come back, also under chaos", async () => {
  const db = await open("same");
  await db.execute(`${numbers(300_000)} CREATE TABLE source AS SELECT n FROM numbers;
    SET 'chaos.mean-time-between-failures' = '20 ms'; SET 'chaos.kind' = 'task';
    CREATE TABLE target AS SELECT same(n) AS n FROM source`);
  expect(await db.rows("SELECT COUNT(DISTINCT n) AS d, COUNT(*) AS c FROM target")).toEqual([
    { d: 300_000n, c: 300_000n },
  ]);
});

test("all that is printed there comes out before the next statement's result", async () => {
  const sql = `${declare("loud", "same")} ${numbers(200_000)} SET 'execution.runtime-mode' = 'streaming';
    CREATE TABLE printed (n INT) WITH ('connector' = 'print');
    INSERT INTO printed SELECT same(n) FROM numbers; SELECT loud(7) AS last`;
  const args = [CLI, "run", "--format", "csv", "-D", "parallelism.default=1", "-e", sql];
  const { code, stdout, stderr } = await new Launched(process.execPath, args).finish();
  expect(code, stderr).toBe(0);
  expect(stdout).toBe(Array.from({ length: 200_000 }, (_, n) => `+I[${n + 1}]\n`).join("") + "last\n7\n");
  expect(stderr).toContain("saw 7\n");
});

test("the process ends with a parent that is killed, whatever its function does", async () => {
  const sign = join(temporaryDirectory(), "spinning");
  const parent = new Launched(process.execPath, [CLI, "run", "-e", `${declare("spin")} SELECT spin('${sign}')`]);
  const pid = await vi.waitFor(() => Number(readFileSync(sign, "utf8")), PATIENTLY);
  expect(isRunning(pid)).toBe(true);
  parent.child.kill("SIGKILL");
  await vi.waitUntil(() => !isRunning(pid), PATIENTLY);
});

test("task managers outlive a function's crash, and carry rows between their job processes", async () => {
  const cluster = await startCluster({ taskManagers: [1, 1] });
  const db = await connectTo(cluster, { options: { "parallelism.default": 2 } });
  await db.execute(declare("same", "huge") + numbers(50_000));
  // Had the task manager died, the error would be that it was lost.
  await expect(db.rows("SELECT huge()")).rejects.toThrow("The JavaScript heap is full.");
  const sql = "SELECT COUNT(*) AS c FROM (SELECT DISTINCT MOD(same(n), 1000) FROM numbers)";
  for (const mode of ["batch", "streaming"]) {
    expect(await db.rows(`SET 'execution.runtime-mode' = '${mode}'; ${sql}`)).toEqual([{ c: 1000n }]);
  }
});
