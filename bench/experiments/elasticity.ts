// How a stream under the autoscaler follows a load that rises and falls, and how long its output pauses at each rescale.
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { parseCount } from "../../src/cli/flags.js";
import type { JobReport } from "../../src/runtime/cluster/report.js";
import type { RescaleRecord } from "../../src/runtime/cluster/stream-controls.js";
import { LocalCluster } from "./elasticity/local-cluster.js";
import { measureOneTask, Workload } from "./elasticity/workload.js";
import { writePlot } from "./plot.js";

interface Flags {
  readonly seconds: number;
  readonly out: string;
  readonly brokers?: string;
}

interface Sample {
  readonly seconds: number;
  readonly load: number;
  readonly processed: number;
  readonly lag: number;
  readonly parallelism: readonly number[];
}

const SLOTS = Math.max(2, Math.min(8, availableParallelism()));
/** From which share of the run on there is how much load, in what one task can take. */
const LOADS = [
  [0, 0.2],
  [0.2, 0.3 * SLOTS],
  [0.35, 0.55 * SLOTS],
  [0.6, 0.15],
];
const SEND_EVERY_MS = 20;

/** The defaults, which suit a day, shrunk to suit a minute. */
const AUTOSCALER = {
  "job.autoscaler.enabled": "true",
  "job.autoscaler.metrics.window": "3 s",
  "job.autoscaler.stabilization.interval": "1 s",
  "job.autoscaler.catch-up.duration": "10 s",
  "job.autoscaler.scale-down.interval": "4 s",
  "job.autoscaler.vertex.max-parallelism": String(SLOTS),
};

export function addElasticity(program: Command): void {
  program
    .command("elasticity")
    .description("plot load, lag and parallelism under the autoscaler, and time the pause at each rescale")
    .option("--seconds <count>", "how long the load lasts", parseCount, 60)
    .option("--brokers <addresses>", "a running Kafka (default: start one)")
    .option("--out <file>", "the plot", "docs/plots/elasticity.svg")
    .action(runElasticityExperiment);
}

async function runElasticityExperiment({ seconds, out, brokers }: Flags): Promise<void> {
  const capacity = await measureOneTask();
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}`);
  console.log(`${SLOTS} task managers of one slot. One task takes about ${Math.round(capacity)} rows/s.\n`);
  const workload = await Workload.open(brokers);
  const cluster = new LocalCluster();
  try {
    await cluster.start(workload.script, AUTOSCALER, SLOTS);
    const startMs = Date.now();
    const loadNow = (): number =>
      capacity * LOADS.findLast(([from]) => from * seconds * 1000 <= Date.now() - startMs)![1];
    const endMs = startMs + seconds * 1000;
    const [samples] = await Promise.all([sample(cluster, loadNow, startMs, endMs), feed(workload, loadNow, endMs)]);
    const report = await cluster.reportOnce(({ stream }) => stream!.recordsOut >= workload.sent);
    await cluster.stopJob();
    const rescales = report.rescales ?? [];
    printPauses(rescales, await workload.checkOutput(), startMs);
    draw(out, samples, report, startMs);
    console.log(`\nEach of the ${workload.sent} rows came out once, with the right count. The plot is ${out}.`);
  } finally {
    await cluster.close();
    await workload.close();
  }
}

async function feed(workload: Workload, loadNow: () => number, endMs: number): Promise<void> {
  for (let [lastMs, due] = [Date.now(), 0]; lastMs < endMs;) {
    await sleep(SEND_EVERY_MS);
    const nowMs = Date.now();
    due += (loadNow() * (nowMs - lastMs)) / 1000;
    lastMs = nowMs;
    await workload.sendUpTo(Math.floor(due));
  }
}

async function sample(cluster: LocalCluster, loadNow: () => number, startMs: number, endMs: number): Promise<Sample[]> {
  const samples: Sample[] = [];
  let [lastMs, lastRows] = [startMs, 0];
  while (Date.now() < endMs) {
    await sleep(1000);
    const { stream, vertices } = await cluster.reportOnce(() => true);
    const [nowMs, rows] = [Date.now(), stream!.recordsOut];
    samples.push({
      seconds: (nowMs - startMs) / 1000,
      load: loadNow(),
      processed: ((rows - lastRows) * 1000) / (nowMs - lastMs),
      lag: stream!.lag ?? NaN,
      parallelism: vertices.map(({ parallelism }) => parallelism),
    });
    [lastMs, lastRows] = [nowMs, rows];
  }
  return samples;
}

/** `writtenMs` are the times at which the broker appended output, in order. They owe nothing to Weir's own clock. */
function printPauses(rescales: readonly RescaleRecord[], writtenMs: readonly number[], startMs: number): void {
  const gaps = writtenMs
    .slice(1)
    .map((toMs, index) => ({ fromMs: writtenMs[index], toMs, ms: toMs - writtenMs[index] }));
  const printRow = (...cells: string[]): void => console.log(cells.map((cell) => cell.padStart(16)).join(""));
  printRow("At", "From", "To", "Recorded pause", "Gap in output");
  for (const { atMs, from, to, pauseMs } of rescales) {
    const during = gaps.filter(({ fromMs, toMs }) => toMs >= atMs && fromMs <= atMs + (pauseMs ?? 0));
    printRow(
      `${((atMs - startMs) / 1000).toFixed(1)} s`,
      Object.values(from).join(", "),
      Object.values(to).join(", "),
      `${pauseMs} ms`,
      during.length === 0 ? "no output" : `${Math.max(...during.map(({ ms }) => ms))} ms`,
    );
  }
  console.log(
    `\nThe median gap between two writes was ${gaps.map(({ ms }) => ms).sort((a, b) => a - b)[gaps.length >> 1]} ms.`,
  );
}

function draw(path: string, samples: readonly Sample[], { vertices, rescales = [] }: JobReport, startMs: number): void {
  const over = (value: (sample: Sample) => number): [number, number][] =>
    samples.map((each) => [each.seconds, value(each)]);
  writePlot(path, {
    title: "A stream under the autoscaler, with the pause at each rescale",
    xLabel: "Seconds",
    marks: rescales.map(({ atMs, pauseMs }) => ({ x: (atMs - startMs) / 1000, label: `${pauseMs} ms` })),
    panels: [
      {
        yLabel: "Rows a second",
        series: [
          { name: "sent", style: "step", points: over(({ load }) => load) },
          { name: "processed", points: over(({ processed }) => processed) },
        ],
      },
      { yLabel: "Rows", series: [{ name: "lag", points: over(({ lag }) => lag) }] },
      {
        yLabel: "Parallelism",
        series: vertices.map((_, index) => ({
          name: index === 0 ? "read and hash" : "count and write",
          style: "step",
          points: over(({ parallelism }) => parallelism[index]),
        })),
      },
    ],
  });
}
