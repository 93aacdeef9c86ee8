import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CancelledError, DataError, JobError, SqlError } from "../../src/common/errors.js";
import { COUNTER } from "./support/counters.js";
import {
  client,
  joinedWith,
  numbersOf,
  scriptedCluster,
  sorted,
  source,
  table,
  upTo,
} from "./support/scripted-jobs.js";

const PATIENTLY = { timeout: 60_000, interval: 5 };
const small = { batches: 10, rows: 10 };

describe("a task that fails once", () => {
  test.each([
    ["throw", "task", "The disk is on fire"],
    ["exit", "slot", "exited with code 7"],
    ["uncaught", "slot", "JSON"],
  ])("by %s runs again, and its rows arrive once", async (misdeed, kind, cause) => {
    const { submit } = scriptedCluster(2);
    const vertices = { a: source(2, { ...small, misdeed, failingAttempts: 1 }), b: { parallelism: 2, ...client } };
    for (const [exchange, taskAttempts] of [
      ["blocking", 5],
      ["pipelined", 8],
    ]) {
      const job = submit(vertices, [`a ${exchange} hash b`]);
      expect(sorted(await numbersOf(job))).toEqual(upTo(200));
      const failure = { kind, vertex: 0, subtask: 0, injected: false, cause: expect.stringContaining(cause) };
      if (exchange === "pipelined" && kind === "slot") delete failure.vertex;
      expect(job.report()).toMatchObject({ tasks: 4, taskAttempts, failureDetails: [failure] });
    }
  });

  test("has its writer aborted, and only the next attempt is committed", async () => {
    const { submit, counters } = scriptedCluster(2);
    const job = submit({ a: { ...source(2, { ...small, misdeed: "throw", failingAttempts: 1 }), ...table() } });
    expect((await job.result).prepared(0)).toMatchObject([
      { subtask: 0, attempt: 1, rows: 100 },
      { subtask: 1, attempt: 0, rows: 100 },
    ]);
    expect(counters[COUNTER.aborts]).toBe(1);
    expect(job.report().attemptDetails.at(-1)).toMatchObject({ reason: "failed-region", failure: 0 });
  });
});

test("a failure that repeats ends the job with its cause, and leaves no files", async () => {
  const { submit, folder } = scriptedCluster(2);
  const job = submit({ a: source(2, { ...small, misdeed: "throw" }), b: client }, ["a blocking gather b"]);
  const message = "Task 'a' (1/2) failed: The disk is on fire. The job gave up because this happened 4 times.";
  await expect(job.result).rejects.toEqual(expect.objectContaining({ constructor: JobError, message }));
  expect(job.report()).toMatchObject({ state: "FAILED", error: message, failures: 4 });
  await expect.poll(() => readdirSync(folder), PATIENTLY).toEqual([]);
});

test.each([
  ["data", DataError, { line: 3, column: 7 }],
  ["sql", SqlError, { line: 1, column: 2 }],
])("an error in the %s is not retried, and keeps its class and position", async (misdeed, errorClass, position) => {
  const job = scriptedCluster(1).submit({ a: { ...source(1, { ...small, misdeed }), ...client } });
  const error = await job.result.catch((error) => error);
  expect([error.constructor, error.position, job.report().taskAttempts]).toEqual([errorClass, position, 1]);
});

test("a folder that cannot be written is named with its option", async () => {
  const { submit, folder } = scriptedCluster(1);
  writeFileSync(join(folder, "file"), "");
  const job = submit({ a: source(1, small), b: client }, ["a blocking gather b"], {
    "io.tmp.dirs": join(folder, "file"),
  });
  await expect(job.result).rejects.toThrow(/Cannot persist a result \(.*file.*'io.tmp.dirs'/);
});

test.each([
  ["start", "not a path"],
  ["load", join(import.meta.dirname, "missing.js")],
])("a thread that cannot %s fails the job with the reason", async (_, entry) => {
  const job = scriptedCluster(2, entry).submit({ a: source(2, small), b: client }, ["a pipelined gather b"]);
  await expect(job.result).rejects.toThrow(entry);
});

test("a handle that cannot reach a thread fails the job and not the cluster", async () => {
  const { submit } = scriptedCluster(1);
  const vertices = { a: { ...source(1, small), ...client } };
  await expect(submit(vertices, [], {}, { handles: { counters() {} } }).result).rejects.toThrow("could not be cloned");
  expect(await numbersOf(submit(vertices))).toEqual(upTo(100));
});

test.each([
  ["is missing", (path) => rmSync(path)],
  ["is truncated", (path) => truncateSync(path, 100)],
  ["is corrupt", (path) => writeFileSync(path, readFileSync(path).fill(0xab, 600, 608))],
])("a result that %s is produced again", async (problem, damage) => {
  const { submit, folder, counters } = scriptedCluster(1);
  // The gated sink keeps the only slot, between the producers and their consumer.
  const vertices = { a: source(2, small), pause: { ...source(1, small), ...table({ gated: true }) }, b: client };
  const job = submit(vertices, ["a blocking gather b"]);
  await expect.poll(() => counters[COUNTER.batchesWritten], PATIENTLY).toBe(1);
  damage(join(folder, readdirSync(folder)[0], "0-1-0.result"));
  Atomics.store(counters, COUNTER.gate, 1);
  expect(await numbersOf(job)).toEqual(upTo(200));
  const restarted = [
    { vertex: 2, subtask: 0, rule: "failed-region" },
    { vertex: 0, subtask: 1, rule: "lost-result" },
  ];
  expect(job.report().failureDetails).toMatchObject([
    { kind: "result", cause: expect.stringContaining(problem), restarted },
  ]);
});

describe("cancelling", () => {
  test("stops a busy task without ending its thread", async () => {
    const { submit, counters } = scriptedCluster(1);
    const threadId = async () =>
      (await submit({ a: { ...source(1, small), ...table() } }).result).prepared(0)[0].threadId;
    const before = await threadId();
    const job = submit({ a: source(1, { batches: 1e12, rows: 10 }), b: table() }, ["a pipelined forward b"], {
      "task.cancellation.timeout": "0",
    });
    await expect.poll(() => counters[COUNTER.batchesWritten], PATIENTLY).toBeGreaterThan(20);
    job.cancel();
    await expect(job.result).rejects.toThrow(CancelledError);
    expect(job.report()).toMatchObject({ state: "CANCELED", failures: 0 });
    expect([counters[COUNTER.aborts], await threadId()]).toEqual([1, before]);
  });

  test.each(["spin", "hang"])("terminates a thread whose task would %s, and reclaims its memory", async (misdeed) => {
    const { cluster, submit, counters, folder } = scriptedCluster(1);
    const vertices = { a: source(1, small), b: { ...source(1, { ...small, misdeed }), ...joinedWith(0), ...client } };
    const job = submit(vertices, ["a blocking broadcast b"], { "task.cancellation.timeout": "20 ms" });
    await expect.poll(() => counters[COUNTER.misdeeds], PATIENTLY).toBe(1);
    expect(cluster.memory.leasedBytes).toBeGreaterThan(0);
    job.cancel();
    await expect(job.result).rejects.toThrow(CancelledError);
    expect(cluster.memory.leasedBytes).toBe(0);
    expect(await numbersOf(submit({ a: { ...source(1, small), ...client } }))).toEqual(upTo(100));
    await expect.poll(() => readdirSync(folder), PATIENTLY).toEqual([]);
  });

  test("by closing the cluster ends running and waiting jobs alike", async () => {
    const { cluster, submit } = scriptedCluster(1);
    const jobs = upTo(3).map(() => submit({ a: { ...source(1, { batches: 1e12, rows: 1 }), ...table() } }));
    await cluster.close();
    expect(jobs.map((job) => [job.report().state, job.report().taskAttempts])).toEqual([
      ["CANCELED", 1],
      ["CANCELED", 0],
      ["CANCELED", 0],
    ]);
    expect(() => submit({})).toThrow("closed");
  });
});
