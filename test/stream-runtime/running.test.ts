import { describe, expect, test } from "vitest";
import { BIGINT } from "../../src/data/types.js";
import { literal } from "../../src/expr/literal.js";
import { CREDITS } from "../../src/runtime/exchange/channel.js";
import {
  client,
  counter,
  countingJob,
  countsOfSplits,
  graphOf,
  key,
  rowsOfSplits,
  sorted,
  source,
  table,
  time,
} from "./support/stream-graphs.js";
import { cappedCluster, checkpointed, start, until } from "./support/stream-jobs.js";

const literals = (...rows: number[][]) => rows.map((row) => row.map((value) => literal(BIGINT, value)));
const toClient = (parallelism: number, spec: object, settings = {}) =>
  graphOf({ a: { ...source(parallelism, spec), ...client } }, [], settings);

describe("rows", () => {
  test("reach the client while the input is open", async () => {
    const run = await start(toClient(2, { splits: 2, rows: 20 }), { available: [3, 4] });
    const { rows, done } = run.read();
    await until(() => rows.length === 7);
    await until(() => run.job.progress().lag === 0 && run.job.progress().watermark === 4);
    run.offer(20, 20);
    expect(sorted(await done)).toEqual(rowsOfSplits(20, 20));
    expect(await run.result).toEqual({ kind: "finished", checkpoint: null });
    expect(run.job.report()).toMatchObject({
      state: "FINISHED",
      regions: 2,
      stream: { recordsIn: 40, recordsOut: 40 },
    });
  });

  test("are committed at the end of a job without checkpoints", async () => {
    const run = await start(countingJob(3, 50));
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(50, 50, 50, 50));
    expect(run.job.progress().counters).toEqual([{ name: "written", count: 200 }]);
    expect([run.get("openReaders"), run.get("openWriters")]).toEqual([0, 0]);
  });

  test("are committed on a stop, and dropped on a cancel", async () => {
    const stopped = await start(countingJob(2, undefined), { available: [5, 5, 5, 5] });
    const cancelled = await start(countingJob(2, undefined), { available: [5, 5, 5, 5] });
    await Promise.all([stopped.hasWritten(20), cancelled.hasWritten(20)]);
    expect(stopped.destination.rows).toEqual([]);
    expect(await stopped.stop()).toEqual({ kind: "stopped", checkpoint: null });
    expect(stopped.destination.rows).toEqual(countsOfSplits(5, 5, 5, 5));
    await cancelled.cancel();
    expect(cancelled.destination.rows).toEqual([]);
    expect(cancelled.destination.discarded).toHaveLength(2);
    expect([stopped, cancelled].map((run) => run.job.report().state)).toEqual(["STOPPED", "CANCELED"]);
  });

  test("a job may be stopped or cancelled at once", async () => {
    expect((await (await start(countingJob(2, undefined, checkpointed()))).stop()).kind).toBe("stopped");
    await (await start(countingJob(2, undefined, checkpointed()))).cancel();
  });

  test("a limit ends a job whose sources are endless and silent", async () => {
    const vertices = { a: source(2, { splits: 2 }), b: { ...counter(1, { limit: 6 }), ...client } };
    const run = await start(graphOf(vertices, ["a gather b"]), { available: [6, 0] });
    expect(await run.read().done).toHaveLength(6);
    expect((await run.result).kind).toBe("finished");
    expect(run.get("openReaders")).toBe(0);
  });

  test("a lookup join's table is read by batch tasks, within the stream's slots", async () => {
    const built = [key, time].map((column) => ({ ...column, id: column.id + 2 }));
    const keys = [{ probe: key, build: built[0], nullsEqual: false }];
    const join = { kind: "hash-join", type: "inner", buildEdge: 0, buildColumns: built, keys, residual: null };
    const vertices = {
      lookup: { isBatch: true, input: { kind: "values", rows: literals([3, 0]) } },
      a: { ...source(2, { splits: 2, rows: 20 }), operators: [join], ...table },
    };
    const run = await start(graphOf(vertices, ["lookup broadcast a"], checkpointed()), { cluster: cappedCluster(2) });
    await run.result;
    expect(run.destination.rows).toEqual(rowsOfSplits(20, 20).filter(([key]) => key === 3));
  });

  test("literal rows are given once, whatever restores follow", async () => {
    const input = { kind: "stream-values", identity: { uid: "values", shape: {} }, rows: literals([9, 9]) };
    const vertices = { a: { parallelism: 2, input }, b: source(1, { splits: 1, rows: 4 }), c: table };
    const graph = graphOf(vertices, ["a gather c", "b gather c"], checkpointed());
    const first = await start(graph, { available: [2] });
    await first.hasCommitted(3);
    await first.stop();
    await (
      await start(graph, { destination: first.destination })
    ).result;
    expect(first.destination.rows).toEqual([...rowsOfSplits(4), [9, 9]]);
  });
});

describe("watermarks", () => {
  const showing = (parallelism: number, spec: object, more = {}) => {
    const b = { ...counter(1, { showsWatermarks: true }), ...client };
    return graphOf({ a: source(parallelism, spec, more), b }, ["a gather b"]);
  };

  test.each([1, 2, 3])("follow the slowest split, with %i readers for two", async (readers) => {
    const run = await start(showing(readers, { splits: 2, rows: 40 }), { available: [30, 5] });
    const { rows, done } = run.read();
    await until(() => rows.at(-1)?.[1] === 9 && run.job.progress().recordsIn === 35);
    expect(Math.max(...rows.map(([, watermark]) => watermark))).toBe(9);
    run.offer(30, 40);
    await until(() => rows.at(-1)?.[1] === 58);
    run.offer(40, 40);
    expect((await done).at(-1)).toEqual([0, -1]);
  });

  test.each([1, 2])("go on without an idle split, with %i readers, and a stop closes no window", async (readers) => {
    const run = await start(showing(readers, { splits: 2 }, { idleTimeoutMs: 20 }), { available: [10, 0] });
    const { rows, done } = run.read();
    await until(() => rows.at(-1)?.[1] === 18);
    await run.stop();
    expect((await done).at(-1)).toEqual([0, 18]);
  });

  test("go on without an idle split whose reader is never short of rows", async () => {
    const run = await start(showing(1, { splits: 2 }, { idleTimeoutMs: 1 }), { available: [2 ** 30, 0] });
    const { rows } = run.read();
    await until(() => rows.length > 0);
  });

  test.each([
    ["0 ms", [5, 9, 9, 12], 2],
    ["200 ms", [5, 9, 7, 9, 12, 11], 0],
  ])("with an interval of %s, rows %j are on time", async (interval, onTime, lateRows) => {
    const a = source(1, { splits: 1, rows: 6, batch: 6, times: [5, 9, 7, 9, 12, 11] });
    const vertices = { a, b: { ...counter(1, { dropsLate: true }), ...client } };
    const run = await start(graphOf(vertices, ["a gather b"], { "pipeline.auto-watermark-interval": interval }));
    expect((await run.read().done).map(([, time]) => time)).toEqual(onTime);
    expect(run.job.report().stream!.lateRows).toBe(lateRows);
    expect(run.warnings).toEqual(lateRows === 0 ? [] : [expect.stringContaining("dropped by 'count'")]);
  });

  test("of splits are restored", async () => {
    const b = { ...counter(1, { showsWatermarks: true }), ...client };
    const graph = graphOf({ a: source(1, { splits: 2 }), b }, ["a gather b"], checkpointed());
    const first = await start(graph, { available: [30, 5] });
    first.read();
    await until(() => first.get("checkpointed") === 35);
    await first.stop();
    const { rows } = (await start(graph, { available: [30, 10] })).read();
    await until(() => rows.at(-1)?.[1] === 19);
  });
});

describe("backpressure", () => {
  /** Waits for the source to be read, and then for another job to do much more work than the bound allows. */
  async function expectStalled(run: Awaited<ReturnType<typeof start>>, channels: number) {
    await until(() => run.get("batchesRead") > 1);
    await (
      await start(countingJob(2, 500))
    ).result;
    expect(run.get("batchesRead")).toBeLessThanOrEqual(channels * (CREDITS + 2));
  }

  test("a stalled sink stops an endless source until it recovers", async () => {
    const vertices = { a: source(1, { splits: 1 }), b: { ...counter(2), ...table } };
    const run = await start(graphOf(vertices, ["a key-group b"], checkpointed()), { controls: { isSinkStalled: 1 } });
    await expectStalled(run, 2);
    run.set("isSinkStalled", 0);
    await run.hasCommitted(500);
    await run.stop();
    expect(run.destination.rows).toEqual(countsOfSplits(run.job.progress().recordsIn));
  });

  test("so does a client that does not read, which can still stop the job and get every row", async () => {
    const run = await start(toClient(1, { splits: 1 }));
    await expectStalled(run, 1);
    await run.stop();
    expect(sorted(await run.read().done)).toEqual(rowsOfSplits(run.job.progress().recordsIn));
  });

  test("a stalled job can be cancelled", async () => {
    const run = await start(countingJob(2, undefined), { controls: { isSinkStalled: 1 } });
    await until(() => run.get("batchesRead") > 1);
    await run.cancel();
  });
});

describe("slots", () => {
  test("a stream needs those of all its regions", async () => {
    const submitted = start(toClient(3, { splits: 3 }), { cluster: cappedCluster(2) });
    await expect(submitted).rejects.toThrow("The stream needs 3 slots, since all of its tasks run at once, but only 2");
  });

  test("one that waits for another's says so, and keeps no smaller job waiting", async () => {
    const cluster = cappedCluster(3);
    const endless = await start(countingJob(2, undefined), { cluster, available: [1, 1, 1, 1] });
    const waiting = await start(countingJob(2, 5), { cluster });
    await (
      await start(countingJob(1, 5), { cluster })
    ).result;
    expect(waiting.warnings).toEqual(["The job waits for a stream to end: streams hold too many of the 3 slots."]);
    await endless.stop();
    await waiting.result;
    expect(waiting.destination.rows).toHaveLength(20);
  });
});
