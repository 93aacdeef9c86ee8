import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type Command, Option } from "commander";
import { parseCount } from "../../src/cli/flags.js";
import type { StreamSink } from "../../src/connectors/stream-connector.js";
import { isStreamGraph, type StreamJobGraph } from "../../src/planner/job-graph.js";
import { CheckpointStore } from "../../src/runtime/checkpoint/checkpoint-store.js";
import type { RunningJob, RunningStream } from "../../src/runtime/cluster/cluster.js";
import type { JobManager } from "../../src/runtime/cluster/job-manager.js";
import { collectGarbage } from "../../src/common/collect-garbage.js";
import { InstantCluster } from "./instant-cluster.js";
import { type Shape, SHAPES } from "./shapes.js";

const IDLE_SINK: StreamSink = {
  connector: "none",
  spec: null,
  accepts: "insert-only",
  guarantee: "exactly-once",
  commit: () => Promise.resolve(),
  discard: () => Promise.resolve(),
  close: () => Promise.resolve(),
};

/** Compiled code may keep a run alive for a while. Keeping it on purpose stops its end from counting for the next run. */
const lastRun: unknown[] = [];

export function addScheduling(program: Command): void {
  program
    .command("scheduling")
    .description("the job manager's time and memory for large jobs, on task managers that take no time")
    .option("--slots <count>", "of the largest cluster. The others have a tenth and three tenths", parseCount, 10_000)
    .addOption(new Option("--shapes <names...>", "only these").choices(SHAPES.map(({ name }) => name)))
    .action(async ({ slots, shapes }: { slots: number; shapes?: string[] }) => {
      console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
      printLine("Shape", "Slots", "Tasks", "Attempts", "CPU ms", "µs/attempt", "Heap MB");
      for (const shape of SHAPES.filter(({ name }) => shapes?.includes(name) ?? true)) {
        // The first run is there to have the code compiled.
        await measure(shape, Math.ceil(slots / 10));
        for (const tenths of [1, 3, 10]) {
          const size = Math.ceil((slots * tenths) / 10);
          const { tasks, attempts, cpuMs, heapBytes } = await measure(shape, size);
          printLine(shape.name, size, tasks, attempts, cpuMs, (1000 * cpuMs) / attempts, heapBytes / 2 ** 20);
        }
      }
    });
}

/** The heap is what the cluster and the ended job still hold, with its topology, results and history. */
async function measure(
  shape: Shape,
  slots: number,
): Promise<Record<"tasks" | "attempts" | "cpuMs" | "heapBytes", number>> {
  const graph = shape.graph(slots);
  const heapBefore = await liveHeapBytes();
  const cpuBefore = process.cpuUsage();
  const cluster = new InstantCluster(slots, shape.hasFailures ?? false);
  const { jobManager } = cluster;
  const job: RunningJob | RunningStream = isStreamGraph(graph)
    ? await rescaleAndStop(jobManager, graph)
    : jobManager.submit(graph);
  await job.result;
  const { user, system } = process.cpuUsage(cpuBefore);
  const heapBytes = (await liveHeapBytes()) - heapBefore;
  await jobManager.close();
  lastRun.splice(0, 2, cluster, job);
  return { tasks: job.report().tasks, attempts: cluster.attempts, cpuMs: (user + system) / 1000, heapBytes };
}

/** Starts at half the parallelism, takes a checkpoint, rescales to all of it and stops. That makes three checkpoints. */
async function rescaleAndStop(jobManager: JobManager, planned: StreamJobGraph): Promise<RunningStream> {
  const directory = mkdtempSync(join(tmpdir(), "weir-bench-"));
  const settings = {
    "execution.checkpointing.dir": directory,
    "execution.checkpointing.interval": "0 s",
    "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "0 s",
  };
  const boundsAt = (share: number): Map<number, { lowerBound: number; upperBound: number }> =>
    new Map(
      planned.vertices.map(({ id, parallelism }) => [
        id,
        { lowerBound: 1, upperBound: Math.ceil(parallelism * share) },
      ]),
    );
  const checkpoints = await CheckpointStore.open(planned.name, settings);
  try {
    const submission = { checkpoints, sinks: [IDLE_SINK], requirements: boundsAt(0.5) };
    const stream = await jobManager.submitStream({ ...planned, settings }, submission);
    await stream.checkpoint();
    stream.setRequirements(boundsAt(1));
    while (typeof stream.rescales().at(0)?.pauseMs !== "number") await Promise.race([delay(10), stream.result]);
    stream.stop();
    await stream.result;
    return stream;
  } finally {
    await checkpoints?.close();
    rmSync(directory, { recursive: true });
  }
}

async function liveHeapBytes(): Promise<number> {
  // An ended job is let go of only once its folder is deleted.
  await delay(20);
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

function printLine(label: string, ...cells: readonly (string | number)[]): void {
  const texts = cells.map((cell) => (typeof cell === "number" ? cell.toFixed(0) : cell).padStart(12));
  console.log(label.padEnd(16) + texts.join(""));
}
