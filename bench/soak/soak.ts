// An exactly-once job runs for a long time while its processes are killed. It must lose, double and leak nothing.
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { parseCount } from "../../src/cli/flags.js";
import { seededRandom } from "../../src/runtime/scheduler/random.js";
import { Topics } from "../streams/topics.js";
import { drawSoak, judgeGrowth, longestWithoutCheckpoint } from "./report.js";
import { FIRST_STORM, SECOND_STORM, type Stretch } from "./schedule.js";
import { type Sample, SoakedCluster, TASK_MANAGERS } from "./soaked-cluster.js";
import { carryOutStrikes, planStrikes, type Strike, type Victim } from "./strikes.js";
import { CLOSING_AHEAD_MS, Workload } from "./workload.js";

interface Flags {
  readonly minutes: number;
  readonly seed: number;
  readonly out: string;
}

const SAMPLE_MS = 2000;
const MAX_CATCH_UP_MS = 300_000;
/** In a shorter run, warming up cannot be told from growing. */
const MIN_JUDGED_MINUTES = 10;

export function addSoak(program: Command): void {
  program
    .command("soak")
    .description("kill the processes of an exactly-once Kafka job at random, and check its output and what it uses")
    .option("--minutes <count>", "how long events are sent", parseCount, 20)
    .option("--seed <number>", "decides when each process is killed", parseCount, 1)
    .option("--out <file>", "the plot", "docs/plots/soak.svg")
    .action(runSoak);
}

async function runSoak(flags: Flags): Promise<void> {
  if (process.platform !== "linux") throw new Error("The soak reads /proc, so it needs Linux.");
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}`);
  const topics = await Topics.start();
  const cluster = new SoakedCluster();
  try {
    const workload = await Workload.open(topics);
    const problems = await soak(flags, topics, cluster, workload).finally(() => workload.close());
    console.log(`\n${problems.length === 0 ? "PASSED" : ["FAILED", ...problems].join("\n")}`);
    process.exitCode = problems.length === 0 ? 0 : 1;
  } finally {
    const logPath = join(tmpdir(), `weir-soak-${process.pid}.log`);
    writeFileSync(logPath, cluster.log);
    console.log(`The processes' logs are in ${logPath}.`);
    await cluster.close();
    await topics.stop();
  }
}

async function soak(flags: Flags, topics: Topics, cluster: SoakedCluster, workload: Workload): Promise<string[]> {
  const { minutes, seed, out } = flags;
  const victims = victimsOf(flags, topics, cluster);
  await cluster.start(workload.script);
  const samples = await runUnderStrikes(minutes * 60_000, victims, cluster, workload);
  drawSoak(out, samples, minutes);
  console.log(`\n${minutes} minutes with seed ${seed}. The plot is ${out}.`);
  console.log(`Killed: ${victims.map(({ name, strikes }) => `${name} ${strikes.length} times`).join(", ")}.`);
  console.log(`The job got to checkpoint ${Math.max(...samples.map(({ checkpoint }) => checkpoint ?? 0))}.`);
  console.log(`The longest time without a checkpoint was ${longestWithoutCheckpoint(samples).toFixed(0)} s.\n`);
  const grown = judgeGrowth(samples, minutes);
  const isJudged = minutes >= MIN_JUDGED_MINUTES;
  if (!isJudged) console.log(`Growth is NOT judged in a run of under ${MIN_JUDGED_MINUTES} minutes.`);
  await catchUp(cluster);
  await cluster.stopJob();
  const audit = await workload.audit();
  console.log(
    `\n${workload.acknowledged} events were acknowledged, and ${audit.repeatedByProducer} of them stored twice.`,
  );
  return [...audit.problems(), ...(isJudged ? grown : [])];
}

function victimsOf({ minutes, seed }: Flags, { broker }: Topics, cluster: SoakedCluster): Victim[] {
  const [random, durationMs] = [seededRandom(seed), minutes * 60_000];
  const during = (perMinute: number, ...storms: Stretch[]): Strike[] =>
    storms.flatMap(([from, to]) => planStrikes(perMinute, from * durationMs, to * durationMs, random));
  const mortal = Array.from({ length: TASK_MANAGERS - 1 }, (_, index) => index + 1);
  return [
    ...mortal.map((place) => ({
      name: `task manager ${place}`,
      strikes: during(1.5, FIRST_STORM, SECOND_STORM),
      kill: () => cluster.killTaskManager(place),
      start: () => Promise.resolve(cluster.startTaskManager(place)),
    })),
    {
      name: "the job manager",
      strikes: during(1, FIRST_STORM),
      kill: () => cluster.killJobManager(),
      start: () => cluster.startJobManager(),
    },
    {
      name: "the broker",
      strikes: during(0.35, FIRST_STORM, SECOND_STORM),
      kill: () => broker.kill(),
      start: () => broker.restart(),
    },
  ];
}

async function runUnderStrikes(
  durationMs: number,
  victims: readonly Victim[],
  cluster: SoakedCluster,
  workload: Workload,
): Promise<Sample[]> {
  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  const failure = new AbortController();
  const { signal } = failure;
  const samples: Sample[] = [];
  const keepSampling = async (): Promise<void> => {
    while (elapsedMs() < durationMs) {
      samples.push(await cluster.sample(elapsedMs() / 1000));
      await sleep(SAMPLE_MS, undefined, { signal });
    }
  };
  const activities = [
    keepSampling(),
    workload.feed(durationMs, elapsedMs, signal),
    ...victims.map((victim) => carryOutStrikes(victim, elapsedMs, signal)),
  ];
  // All end before anything is closed, or one of them might start a process afterwards.
  await Promise.all(activities.map((activity) => activity.catch((error: unknown) => failure.abort(error))));
  signal.throwIfAborted();
  return samples;
}

/** Only the closing events take the watermark beyond a day. Two more checkpoints show that no recovery is under way. */
async function catchUp(cluster: SoakedCluster): Promise<void> {
  let wanted = Infinity;
  for (const endMs = performance.now() + MAX_CATCH_UP_MS; performance.now() < endMs; await sleep(500)) {
    const stream = (await cluster.report())?.stream;
    if (stream?.lag !== 0 || (stream.watermark ?? 0) < CLOSING_AHEAD_MS) wanted = Infinity;
    else if (stream.completedCheckpoints >= wanted) return;
    else wanted = Math.min(wanted, stream.completedCheckpoints + 2);
  }
  throw new Error(`The job has not caught up ${MAX_CATCH_UP_MS / 1000} s after the last event.`);
}
