import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  client,
  counter,
  countingJob,
  countsOfSplits,
  graphOf,
  rowsOfSplits,
  sorted,
  source,
  table,
} from "../stream-runtime/support/stream-graphs.js";
import { cappedCluster, checkpointed, newFolder, start, until } from "../stream-runtime/support/stream-jobs.js";

const AT_ONCE = {
  "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "0",
  "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout": "0",
};
const adaptive = (more = {}) => checkpointed({ "jobmanager.scheduler": "adaptive", ...AT_ONCE, ...more });

const upTo = (...bounds: number[]) => new Map(bounds.map((upperBound, id) => [id, { lowerBound: 1, upperBound }]));
const parallelismOf = (job) => job.currentGraph().vertices.map(({ parallelism }) => parallelism);
const runsAt = (job, ...tasks: number[]) =>
  until(() => `${parallelismOf(job)}` === `${tasks}` && job.rescales().at(-1)?.pauseMs !== null && job.status().slots);
const fourOf = (rows: number) => [rows, rows, rows, rows];

describe("a rescale", () => {
  test("loses and doubles nothing, and is on record", async () => {
    const run = await start(countingJob(1, 5000, adaptive()), { available: fourOf(100) });
    const { job } = run;
    await run.hasCommitted(400);
    const steps = [
      [2, 3],
      [3, 1],
      [1, 2],
    ];
    for (const [step, tasks] of steps.entries()) {
      job.setRequirements(upTo(...tasks), `step ${step}`);
      await until(() => job.status().phase === "rescaling" || job.rescales().length > step);
      run.offer(...fourOf(1500 * (step + 1)));
      await runsAt(job, ...tasks);
    }
    run.offer(...fourOf(5000));
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(...fourOf(5000)));
    expect(job.rescales().map(({ reason, from, to }) => [reason, from, to])).toEqual([
      ["step 0", { 0: 1, 1: 1 }, { 0: 2, 1: 3 }],
      ["step 1", { 0: 2, 1: 3 }, { 0: 3, 1: 1 }],
      ["step 2", { 0: 3, 1: 1 }, { 0: 1, 1: 2 }],
    ]);
    const stream = { recordsIn: 20_000, recordsOut: 20_000 };
    expect(job.report()).toMatchObject({ state: "FINISHED", failures: 0, taskAttempts: 14, peakSlots: 3, stream });
    expect(job.report().attemptDetails.at(-1)).toMatchObject({ vertex: 1, subtask: 1, attempt: 1, reason: "rescale" });
    expect(job.checkpointHistory()).toMatchObject({ failed: 0, restored: 3 });
  });

  test("loses and doubles nothing while tasks keep failing", async () => {
    const chaos = { "chaos.mean-time-between-failures": "60 ms", "chaos.kind": "task", "chaos.seed": "3" };
    const run = await start(countingJob(2, 4000, adaptive(chaos)), { available: fourOf(0) });
    for (let step = 1; step <= 8 || run.job.report().failures < 5; step++) {
      const tasks = [1 + (step % 3), 1 + (step % 2)];
      run.offer(...fourOf(Math.min(3999, 400 * step)));
      run.job.setRequirements(upTo(...tasks));
      await until(() => `${parallelismOf(run.job)}` === `${tasks}`);
    }
    run.offer(...fourOf(4000));
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(...fourOf(4000)));
  });

  test("does not put off the failures that chaos rehearses", async () => {
    const chaos = { "chaos.mean-time-between-failures": "500 ms", "chaos.kind": "task", "chaos.seed": "3" };
    const run = await start(countingJob(1, 10, adaptive(chaos)), { available: fourOf(0) });
    for (let step = 1; run.job.report().failures === 0; step++) {
      const tasks = [1 + (step % 2), 1];
      run.job.setRequirements(upTo(...tasks));
      await until(() => `${parallelismOf(run.job)}` === `${tasks}`);
    }
    run.offer(...fourOf(10));
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(...fourOf(10)));
  });

  test("repeats no row that a client has been given", async () => {
    const vertices = { a: source(1, { splits: 4, rows: 3000 }), b: { ...counter(1), ...client } };
    const run = await start(graphOf(vertices, ["a key-group b"], adaptive()), { available: fourOf(2999) });
    await run.hasWritten(1);
    run.job.setRequirements(upTo(2, 2));
    const { done } = run.read();
    await runsAt(run.job, 2, 2);
    run.offer(...fourOf(3000));
    expect(sorted(await done)).toEqual(countsOfSplits(...fourOf(3000)));
  });

  test("is refused without checkpoints, and so are bounds beyond the slots", async () => {
    const settings = { "jobmanager.scheduler": "adaptive" };
    const run = await start(countingJob(3, 10, settings), { available: fourOf(5), cluster: cappedCluster(2) });
    await until(() => run.warnings.length > 0);
    expect(run.warnings[0]).toMatch(
      /runs on 2 of the 3 slots that it wants, and cannot rescale: it takes no checkpoints/,
    );
    expect(() => run.job.setRequirements(upTo(1, 1))).toThrow("execution.checkpointing.dir");
    expect(() => run.job.setRequirements(new Map([[0, { lowerBound: 3, upperBound: 3 }]]))).toThrow("needs 3 slots");
    expect(run.job.requirements()).toEqual(upTo(3, 3));
    await expect(run.job.checkpoint()).rejects.toThrow("takes no checkpoints");
  });

  test.each(["stop", "cancel"] as const)("can be cut short by a %s at any step", async (ending) => {
    for (let turns = 0; turns < 40; turns += 8) {
      const settings = adaptive();
      const first = await start(countingJob(1, 200, settings), { available: fourOf(100) });
      await first.hasWritten(1);
      first.job.setRequirements(upTo(2, 2));
      await new Promise((resolve) => setTimeout(resolve, turns));
      await first[ending]();
      const { destination } = first;
      await (
        await start(countingJob(2, 200, settings), { destination })
      ).result;
      expect(destination.rows).toEqual(countsOfSplits(...fourOf(200)));
    }
  });
});

test("the adaptive scheduler restarts only the region that failed", async () => {
  const graph = graphOf({ a: { ...source(1, { splits: 2, rows: 100 }), ...table } }, [], adaptive());
  const run = await start(graph, { available: [50, 50] });
  run.job.setRequirements(upTo(2));
  await runsAt(run.job, 2);
  await run.hasCommitted(100);
  run.set("faults", 1);
  await until(() => run.job.report().failures > 0);
  run.offer(100, 100);
  await run.result;
  expect(run.job.report().failureDetails.map(({ restarted }) => restarted.length)).toEqual([1]);
  expect(run.destination.rows).toEqual(rowsOfSplits(100, 100));
});

test("a reactive stream takes every slot, shares them with a newcomer, and takes them back", async () => {
  const options = { cluster: cappedCluster(3), available: fourOf(50) };
  const first = await start(countingJob(1, 100, adaptive({ "scheduler-mode": "reactive" })), options);
  await runsAt(first.job, 3, 3);
  const second = await start(countingJob(1, 100), options);
  await second.hasWritten(200);
  expect(parallelismOf(first.job)).toEqual([2, 2]);
  await second.stop();
  await runsAt(first.job, 3, 3);
  first.offer(...fourOf(100));
  await first.result;
  expect(first.destination.rows).toEqual(countsOfSplits(...fourOf(100)));
  expect(first.job.rescales().map(({ reason }) => reason)).toEqual([
    "other jobs need slots",
    "more slots are available",
  ]);
});

test("a stream gives up on slots that do not come, and takes no savepoint meanwhile", async () => {
  const options = { cluster: cappedCluster(1), available: fourOf(1) };
  await (await start(countingJob(1, 9), options)).hasWritten(4);
  const patient = await start(countingJob(1, 9), options);
  await until(() => patient.job.status().waitingFor);
  await expect(patient.job.savepoint(newFolder())).rejects.toThrow("waiting for slots");
  const hasty = await start(countingJob(1, 9, { "slot.request.timeout": "10 ms" }), options);
  await expect(hasty.result).rejects.toThrow(/waits for a stream to end.*gave up after/);
  expect(await patient.stop()).toEqual({ kind: "stopped", checkpoint: null });
});

describe("on request", () => {
  test("a checkpoint is taken and listed", async () => {
    const run = await start(countingJob(2, 9, checkpointed({ "execution.checkpointing.interval": "0" })), {
      available: fourOf(5),
    });
    await run.hasWritten(20);
    const { id, path } = await run.job.checkpoint();
    expect(run.destination.rows).toHaveLength(20);
    const record = { id, path, status: "COMPLETED", tasks: 4, acknowledgedTasks: 4 };
    expect(run.job.checkpointHistory()).toMatchObject({ completed: 1, recent: [record] });
  });

  test.each([true, false])("a job stops with a savepoint, when checkpoints are on: %s", async (areOn) => {
    const first = await start(countingJob(2, 100, areOn ? checkpointed() : {}), { available: fourOf(50) });
    await first.hasWritten(1);
    const directory = newFolder();
    const file = join(directory, "file");
    writeFileSync(file, "");
    await expect(first.job.stopWithSavepoint({ directory: file })).rejects.toThrow("The savepoint failed");
    expect(first.job.status().phase).toBe("running");
    const path = await first.job.stopWithSavepoint({ directory });
    expect(first.job.report().state).toBe("STOPPED");
    const { destination } = first;
    await (
      await start(countingJob(3, 100, { "execution.state-recovery.path": path }), { destination })
    ).result;
    expect(destination.rows).toEqual(countsOfSplits(...fourOf(100)));
  });

  test("a job is drained, which ends its input for good", async () => {
    const run = await start(countingJob(2, undefined, checkpointed()), { available: fourOf(5) });
    await run.hasWritten(20);
    const directory = newFolder();
    expect(await run.job.stopWithSavepoint({ directory, drain: true })).toContain(directory);
    expect((await run.result).kind).toBe("finished");
    expect(run.destination.rows).toEqual(countsOfSplits(...fourOf(5)));
  });
});
