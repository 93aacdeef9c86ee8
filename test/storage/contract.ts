import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { CheckpointStore } from "../../src/runtime/checkpoint/checkpoint-store.js";
import { LostLockError, stillHolds, thisHolder } from "../../src/runtime/storage/holder.js";
import { childOf } from "../../src/runtime/storage/location.js";
import { storageFor } from "../../src/runtime/storage/storage.js";

const leader = (term: number, cluster = "cluster") => ({ cluster, term });

/** What every kind of storage must do. `newPlace` gives an empty folder, and the options that reach it. */
export function testStorage(newPlace: () => { folder: string; settings: Record<string, string> }) {
  async function setUp() {
    const { folder, settings } = newPlace();
    const storage = await storageFor(folder, settings);
    const open = async (leadership?) => {
      const all = { ...settings, "execution.checkpointing.dir": folder };
      const store = (await CheckpointStore.open("job", all, { leadership }))!;
      onTestFinished(() => store.close());
      return store;
    };
    return { folder, storage, open };
  }

  function complete(store: CheckpointStore, id: number, token: string) {
    const state = { sources: [], operators: [], sinks: [], files: [] };
    const metadata = { job: "job", id, token, isFinished: false, keyGroups: 128, ...state };
    return store.complete({ path: store.pathOf(id), metadata }, store.ledger);
  }

  test("writes, reads, lists and removes", async () => {
    const { folder, storage } = await setUp();
    const inner = childOf(folder, "a b%2F");
    const path = childOf(inner, "é");
    expect([await storage.read(path), await storage.list(inner)]).toEqual([null, []]);
    await storage.write(path, [Buffer.from("0123"), Buffer.from("456")]);
    await storage.replace(childOf(folder, "a"), Buffer.from("kept"));
    expect((await storage.list(folder)).sort()).toEqual(["a", "a b%2F"]);
    let text = "";
    for await (const piece of storage.stream(path, { offset: 2, length: 3 })) text += Buffer.from(piece);
    expect(text).toBe("234");
    await storage.remove(inner);
    await expect(storage.stream(path)[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: "ENOENT" });
    expect(`${await storage.read(childOf(folder, "a"))}`).toBe("kept");
  });

  test("a lock goes to one of several contenders, and to the next once it is released", async () => {
    const { folder, storage } = await setUp();
    const results = await Promise.allSettled(Array.from({ length: 6 }, () => storage.lock(folder, "job")));
    const locks = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    expect(locks).toHaveLength(1);
    await locks[0].release();
    await expect(locks[0].check()).rejects.toThrow(LostLockError);
    await (await storage.lock(folder, "job")).release();
  });

  test("only a later leader of the same cluster takes over from a live one", async () => {
    const { open } = await setUp();
    await open(leader(2));
    for (const rival of [undefined, leader(1), leader(2), leader(3, "another")]) {
      await expect(open(rival)).rejects.toThrow("already running");
    }
    await open(leader(3));
  });

  test("a dead leader's lock is taken over by the first leader of a cluster that was made anew", async () => {
    const self = await thisHolder(leader(1));
    const dead = {
      ...self,
      pid: spawnSync(process.execPath, ["--version"]).pid,
      leadership: { ...self.leadership!, term: 7 },
    };
    expect(await stillHolds(dead, self, () => Promise.resolve("unchanged"))).toBe(false);
  });

  test("a former leader can neither complete a checkpoint, record a writer nor delete its successor's", async () => {
    const { open } = await setUp();
    const former = await open(leader(1));
    await complete(former, 1, "first");
    const successor = await open(leader(2));
    expect(successor.restored?.metadata.token).toBe("first");
    await successor.begin(successor.ledger);
    await complete(successor, successor.firstId, "live");
    await expect(complete(former, 2, "late")).rejects.toThrow(LostLockError);
    await expect(former.record({ ...former.ledger, nextAttempt: 9 })).rejects.toThrow(LostLockError);
    await former.prune(Infinity);
    await former.close();
    await successor.record(successor.ledger);
    await successor.close();
    const next = await open();
    expect([next.restored?.metadata.token, next.ledger.nextAttempt]).toEqual(["live", 0]);
  });

  test.each([
    ["_metadata", 1],
    ["_job", 2],
  ])("a leader that is paused just after checking its lock for %s cannot write it later", async (_, fatalCheck) => {
    const { open } = await setUp();
    const former = await open(leader(1));
    await complete(former, 1, "first");
    const { lock } = former["held"]!;
    const check = lock.check.bind(lock);
    let checks = 0;
    let successor: CheckpointStore;
    lock.check = async () => {
      await check();
      if (++checks === fatalCheck) successor = await open(leader(2));
    };
    await expect(complete(former, 2, "late")).rejects.toThrow(LostLockError);
    expect(successor!.restored?.metadata.token).toBe("first");
    await complete(successor!, successor!.firstId, "live");
    await successor!.close();
    expect((await open()).restored?.metadata.token).toBe("live");
  });

  test("the number of a checkpoint that was left unfinished is not used again", async () => {
    const { storage, open } = await setUp();
    const first = await open();
    await complete(first, 1, "first");
    await storage.write(childOf(first.pathOf(3), "state"), [Buffer.from("x")]);
    await first.close();
    const second = await open();
    await second.begin(second.ledger);
    await second.close();
    expect(await storage.list(first.pathOf(3))).toEqual([]);
    expect((await open()).firstId).toBe(4);
  });
}
