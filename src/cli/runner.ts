import { closeSync, fstatSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { onAbort } from "../common/abort.js";
import { type JobObserver } from "../client/job.js";
import { openTarget } from "../client/open-target.js";
import type { Outcome, ResultSet } from "../client/outcome.js";
import type { Script } from "../client/script.js";
import type { ExecuteOptions, PreparedStatement, Target } from "../client/target.js";
import { messageOf, SqlError, WeirError } from "../common/errors.js";
import type { FailureReport, JobReport } from "../runtime/cluster/report.js";
import { asUsage, EXIT, type Flags, UsageError } from "./flags.js";
import { Interrupted } from "./interrupts.js";
import { type Display, present } from "./present.js";
import { Progress } from "./progress.js";
import { describeProgress } from "./stream-progress.js";
import { counted } from "../common/counted.js";
import { elapsedSince, outputError, printError, printNote } from "./terminal.js";

export interface RunOptions {
  readonly signal: AbortSignal;
  /** Receives the way to cancel a stream that the signal has begun to stop. */
  readonly onStopping?: (cancel: () => void) => void;
  /** Says how long each statement took. */
  readonly timed?: boolean;
  /** Shows each job's regions, and its progress even in a log. */
  readonly narrated?: boolean;
}

/** Opens a session for `work`. However that ends, the session is closed and the report is written. */
export async function withRunner(flags: Flags, work: (runner: Runner) => Promise<void>, given?: Target): Promise<void> {
  const { report } = flags;
  // Opened first, so that a wrong path costs no work and an earlier run's report cannot be taken for this one's.
  const reportFile =
    report === undefined ? undefined : asUsage("Cannot write the report: ", () => openSync(report, "w"));
  const session = given ?? (await open(flags));
  const runner = new Runner(session, flags);
  try {
    await work(runner);
  } finally {
    await session.close();
    if (reportFile !== undefined) writeReport(reportFile, report!, runner.lastReport);
  }
}

/** A failure is told beside the script's own, and leaves the file empty rather than cut short. */
function writeReport(descriptor: number, path: string, report: JobReport | null): void {
  try {
    writeFileSync(descriptor, `${JSON.stringify(report, null, 2)}\n`);
  } catch (error) {
    printError(new WeirError(`Cannot write the report ${path}: ${messageOf(error)}`));
    process.exitCode ||= EXIT.failure;
    if (fstatSync(descriptor).isFile()) ftruncateSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

async function open({ target, slots, define, detached, catalog }: Flags): Promise<Target> {
  if (catalog !== undefined && target !== undefined) {
    throw new UsageError(
      "--catalog is for statements that run in this process, and so cannot be combined with --target.",
    );
  }
  if (detached && target === undefined) throw new UsageError("--detached needs a --target for the job to run on.");
  if (slots !== undefined && target !== undefined) {
    throw new UsageError("--slots limits this process, and so cannot be combined with --target.");
  }
  return openTarget({ target, slots, catalog, settings: define }).catch((error: unknown) => {
    throw error instanceof SqlError ? new UsageError(error.message) : error;
  });
}

/** Runs scripts and prints what they give. */
export class Runner {
  lastReport: JobReport | null = null;
  readonly display: Display;

  constructor(
    readonly session: Target,
    private readonly flags: Flags,
  ) {
    this.display = { format: flags.format, escapeFormulas: flags.escapeFormulas };
  }

  async endJobs(signal: AbortSignal): Promise<void> {
    await this.session.endJobs?.(signal);
  }

  /** On a cluster, only Ctrl-C stops a stream. When its terminal closes or the client is told to end, it runs on. */
  async run(script: Script, options: RunOptions): Promise<void> {
    const { signal } = options;
    const stop = new AbortController();
    const stopListening = onAbort(signal, () => {
      const isLeaving = signal.reason instanceof Interrupted && signal.reason.signal !== "SIGINT";
      if (isLeaving && this.flags.target !== undefined) void this.session.close();
      else stop.abort();
    });
    await this.runStatements(script, { ...options, signal: stop.signal }).finally(stopListening);
  }

  private async runStatements(
    script: Script,
    { signal, onStopping, timed = false, narrated = false }: RunOptions,
  ): Promise<void> {
    for (const statement of await this.session.prepare(script)) {
      const startMs = performance.now();
      const progress = new Progress(narrated);
      const observer = this.observer(progress, narrated, onStopping);
      const earlierReport = this.lastReport;
      let result: Outcome = null;
      try {
        result = await this.whileOutputIsRead(statement, { signal, observer, detached: this.flags.detached });
        const computed = elapsedSince(startMs);
        if (result?.stream === undefined) progress.stop();
        const rows = result === null ? 0 : await present(result, this.displayFor(result, earlierReport), progress);
        const elapsed = result?.stream === undefined ? computed : elapsedSince(startMs);
        if (timed) printNote(`${result === null || result.preformatted ? "OK" : counted(rows, "row")} in ${elapsed}`);
      } finally {
        result?.release();
        await result?.stream?.ended;
        progress.stop();
      }
    }
  }

  /** An answer that needed no job, such as a table's columns, keeps all its rows. A lone path or id also keeps its width. */
  private displayFor({ columns, stream }: ResultSet, earlierReport: JobReport | null): Display {
    if (stream !== undefined || this.lastReport !== earlierReport) return this.display;
    return { ...this.display, maxRows: undefined, ...(columns.length === 1 && { maxWidth: Infinity }) };
  }

  /** A stream's print sink writes from its slots, and would wait for ever on an output that has broken. */
  private async whileOutputIsRead(statement: PreparedStatement, options: ExecuteOptions): Promise<Outcome> {
    let isStream = false;
    let failure: Error | undefined;
    const onError = (error: Error): void => {
      failure ??= outputError(error);
      if (isStream) void this.session.close();
    };
    const onStreamProgress: JobObserver["onStreamProgress"] = (figures) => {
      isStream = true;
      if (failure !== undefined) void this.session.close();
      options.observer?.onStreamProgress?.(figures);
    };
    process.stdout.on("error", onError);
    try {
      return await statement.execute({ ...options, observer: { ...options.observer, onStreamProgress } });
    } catch (error) {
      throw isStream ? (failure ?? error) : error;
    } finally {
      process.stdout.off("error", onError);
    }
  }

  private observer(progress: Progress, narrated: boolean, onStopping: RunOptions["onStopping"]): JobObserver {
    return {
      onPlan: narrated ? printNote : undefined,
      onProgress: ({ regions, finishedRegions, tasks, finishedTasks }) =>
        progress.update(
          finishedTasks / tasks,
          `${finishedRegions}/${regions} regions, ${finishedTasks}/${tasks} tasks`,
        ),
      onStreamProgress: (figures) => progress.updateStream(describeProgress(figures)),
      onNotice: printNote,
      onStopping(cancel) {
        printNote("Stopping. Press Ctrl-C again to cancel instead.");
        onStopping?.(cancel);
      },
      onFailure: printRestart,
      onWarning: (message) => printNote(`Warning: ${message}`),
      onEnd: (report) => (this.lastReport = report),
    };
  }
}

/** A failure that ends the job is reported as its error instead. */
function printRestart({ cause, restarted, restartDelayMs }: FailureReport): void {
  if (restartDelayMs !== null) printNote(`Restarting ${counted(restarted.length, "task")} after a failure: ${cause}`);
}
