import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../../src/options/option.js";
import type { JobReport } from "../../../src/runtime/cluster/report.js";
import { seededRandom } from "../../../src/runtime/scheduler/random.js";

export const CLI = createRequire(import.meta.url).resolve("#entry/cli");

export interface Trial {
  /** Holds job.sql. */
  readonly folder: string;
  readonly settings: Settings;
  /** Between failures. Infinite for none. */
  readonly meanMs: number;
  readonly seed: number;
  /** The job is cancelled after this long. */
  readonly limitMs: number;
}

export interface Run {
  readonly report: JobReport;
  readonly answer: string;
  readonly strikes: number;
}

/** Runs the job embedded, while running tasks throw. */
export async function runWithFailingTasks(trial: Trial): Promise<Run> {
  const chaos = {
    "chaos.mean-time-between-failures": `${Math.ceil(trial.meanMs)} ms`,
    "chaos.seed": String(trial.seed),
    "chaos.patience": "1000000",
  };
  const run = await runJob(["run", "job.sql"], trial, trial.meanMs === Infinity ? {} : chaos);
  return { ...run, strikes: run.report.failureDetails.filter(({ injected }) => injected).length };
}

/** Runs the job on a one-slot task manager for each core, which are killed and at once started again. */
export async function runWithKilledTaskManagers(trial: Trial): Promise<Run> {
  const random = seededRandom(trial.seed);
  const taskManagers: ChildProcess[] = [];
  const exits: Promise<unknown>[] = [];
  let timer: NodeJS.Timeout | undefined;
  let strikes = 0;

  const start = (url: string): ChildProcess => {
    const args = ["taskmanager", `--jobmanager=${url}`, "--slots=1", `--define=io.tmp.dirs=${trial.folder}`];
    const child = spawn(process.execPath, [CLI, ...args], { stdio: "ignore" });
    exits.push(once(child, "exit"));
    return child;
  };
  const strikeLater = (url: string): void => {
    const strike = (): void => {
      const victim = Math.floor(random() * taskManagers.length);
      taskManagers[victim].kill("SIGKILL");
      taskManagers[victim] = start(url);
      strikes++;
      strikeLater(url);
    };
    if (trial.meanMs !== Infinity) timer = setTimeout(strike, -trial.meanMs * Math.log(1 - random()));
  };
  const onLog = (log: string): void => {
    const url = /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(log)?.[0];
    if (url === undefined || taskManagers.length > 0) return;
    taskManagers.push(...Array.from({ length: availableParallelism() }, () => start(url)));
    strikeLater(url);
  };
  try {
    return { ...(await runJob(["jobmanager", "--port=0", "--job=job.sql"], trial, {}, onLog)), strikes };
  } finally {
    clearTimeout(timer);
    for (const child of taskManagers) child.kill("SIGKILL");
    await Promise.all(exits);
  }
}

async function runJob(
  command: readonly string[],
  { folder, settings, limitMs }: Trial,
  more: Settings,
  onLog?: (logSoFar: string) => void,
): Promise<Omit<Run, "strikes">> {
  const reportFile = join(folder, "report.json");
  rmSync(reportFile, { force: true });
  const defines = Object.entries({ ...settings, ...more }).map(([key, value]) => `--define=${key}=${value}`);
  const child = spawn(process.execPath, [CLI, ...command, ...defines, "--format=csv", `--report=${reportFile}`], {
    cwd: folder,
    timeout: limitMs === Infinity ? undefined : Math.ceil(limitMs),
  });
  let [answer, log] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text: string) => (answer += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log += text;
    onLog?.(log);
  });
  const [code] = (await once(child, "close")) as [number | null];
  if (code !== 0 && !child.killed) throw new Error(`The job failed:\n${log}`);
  return { report: JSON.parse(readFileSync(reportFile, "utf8")) as JobReport, answer };
}
