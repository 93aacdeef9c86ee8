import { expect, onTestFinished, test, vi } from "vitest";
import { S3Lock } from "../../src/runtime/storage/s3-lock.js";

/** One object, on a server that answers so many more requests. */
function server() {
  let object = null;
  const state = { answersLeft: Infinity };
  const answer = () => {
    if (state.answersLeft-- <= 0) throw Object.assign(new Error("It is down."), { code: "ECONNREFUSED" });
  };
  const objects = {
    read: async () => (answer(), object),
    async swap(_, expected, bytes) {
      answer();
      if (expected !== (object?.version ?? null)) return null;
      return (object = { bytes, version: bytes.toString() }).version;
    },
  };
  return Object.assign(state, { acquire: () => S3Lock.acquire(objects, "s3://bucket/job", "job") });
}

async function expectFreeOnceBack(s3: ReturnType<typeof server>) {
  s3.answersLeft = Infinity;
  const lock = await vi.waitFor(s3.acquire, { timeout: 60_000, interval: 100 });
  onTestFinished(() => lock.release());
  await expect(s3.acquire()).rejects.toThrow("already running");
}

test("a lock that was released in an outage is free afterwards, though its process lives", async () => {
  const s3 = server();
  const lock = await s3.acquire();
  s3.answersLeft = 0;
  await lock.release();
  await expectFreeOnceBack(s3);
});

test("so is one that was being taken as the outage began", async () => {
  const s3 = server();
  s3.answersLeft = 2;
  await expect(s3.acquire()).rejects.toThrow("It is down.");
  await expectFreeOnceBack(s3);
});
