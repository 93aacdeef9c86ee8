import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CREDITS } from "../../src/runtime/exchange/channel.js";
import { COUNTER } from "./support/counters.js";
import {
  client,
  joinedWith,
  limit,
  numbersOf,
  scriptedCluster,
  sorted,
  source,
  table,
  upTo,
} from "./support/scripted-jobs.js";

const PATIENTLY = { timeout: 60_000, interval: 5 };
const endless = { batches: 1e12, rows: 100 };

describe.each(["pipelined", "blocking"])("%s edges", (exchange) => {
  test("deliver every row as the distribution says", async () => {
    const { submit } = scriptedCluster(3);
    const a = source(3, { batches: 12, rows: 50 });
    const through = (kind: string, parallelism: number, sink: object = client) =>
      submit({ a, b: { parallelism, ...sink } }, [`a ${exchange} ${kind} b`]);
    const rowsPerTask = async (kind: string) =>
      (await through(kind, 2, table()).result).prepared(0).map(({ rows }) => rows);
    const all = upTo(1800);
    expect(await numbersOf(through("forward", 3))).toEqual(all);
    expect(await numbersOf(through("gather", 1))).toEqual(all);
    expect(sorted(await numbersOf(through("hash", 2)))).toEqual(all);
    expect(sorted(await numbersOf(through("rebalance", 2)))).toEqual(all);
    expect(sorted(await numbersOf(through("broadcast", 2)))).toEqual(sorted([...all, ...all]));
    expect(await rowsPerTask("rebalance")).toEqual([900, 900]);
    expect(Math.min(...(await rowsPerTask("hash")))).toBeGreaterThan(700);
  });

  test("that fork and meet again do not deadlock", async () => {
    const { submit } = scriptedCluster(2);
    const vertices = { a: source(2, { batches: 30, rows: 10 }), b: { parallelism: 2 }, c: client };
    const job = submit(vertices, [`a ${exchange} hash b`, "a pipelined gather c", "b pipelined gather c"]);
    expect(sorted(await numbersOf(job))).toEqual(sorted([...upTo(600), ...upTo(600)]));
  });
});

test("a join whose sides share a producer runs as one merged region", async () => {
  const { submit } = scriptedCluster(2);
  const vertices = { a: source(2, { batches: 40, rows: 5000 }), b: { parallelism: 2, ...joinedWith(0), ...client } };
  const job = submit(vertices, ["a blocking broadcast b", "a pipelined forward b"]);
  expect((await numbersOf(job)).join()).toBe(upTo(400_000).join());
  expect(job.report()).toMatchObject({ regions: 1, tasks: 4, failures: 0 });
});

test("a slot builds a broadcast table once for all of its tasks, and then returns the memory", async () => {
  const { cluster, submit } = scriptedCluster(1);
  const warnings: string[] = [];
  const vertices = {
    a: source(2, { batches: 1, rows: 15 }),
    b: { ...source(4, { batches: 1, rows: 10 }), ...joinedWith(0), ...client },
  };
  const job = submit(vertices, ["a blocking broadcast b"], {}, { onWarning: (text) => warnings.push(text) });
  expect(await numbersOf(job)).toEqual(upTo(30));
  expect(warnings.filter((text) => text.startsWith("Built"))).toHaveLength(1);
  await expect.poll(() => cluster.memory.leasedBytes, PATIENTLY).toBe(0);
});

test("a stalled consumer holds its producer back", async () => {
  const { submit, counters } = scriptedCluster(2);
  const vertices = {
    a: source(1, { batches: 200, rows: 10 }),
    b: { slotSharingGroup: "other", ...table({ gated: true }) },
  };
  const job = submit(vertices, ["a pipelined forward b"]);
  // One batch is in the sink, one waits for credit, and the others are in the channel.
  await expect.poll(() => counters[COUNTER.batchesRead], PATIENTLY).toBe(CREDITS + 2);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(counters[COUNTER.batchesRead]).toBe(CREDITS + 2);
  Atomics.store(counters, COUNTER.gate, 1);
  expect((await job.result).prepared(0)).toMatchObject([{ rows: 2000 }]);
  expect(job.report().attemptDetails[0].backPressuredMs).toBeGreaterThan(0);
});

test("a satisfied limit stops endless producers, however far upstream", async () => {
  const { submit } = scriptedCluster(2);
  const vertices = { a: source(2, endless), b: { parallelism: 2 }, c: { ...limit(250), ...client } };
  expect(await numbersOf(submit(vertices, ["a pipelined hash b", "b pipelined gather c"]))).toHaveLength(250);
  expect(await numbersOf(submit(vertices, ["a pipelined forward b", "b pipelined gather c"]))).toEqual(upTo(250));
});

test("a small result needs no folder, and a large one waits on disk until it is released", async () => {
  const { submit, folder } = scriptedCluster(2);
  await submit({ a: { ...source(2, { batches: 1, rows: 10 }), ...client } }).result;
  expect(readdirSync(folder)).toEqual([]);
  const job = submit({ a: { ...source(2, { batches: 50, rows: 8000 }), ...client } });
  await job.result;
  expect(readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".rows"))).toHaveLength(2);
  expect((await numbersOf(job)).join()).toBe(upTo(800_000).join());
  await expect.poll(() => readdirSync(folder), PATIENTLY).toEqual([]);
});

test("jobs that each need most of the slots run side by side, on the same threads", async () => {
  const { submit } = scriptedCluster(3);
  const vertices = { a: source(2, { batches: 20, rows: 10 }), b: { parallelism: 2, ...table() } };
  const results = await Promise.all(upTo(10).map(() => submit(vertices, ["a pipelined rebalance b"]).result));
  const prepared = results.flatMap((result) => result.prepared(0));
  expect(prepared.map(({ rows }) => rows)).toEqual(Array(20).fill(200));
  expect(new Set(prepared.map(({ threadId }) => threadId)).size).toBeLessThanOrEqual(3);
});

test("progress ends complete, and a warning comes once", async () => {
  const { submit } = scriptedCluster(2);
  const [progress, warnings] = [[], []] as unknown[][];
  const submission = { onProgress: (event) => progress.push(event), onWarning: (text) => warnings.push(text) };
  const job = submit({ a: source(4, { batches: 1, rows: 5 }), b: client }, ["a blocking gather b"], {}, submission);
  await job.result;
  expect(progress.at(-1)).toEqual({
    regions: 5,
    finishedRegions: 5,
    tasks: 5,
    runningTasks: 0,
    finishedTasks: 5,
    failures: 0,
  });
  expect(warnings).toEqual(["Scripted rows."]);
  expect(job.report()).toMatchObject({ state: "FINISHED", taskAttempts: 5, slotsNeeded: 1, peakSlots: 2 });
  expect(job.report().attemptDetails.at(-1)).toMatchObject({ recordsIn: 20, recordsOut: 20, outcome: "FINISHED" });
});
