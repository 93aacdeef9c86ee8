import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderNameOf } from "../../src/runtime/checkpoint/checkpoint-files.js";
import { CheckpointStore } from "../../src/runtime/checkpoint/checkpoint-store.js";
import { LocalLock } from "../../src/runtime/storage/local-lock.js";
import { countingJob, countsOfSplits } from "./support/stream-graphs.js";
import { bundle, newFolder, start } from "./support/stream-jobs.js";

/** The counting job at parallelism 2, with 10 rows of each split read, killed before it could commit them. */
function copyOfFixture() {
  const root = newFolder();
  cpSync(join(import.meta.dirname, "fixtures/version-1"), root, { recursive: true });
  const folder = join(root, "job");
  const latest = readdirSync(folder)
    .filter((name) => name.startsWith("chk-"))
    .at(-1)!;
  return { folder, latest, settings: { "execution.checkpointing.dir": root } };
}

describe("stored checkpoints", () => {
  test("of version 1 can be resumed", async () => {
    const { settings } = copyOfFixture();
    const run = await start(countingJob(3, 20, settings));
    await run.result;
    expect(run.job.progress().recordsIn).toBe(40);
    expect(run.destination.rows).toEqual(countsOfSplits(20, 20, 20, 20));
  });

  const damages = {
    flipped: (path: string) =>
      writeFileSync(
        path,
        readFileSync(path).map((byte, at, all) => byte ^ Number(at === all.length - 3)),
      ),
    truncated: (path: string) => writeFileSync(path, readFileSync(path).subarray(0, -3)),
    emptied: (path: string) => writeFileSync(path, ""),
    deleted: (path: string) => rmSync(path),
  };

  describe.each(["../_job", "_metadata", "state-1-0"])("with %s", (file) => {
    test.each(Object.keys(damages))("%s are reported, though an older one is there", async (damage) => {
      const { folder, latest, settings } = copyOfFixture();
      cpSync(join(folder, latest), join(folder, "chk-0"), { recursive: true });
      const path = join(folder, latest, file);
      damages[damage](path);
      await expect(CheckpointStore.open("job", settings)).rejects.toThrow(`${path} is corrupt`);
      const fresh = (await CheckpointStore.open("job", settings, { fresh: true }))!;
      await fresh.close();
      expect(fresh.resumesFrom).toBeNull();
    });
  });

  test("of a later version are refused", async () => {
    const { folder, settings } = copyOfFixture();
    writeFileSync(join(folder, "_job"), readFileSync(join(folder, "_job"), "utf8").replace("weir-job 1", "weir-job 2"));
    await expect(CheckpointStore.open("job", settings)).rejects.toThrow("has format version 2");
  });

  test("are found by path or file URL, and by nothing else", async () => {
    const { folder } = copyOfFixture();
    const open = (location: string) => CheckpointStore.open("job", { "execution.checkpointing.dir": location });
    const store = (await open(pathToFileURL(join(folder, "..")).href))!;
    await store.close();
    expect(store.resumesFrom?.kind).toBe("checkpoint");
    await expect(open("hdfs://127.0.0.1/folder")).rejects.toThrow("only paths, and file:// and s3:// URLs");
    await expect(open(join(folder, "_job"))).rejects.toThrow("Checkpoints cannot be kept in");
    await expect(CheckpointStore.open("job", { "execution.state-recovery.path": folder })).rejects.toThrow(
      "There is no savepoint",
    );
  });

  test("are filed under any name", () => {
    expect(["a.b,c", "..", "a/b", "a%2Fb", "é"].map(folderNameOf)).toEqual([
      "a.b,c",
      "%2E%2E",
      "a%2Fb",
      "a%252Fb",
      "%C3%A9",
    ]);
    const folders = ["", "x".repeat(500), "x".repeat(501)].map(folderNameOf);
    expect(new Set(folders.filter(({ length }) => length > 0 && length < 200)).size).toBe(3);
  });
});

describe("the lock", () => {
  const holder = bundle("lock-holder");
  const hear = async (child: ChildProcess) => String(await once(child.stdout!, "data"));
  const kill = (child: ChildProcess) => (child.kill("SIGKILL"), once(child, "exit"));

  /** Starts processes, and then has them all ask at the same moment. */
  async function contend(folder: string, count: number) {
    const children = Array.from({ length: count }, () => spawn(process.execPath, [holder, folder]));
    onTestFinished(() => children.forEach((child) => child.kill("SIGKILL")));
    await Promise.all(children.map(hear));
    const answers = await Promise.all(children.map((child) => (child.stdin.write("go"), hear(child))));
    return { answers, winner: children[answers.indexOf("held")] };
  }

  test("goes to one of several processes, and again once that is killed", async () => {
    const folder = newFolder();
    for (let round = 0; round < 2; round++) {
      const { answers, winner } = await contend(folder, 3);
      expect(answers.filter((answer) => !answer.includes(`already running in process ${winner.pid},`))).toEqual([
        "held",
      ]);
      await kill(winner);
    }
  });

  test("goes to one of many callers in one process", async () => {
    const folder = newFolder();
    const results = await Promise.allSettled(Array.from({ length: 8 }, () => LocalLock.acquire(folder, "job")));
    const locks = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    expect(locks).toHaveLength(1);
    await locks[0].release();
    expect(readdirSync(folder)).toEqual([]);
    await expect(locks[0].check()).rejects.toThrow("lost its lock");
  });

  test("is not kept by a process that got a dead holder's id", async () => {
    const folder = newFolder();
    const { winner } = await contend(folder, 1);
    await kill(winner);
    const [name] = readdirSync(folder);
    renameSync(join(folder, name), join(folder, name.replace(`-${winner.pid}-`, `-${process.pid}-`)));
    await (await LocalLock.acquire(folder, "job")).release();
    expect(readdirSync(folder)).toEqual([]);
  });

  test("is kept by another machine while that touches it", async () => {
    const folder = newFolder();
    const path = join(folder, "_lock-elsewhere-1-birth-ff");
    writeFileSync(path, "held\n");
    const heartbeat = setInterval(() => writeFileSync(path, "held\n", { flag: "r+" }), 50);
    onTestFinished(() => clearInterval(heartbeat));
    await expect(LocalLock.acquire(folder, "job")).rejects.toThrow("process 1 of another machine or container");
  });
});
