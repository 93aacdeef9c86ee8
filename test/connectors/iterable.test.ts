import { describe, expect, onTestFinished, test, vi } from "vitest";
import { registerIterable } from "../../src/connectors/iterable/iterable-connector.js";
import { WINDOW } from "../../src/connectors/iterable/protocol.js";
import type { Batch } from "../../src/data/batch.js";
import { batchOf } from "../../src/data/builders.js";
import { INT } from "../../src/data/types.js";
import { planStream } from "./stream-support.js";
import { fieldsOf, planningContext, tableOf } from "./support.js";

const TABLE = tableOf(fieldsOf({ id: INT }), { connector: "iterable" });

async function served(batches: AsyncIterable<Batch>) {
  const planning = planningContext();
  registerIterable(TABLE, batches, planning);
  const stream = await planStream(TABLE, planning);
  const stop = stream.source.serve!();
  onTestFinished(stop);
  return { ...stream, stop, planning };
}

async function* counting(end: number, progress = { made: 0, closed: false }, failure?: Error) {
  try {
    while (progress.made < end) yield batchOf([INT], [[progress.made++]]);
    if (failure) throw failure;
  } finally {
    progress.closed = true;
  }
}

describe("an iterable", () => {
  test("is read once, in order, by one reader", async () => {
    const { run, scan, planning } = await served(counting(20));
    expect((await run(2)).rows.flat()).toEqual([...Array(20).keys()]);
    expect(scan.replayable).toBe(false);
    const again = await planStream(TABLE, planning);
    expect(() => again.source.serve!()).toThrow("can be read only once");
  });

  test("runs no further ahead than its credit, and is closed with the job", async () => {
    const progress = { made: 0, closed: false };
    const { reader, stop } = await served(counting(Infinity, progress));
    const one = reader();
    await one.read(() => one.rows.length === 10);
    await vi.waitUntil(() => progress.made >= 9 + WINDOW, 60_000);
    await one.close();
    stop();
    await vi.waitUntil(() => progress.closed, 60_000);
    expect(progress.made).toBe(9 + WINDOW);
  });

  test("that fails gives its error after its rows", async () => {
    const one = (await served(counting(2, undefined, new Error("the socket closed")))).reader();
    await expect(one.read()).rejects.toThrow("The iterable of table t failed: the socket closed");
    expect(one.rows).toEqual([[0], [1]]);
  });

  test("that is silent keeps neither side waiting", async () => {
    const iterator = { next: vi.fn(() => new Promise<never>(() => undefined)), return: vi.fn() };
    const { reader, stop } = await served({ [Symbol.asyncIterator]: () => iterator });
    const task = new AbortController();
    const reading = reader({ signal: task.signal }).read();
    await vi.waitUntil(() => iterator.next.mock.calls.length > 0, 60_000);
    task.abort();
    await expect(reading).rejects.toThrow(/abort/);
    stop();
    expect(iterator.return).toHaveBeenCalledOnce();
  });

  test("must have been given", async () => {
    await expect(planStream(TABLE, planningContext())).rejects.toThrow("has no iterable");
  });
});
