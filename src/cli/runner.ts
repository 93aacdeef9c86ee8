import { closeSync, openSync, writeFileSync } from "node:fs";
import type { JobObserver } from "../client/job.js";
import type { ResultSet } from "../client/outcome.js";
import type { Script } from "../client/script.js";
import { Session } from "../client/session.js";
import { messageOf } from "../common/errors.js";
import type { Batch } from "../data/batch.js";
import { describeRegions } from "../planner/explain.js";
import type { FailureReport, JobReport } from "../runtime/cluster/report.js";
import { type Flags, UsageError } from "./flags.js";
import { FORMATS } from "./formats/formats.js";
import { Progress } from "./progress.js";
import { counted, elapsedSince, printNote, printResult } from "./terminal.js";

export interface RunOptions {
  readonly signal: AbortSignal;
  /** Says how long each statement took. */
  readonly timed?: boolean;
  /** Shows each job's regions, and its progress even in a log. */
  readonly narrated?: boolean;
}

/** Opens a session for `work`. However that ends, the session is closed and the report is written. */
export async function withRunner(flags: Flags, work: (runner: Runner) => Promise<void>): Promise<void> {
  const session = asUsage("", () => new Session({ slots: flags.slots, settings: flags.define }));
  const { report } = flags;
  // Opened first, so that a wrong path costs no work and an earlier run's report cannot be taken for this one's.
  const reportFile =
    report === undefined ? undefined : asUsage("Cannot write the report: ", () => openSync(report, "w"));
  const runner = new Runner(session, flags);
  try {
    await work(runner);
  } finally {
    await session.close();
    if (reportFile !== undefined) {
      writeFileSync(reportFile, `${JSON.stringify(runner.lastReport, null, 2)}\n`);
      closeSync(reportFile);
    }
  }
}

/** Runs scripts and prints what they give. */
export class Runner {
  lastReport: JobReport | null = null;

  constructor(
    private readonly session: Session,
    private readonly flags: Flags,
  ) {}

  async run(script: Script, { signal, timed = false, narrated = false }: RunOptions): Promise<void> {
    for (const statement of this.session.prepare(script)) {
      const startMs = performance.now();
      const progress = new Progress(narrated);
      const observer = this.observer(progress, narrated);
      const result = await statement.execute({ signal, observer }).finally(() => progress.stop());
      const elapsed = elapsedSince(startMs);
      const rows = result === null ? 0 : await this.print(result);
      if (timed) printNote(`${result === null || result.preformatted ? "OK" : counted(rows, "row")} in ${elapsed}`);
    }
  }

  private observer(progress: Progress, narrated: boolean): JobObserver {
    return {
      onPlan: narrated ? (graph) => printNote(describeRegions(graph)) : undefined,
      onProgress: ({ regions, finishedRegions, tasks, finishedTasks }) =>
        progress.update(
          finishedTasks / tasks,
          `${finishedRegions}/${regions} regions, ${finishedTasks}/${tasks} tasks`,
        ),
      onFailure: printRestart,
      onWarning: (message) => printNote(`Warning: ${message}`),
      onEnd: (report) => (this.lastReport = report),
    };
  }

  /** Returns the number of rows. */
  private async print(result: ResultSet): Promise<number> {
    let rows = 0;
    async function* counting(): AsyncGenerator<Batch> {
      for await (const batch of result.batches) {
        rows += batch.length;
        yield batch;
      }
    }
    try {
      const pieces = FORMATS[this.flags.format]({ ...result, batches: counting() }, process.stdout.isTTY);
      for await (const piece of pieces) await printResult(piece);
      return rows;
    } finally {
      result.release();
    }
  }
}

/** A failure that ends the job is reported as its error instead. */
function printRestart({ cause, restarted, restartDelayMs }: FailureReport): void {
  if (restartDelayMs !== null) printNote(`Restarting ${counted(restarted.length, "task")} after a failure: ${cause}`);
}

function asUsage<T>(prefix: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new UsageError(prefix + messageOf(error));
  }
}
