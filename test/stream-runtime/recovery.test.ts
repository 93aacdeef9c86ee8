import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DataError } from "../../src/common/errors.js";
import { CheckpointStore } from "../../src/runtime/checkpoint/checkpoint-store.js";
import {
  client,
  counter,
  countingJob,
  countsOfSplits,
  graphOf,
  rowsOfSplits,
  source,
  table,
} from "./support/stream-graphs.js";
import { bundle, checkpointed, Destination, newFolder, slotEntry, start, until } from "./support/stream-jobs.js";

const four = (rows: number) => [rows, rows, rows, rows];
const folderOf = (settings) => join(settings["execution.checkpointing.dir"], "job");

/** Runs the counting job until each split has given this many rows, and stops it. */
async function runTo(rows: number, settings, destination = new Destination()) {
  const run = await start(countingJob(2, 60, settings), { destination, available: four(rows) });
  await run.hasCommitted(4 * rows);
  await run.stop();
  return run;
}

describe("resuming", () => {
  test("at any parallelism gives every row once, and a finished job is not run again", async () => {
    const [settings, destination] = [checkpointed(), new Destination()];
    for (const [turn, parallelism] of [2, 3, 1, 5].entries()) {
      const run = await start(countingJob(parallelism, 60, settings), { destination, available: four(10 * turn + 5) });
      await run.hasCommitted(40 * turn + 20);
      run.offer(...four(10 * turn + 10));
      await (turn % 2 === 0 ? run.cancel() : run.stop());
    }
    const { checkpoint } = await (await start(countingJob(2, 60, settings), { destination })).result;
    expect(destination.rows).toEqual(countsOfSplits(...four(60)));
    expect(readdirSync(folderOf(settings)).map((name) => join(folderOf(settings), name))).toEqual([
      join(folderOf(settings), "_job"),
      checkpoint,
      join(folderOf(settings), "shared"),
    ]);
    const store = (await CheckpointStore.open("job", settings))!;
    await store.close();
    expect(store.isFinished).toBe(true);
    const again = await start(countingJob(2, 60, settings), { destination });
    expect(await again.result).toEqual({ kind: "finished", checkpoint });
    expect(again.job.report().taskAttempts).toBe(0);
  });

  test("after some sources have ended, whose end is not taken for that of the others", async () => {
    const settings = checkpointed();
    const job = (parallelism: number) => {
      const b = { ...counter(2, { dropsLate: true }), ...table };
      return graphOf({ a: source(parallelism, { splits: 2, rows: 20 }), b }, ["a key-group b"], settings);
    };
    const first = await start(job(2), { available: [20, 5] });
    await first.hasCommitted(25);
    const seen = first.job.progress().completedCheckpoints;
    await until(() => first.job.progress().completedCheckpoints > seen + 1);
    await first.cancel();
    await (
      await start(job(1), { destination: first.destination })
    ).result;
    expect(first.destination.rows).toEqual(rowsOfSplits(20, 20));
  });

  test("is skipped by a fresh start, whose writers are new ones", async () => {
    const settings = checkpointed({ "execution.checkpointing.num-retained": "3" });
    const { destination } = await runTo(10, settings);
    await (
      await start(countingJob(2, 5, settings), { destination, fresh: true })
    ).result;
    expect(destination.rows).toHaveLength(60);
    expect(readdirSync(folderOf(settings)).length).toBeLessThanOrEqual(4);
  });

  test("is refused if state no longer fits, unless that may be dropped", async () => {
    const settings = checkpointed();
    const { destination } = await runTo(10, settings);
    const edited = (operator: object, more = {}) =>
      start(countingJob(2, 11, { ...settings, ...more }, operator), { destination });
    await expect(edited({ keys: "time" })).rejects.toThrow("'count' has changed its keys from [key] to [time]");
    await expect(edited({ uid: "other" })).rejects.toThrow("'count' has state, but is no longer in the job");
    await expect(start({ ...countingJob(2, 11, settings), keyGroups: 64 })).rejects.toThrow("was 128 and is now 64");
    const run = await edited({ uid: "other" }, { "execution.state-recovery.ignore-unclaimed-state": "true" });
    await run.result;
    expect(run.warnings).toEqual([
      expect.stringMatching(/'other' .* no state/),
      expect.stringMatching(/dropped: 'count'/),
    ]);
    expect(destination.rows.filter(([key]) => key === 3).map(([, count]) => count)).toEqual([1, 1, 2, 2, 3, 3, 4, 4]);
  });

  const doomedJob = bundle("doomed-job");

  test.each(["triggered", "acknowledged", "stored", "committed"])(
    "after a kill once a checkpoint is %s",
    async (step) => {
      const [settings, destination] = [checkpointed(), new Destination()];
      await runTo(10, settings, destination);
      const chaos = {
        "chaos.kind": "process",
        "chaos.checkpoint-step": step,
        "chaos.mean-time-between-failures": "100 ms",
        "chaos.seed": "1",
      };
      const argument = JSON.stringify({ slotEntry, settings: { ...settings, ...chaos }, rows: 60, available: 30 });
      const child = spawn(process.execPath, [doomedJob, argument], { stdio: ["ignore", "pipe", "inherit"] });
      const [output, [, signal]] = await Promise.all([child.stdout.toArray(), once(child, "exit")]);
      expect(signal).toBe("SIGKILL");
      for (const [call, values] of output
        .join("")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)))
        await destination[call](values);
      const store = (await CheckpointStore.open("job", settings))!;
      await store.close();
      expect(store.ledger.sinks[0].prepared.length).toBe(step === "stored" ? 1 : 0);
      await (
        await start(countingJob(3, 60, settings), { destination })
      ).result;
      expect(destination.rows).toEqual(countsOfSplits(...four(60)));
      expect(destination.discarded.map(({ attempt }) => attempt)).toEqual([0, 0, 1, 2, 2, 2]);
    },
  );
});

describe("failures", () => {
  test("without a shuffle restart only their region", async () => {
    const graph = graphOf({ a: { ...source(3, { splits: 3, rows: 40 }), ...table } }, [], checkpointed());
    const run = await start(graph, { available: [10, 10, 10] });
    for (const failures of [1, 2]) {
      await run.hasCommitted(30 * failures);
      run.offer(...four(10 * failures + 10));
      run.set("faults", 1);
      await until(() => run.job.report().failures === failures);
    }
    run.offer(40, 40, 40);
    await run.result;
    expect(run.destination.rows).toEqual(rowsOfSplits(40, 40, 40));
    const retries = run.job.report().attemptDetails.filter(({ attempt }) => attempt > 0);
    expect(retries.map(({ subtask }) => subtask)).toEqual([0, 0]);
  });

  test.each(["task", "slot"])("rehearsed in a %s lose and double nothing", async (kind) => {
    const chaos = { "chaos.kind": kind, "chaos.mean-time-between-failures": "40 ms", "chaos.seed": "3" };
    const run = await start(countingJob(2, 60, checkpointed(chaos)), { available: four(15) });
    for (const turn of [1, 2, 3]) {
      await run.hasCommitted(60 * turn);
      await until(() => run.job.report().failures >= turn);
      run.offer(...four(15 * turn + 15));
    }
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(...four(60)));
  });

  test("are retried more often once a checkpoint is complete, and a stop does not wait for that", async () => {
    const early = await start(countingJob(1, 60, checkpointed({ "execution.checkpointing.interval": "1 h" })), {
      available: four(0),
    });
    await until(() => early.job.progress().completedCheckpoints === 1);
    early.set("faults", 1000);
    await until(() => early.job.report().failures === 5);
    expect((await early.stop()).kind).toBe("stopped");
  });

  test.each([
    ["rows have reached the client", { ...source(1, { splits: 1 }), ...client }, true, "a restart would repeat them"],
    [
      "output is written without checkpoints",
      { ...source(1, { splits: 1 }), ...table },
      false,
      "execution.checkpointing.dir",
    ],
    [
      "a source cannot be replayed",
      { ...source(1, { splits: 1 }, { replayable: false }), ...table },
      true,
      "'numbers' cannot be read again",
    ],
  ])("end the job if %s", async (_, a, hasCheckpoints, reason) => {
    const run = await start(graphOf({ a }, [], hasCheckpoints ? checkpointed() : {}), { available: [3] });
    await run.hasWritten(3);
    run.set("faults", 1);
    await expect(run.result).rejects.toThrow(new RegExp(`The line is down.*${reason}`));
    expect(run.job.report()).toMatchObject({ state: "FAILED", taskAttempts: 1 });
  });

  test("before any output are retried even without checkpoints", async () => {
    const run = await start(countingJob(1, 5), { controls: { faults: 2 } });
    await run.result;
    expect(run.destination.rows).toEqual(countsOfSplits(...four(5)));
  });
});

describe("commits", () => {
  test("carry what was prepared for a checkpoint that was given up", async () => {
    const settings = checkpointed({ "execution.checkpointing.timeout": "100 ms" });
    const graph = graphOf({ a: { ...source(2, { splits: 2 }), ...table } }, [], settings);
    const run = await start(graph, { available: [5, 5] });
    await run.hasCommitted(10);
    const { abortedCheckpoints } = run.job.progress();
    run.set("isSinkStalled", 1);
    run.offer(10, 5);
    await until(() => run.job.progress().abortedCheckpoints > abortedCheckpoints + 1);
    run.set("isSinkStalled", 0);
    await run.hasCommitted(15);
    expect(run.destination.rows).toEqual(rowsOfSplits(10, 5));
    expect(run.warnings).toEqual(["A checkpoint was given up: it took longer than 100 ms."]);
  });

  test("outlast an outage, and one that a cancel cuts short is made by the next run", async () => {
    const [settings, destination] = [checkpointed(), new Destination()];
    const run = await start(countingJob(2, 20, settings), { destination, available: four(5) });
    destination.outage = new Error("No broker");
    await until(() => destination.refusals >= 2);
    destination.outage = null;
    await run.hasCommitted(20);
    destination.outage = new Error("No broker");
    run.offer(...four(10));
    await until(() => destination.refusals >= 4);
    await run.cancel();
    expect(destination.discarded).toEqual([]);
    expect(run.warnings.at(-1)).toBe("Committing to 'sink' failed: No broker. The job's next run will try again.");
    destination.outage = null;
    await (
      await start(countingJob(2, 20, settings), { destination })
    ).result;
    expect(destination.rows).toEqual(countsOfSplits(...four(20)));
  });

  test("of lost output fail the job each time, until it starts over", async () => {
    const settings = checkpointed();
    const destination = Object.assign(new Destination(), {
      outage: new DataError("It has expired."),
      discard: async () => {},
    });
    for (const turn of [1, 2]) {
      await expect((await start(countingJob(1, 5, settings), { destination })).result).rejects.toThrow(
        "It has expired.",
      );
      expect(destination.refusals).toBe(turn);
    }
    const fresh = await start(countingJob(1, 5, settings), {
      destination,
      fresh: true,
      controls: { isSinkStalled: 1 },
    });
    await until(() => fresh.warnings.includes("It has expired."));
  });
});

describe("savepoints", () => {
  async function saved(settings) {
    const run = await start(countingJob(2, 60, settings), { available: four(10) });
    await run.hasWritten(40);
    const taken = await run.job.savepoint(newFolder());
    await run.cancel();
    const path = join(newFolder(), "moved");
    renameSync(taken, path);
    return { destination: run.destination, from: { "execution.state-recovery.path": path } };
  }

  test.each([true, false])("stand alone, when checkpoints are on: %s", async (hasCheckpoints) => {
    const settings = hasCheckpoints ? checkpointed() : {};
    const { destination, from } = await saved(settings);
    if (hasCheckpoints) rmSync(folderOf(settings), { recursive: true });
    await (
      await start(countingJob(3, 60, from), { destination })
    ).result;
    expect(destination.rows).toEqual(countsOfSplits(...four(60)));
  });

  test("are started from once, however often the script names them", async () => {
    const { destination, from } = await saved({});
    const settings = checkpointed(from);
    await runTo(20, settings, destination);
    expect((await runTo(30, settings, destination)).warnings).toEqual([expect.stringContaining("newer checkpoint")]);
    rmSync(from["execution.state-recovery.path"], { recursive: true });
    await runTo(40, settings, destination);
    expect(destination.rows).toEqual(countsOfSplits(...four(40)));
  });

  test("do not replace a job's own checkpoints unasked", async () => {
    const settings = checkpointed();
    const { destination, from } = await saved(settings);
    await runTo(20, settings, destination);
    const graph = countingJob(2, 20, { ...settings, ...from });
    await expect(start(graph)).rejects.toThrow("could repeat output");
    const back = await start(graph, { fresh: true });
    await back.result;
    expect(back.destination.rows).toHaveLength(40);
  });

  test("that cannot be taken leave the job running", async () => {
    const settings = checkpointed();
    const run = await start(countingJob(1, 5, settings), { available: four(1) });
    await run.hasCommitted(4);
    await expect(run.job.savepoint()).rejects.toThrow("A savepoint needs a folder");
    await expect(run.job.savepoint(join(folderOf(settings), "_job"))).rejects.toThrow("The savepoint failed");
    run.offer(...four(5));
    await run.result;
    await expect(run.job.savepoint(newFolder())).rejects.toThrow("the job has ended");
  });
});
