// How long TPC-H Query 3 takes as failures become more frequent, under the two ways of recovering from them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { parseCount, parseScale } from "../../src/cli/flags.js";
import type { Settings } from "../../src/options/option.js";
import { cacheRoot } from "../../tpch/cache.js";
import { tpchQuery } from "../../tpch/queries.js";
import { columnDefinitions } from "../../tpch/schema.js";
import { cpuSecondsOfEndedChildren } from "../cpu-time.js";
import { type Series, writePlot } from "./plot.js";
import { CLI, type Run, runWithFailingTasks, runWithKilledTaskManagers, type Trial } from "./recovery/runs.js";

interface Flags {
  readonly sf: number;
  readonly fail: keyof typeof FAILURES;
  /** For each point. */
  readonly runs: number;
  readonly out?: string;
}

interface MeasuredRun extends Run {
  /** Of all of its processes. */
  readonly cpuMs: number;
}

/** A rate is the failures expected within one undisturbed run. */
const FAILURES = {
  tasks: { title: "tasks fail", rates: [1, 3, 10, 30], run: runWithFailingTasks },
  taskmanagers: { title: "task managers are killed", rates: [0.5, 1, 2, 4], run: runWithKilledTaskManagers },
};

const RETRY_AT_ONCE = {
  "restart-strategy.type": "fixed-delay",
  "restart-strategy.fixed-delay.attempts": "1000000",
  "restart-strategy.fixed-delay.delay": "0 s",
};

const BLOCKING = { ...RETRY_AT_ONCE, "execution.batch-shuffle-mode": "ALL_EXCHANGES_BLOCKING" };

const MODES: Record<string, Settings> = {
  "blocking, region failover": BLOCKING,
  "pipelined, full restart": {
    ...RETRY_AT_ONCE,
    "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED",
    "jobmanager.execution.failover-strategy": "full",
    "parallelism.default": String(availableParallelism()),
  },
};

/** In undisturbed run times. */
const LIMIT = 5;

export function addRecovery(program: Command): void {
  program
    .command("recovery")
    .description("plot Query 3's run time against the rate of failures, for blocking and for pipelined shuffles")
    .addOption(new Option("--fail <what>", "what fails").choices(Object.keys(FAILURES)).default("tasks"))
    .option("--sf <factor>", "the scale factor; choose one at which the query takes 10 s or more", parseScale, 15)
    .option("--runs <count>", "the runs for each point, each with other times of failure", parseCount, 3)
    .option("--out <file>", "the plot (default: docs/plots/recovery-WHAT.svg)")
    .action(runRecoveryExperiment);
}

async function runRecoveryExperiment({
  sf,
  fail,
  runs,
  out = `docs/plots/recovery-${fail}.svg`,
}: Flags): Promise<void> {
  const { title, rates, run } = FAILURES[fail];
  const script = scriptFor(sf);
  const measure = async (trial: Omit<Trial, "folder" | "seed">, count = runs): Promise<MeasuredRun> => {
    const all: MeasuredRun[] = [];
    // Once most runs are unfinished, so is the median one.
    for (let seed = 1; seed <= count && all.filter((each) => !isFinished(each)).length <= count / 2; seed++) {
      const before = cpuSecondsOfEndedChildren();
      const result = await inFolder(script, (folder) => run({ ...trial, folder, seed }));
      all.push({ ...result, cpuMs: 1000 * (cpuSecondsOfEndedChildren() - before) });
    }
    if (new Set([...answers, ...all.filter(isFinished).map(({ answer }) => answer)]).size > 1) {
      throw new Error("A run gave another answer than the undisturbed one.");
    }
    return all.sort((a, b) => timeOf(a) - timeOf(b) || 0)[count >> 1];
  };
  const answers: string[] = [];
  const calm = { meanMs: Infinity, limitMs: Infinity };
  // It also brings the files into the page cache.
  answers.push((await measure({ ...calm, settings: BLOCKING }, 1)).answer);

  console.log(`TPC-H Query 3 at scale factor ${sf} from .tbl files, while ${title}; the median run of ${runs}`);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}\n`);
  printRow("", "Mean between", "Time", "Ratio", "Failures", "CPU lost");
  let undisturbedMs: number | undefined;
  const series: Series[] = [];
  for (const [name, settings] of Object.entries(MODES)) {
    const points: [number, number][] = [];
    let undisturbedCpuMs: number | undefined;
    for (const rate of [0, ...rates]) {
      const meanMs = rate === 0 ? Infinity : undisturbedMs! / rate;
      const result = await measure({ settings, meanMs, limitMs: rate === 0 ? Infinity : LIMIT * undisturbedMs! });
      undisturbedMs ??= timeOf(result);
      undisturbedCpuMs ??= result.cpuMs;
      const ratio = timeOf(result) / undisturbedMs;
      const ending = isFinished(result) ? [seconds(timeOf(result)), ratio.toFixed(2)] : ["unfinished", `> ${LIMIT}`];
      printRow(
        name,
        rate === 0 ? "none" : seconds(meanMs),
        ...ending,
        String(result.strikes),
        seconds(isFinished(result) ? result.cpuMs - undisturbedCpuMs : result.cpuMs),
      );
      points.push([rate, ratio]);
    }
    const cutOff = points.find(([, ratio]) => ratio === Infinity);
    series.push({
      name: cutOff ? `${name} (unfinished after ${LIMIT} T at ${cutOff[0]})` : name,
      points,
      style: "dots",
    });
  }
  if (undisturbedMs! < 10_000) console.log("\nThe job is too short for start-up times not to matter. Raise --sf.");
  writePlot(out, {
    title: `Query 3 while ${title} (T = ${seconds(undisturbedMs!)} undisturbed)`,
    xLabel: "T / mean time between failures",
    panels: [{ yLabel: "run time / T", series }],
  });
  console.log(`\nWrote ${out}`);
}

function scriptFor(scaleFactor: number): string {
  const directory = join(cacheRoot(), "tpch-v1", `sf${scaleFactor}-tbl`);
  const tables = (["customer", "orders", "lineitem"] as const).map((name) => ({
    name,
    path: join(directory, `${name}.tbl`),
  }));
  if (!tables.every(({ path }) => existsSync(path))) {
    const command = [CLI, "tpch", "generate", `--sf=${scaleFactor}`, "--to=tbl", `--out=${directory}`];
    execFileSync(process.execPath, command, { stdio: "inherit" });
  }
  const definitions = tables.map(
    ({ name, path }) => `CREATE TABLE ${name} (${columnDefinitions(name)}) WITH (
      'connector' = 'filesystem', 'format' = 'csv', 'csv.field-delimiter' = '|', 'path' = '${path.replaceAll("'", "''")}');`,
  );
  return [...definitions, tpchQuery(3, scaleFactor)].join("\n");
}

async function inFolder(script: string, work: (folder: string) => Promise<Run>): Promise<Run> {
  const folder = mkdtempSync(join(tmpdir(), "weir-recovery-"));
  writeFileSync(join(folder, "job.sql"), script);
  return work(folder).finally(() => rmSync(folder, { recursive: true }));
}

function isFinished({ report }: Run): boolean {
  return report.state === "FINISHED";
}

function timeOf(run: Run): number {
  return isFinished(run) ? run.report.durationMs : Infinity;
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(2)} s`;
}

function printRow(label: string, ...cells: string[]): void {
  console.log(label.padEnd(26) + cells.map((cell) => cell.padStart(14)).join(""));
}
