import { CancelledError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import type { Settings } from "../../options/option.js";
import { conceal } from "../../options/variables.js";
import type { BoundQuery } from "../../sql/logical-plan.js";
import { onAbort } from "../../common/abort.js";
import { type JobObserver } from "../job.js";
import type { Outcome, ResultSet } from "../outcome.js";
import { resultOrderOf, fillsUp, sampleSizeOf } from "../result-shape.js";
import type { FlinkJob } from "./flink-job.js";
import type { GatewaySession, Page } from "./gateway.js";
import { batchOfRows, fieldsOf } from "./values.js";

/** A statement in Flink's words, for a session whose options are in place. */
export interface Submission {
  readonly session: GatewaySession;
  readonly text: string;
  readonly config: Settings;
  readonly timeZone: string;
  readonly job: FlinkJob;
  readonly observer: JobObserver;
  /** Aborted by the caller, or by closing the target. */
  readonly signal: AbortSignal;
  /** Aborted only by closing the target. */
  readonly closing: AbortSignal;
}

export interface StreamFacts {
  readonly bounded: boolean;
  /** If Weir understands it. */
  readonly query: BoundQuery | null;
}

export async function runOther({ session, text, config, timeZone, signal }: Submission): Promise<Outcome> {
  const { columns, rows, hasContent } = await session.run(text, signal, config);
  if (!hasContent) return null;
  const fields = fieldsOf(columns);
  const preformatted = /^(EXPLAIN|SHOW\s+CREATE)\b/i.test(text);
  const shown = preformatted ? rows.map((row) => ({ ...row, fields: [conceal(row.fields[0] as string)] })) : rows;
  const batches = rows.length === 0 ? [] : [batchOfRows(fields, shown, false)];
  return { columns: fields, timeZone, preformatted, batches, release() {} };
}

/** Returns once the job has started. `ended` resolves when its rows have been read or given up. */
export async function runQuery(
  submission: Submission,
  facts: StreamFacts | null,
): Promise<{ result: ResultSet; ended: Promise<void> }> {
  const { session, text, config, timeZone, job, signal } = submission;
  const updating = facts !== null && (await isUpdating(submission));
  const operation = await session.submit(text, { ...config, ...job.config });
  const released = new AbortController();
  const pages = operation.pages(released.signal);
  const release = (): void => released.abort();
  const stopListening = onAbort(signal, release);
  let isFinished = false;
  const ended = new Promise<void>((resolve) => onAbort(released.signal, resolve)).then(async () => {
    stopListening();
    await operation.close();
    // Closing leaves a job running if it comes as the job is being submitted.
    if (!isFinished) await job.cancel();
  });
  const cancelledOr = (error: unknown): unknown => (signal.aborted ? new CancelledError() : error);

  try {
    const first = (await pages.next()).value as Page;
    const columns = fieldsOf(first.columns);
    const limit = facts?.query && !facts.bounded ? (updating ? sampleSizeOf : limitOf)(facts.query) : null;
    const isFull = limit === null ? null : fillsUp(limit, columns.length);
    async function* batches(): AsyncGenerator<Batch> {
      try {
        for (let page: Page | void = first; page !== undefined; page = (await pages.next()).value) {
          const batch = batchOfRows(columns, page.rows, updating);
          if (batch.length > 0) yield batch;
          if (isFull?.(batch)) return;
        }
        isFinished = true;
      } catch (error) {
        throw cancelledOr(error);
      } finally {
        release();
        await ended;
      }
    }
    const order = facts?.query ? resultOrderOf(facts.query) : [];
    const stream = facts === null ? undefined : { updating, order, bounded: facts.bounded || limit !== null, ended };
    return { result: { columns, timeZone, stream, batches: batches(), release }, ended };
  } catch (error) {
    release();
    await ended;
    throw cancelledOr(error);
  }
}

/** Flink's job runs on after the last row that a LIMIT lets through. */
function limitOf({ plan }: BoundQuery): number | null {
  while (plan.kind === "project") plan = plan.input;
  return plan.kind === "limit" ? plan.count : null;
}

/** The gateway does not say so with a result, and a format must know before the first row. */
async function isUpdating({ session, text, config, signal }: Submission): Promise<boolean> {
  // A query that is wrong fails again when it is run, with the right places in its error.
  const plan = await session.run(`EXPLAIN CHANGELOG_MODE ${text}`, signal, config).catch(() => undefined);
  if (signal.aborted) throw new CancelledError();
  const root = /== Optimized Physical Plan ==\n(.*)/.exec((plan?.rows[0].fields[0] as string | undefined) ?? "");
  return !root?.[1].endsWith("changelogMode=[I])");
}

/** Gives the job's id once a stream has been submitted. */
export async function startInsert(submission: Submission): Promise<Outcome> {
  const { config, job, signal } = submission;
  return runOther({ ...submission, config: { ...config, ...job.config } }).catch(async (error: unknown) => {
    if (signal.aborted) await job.cancel();
    throw error;
  });
}

/** Returns once the job has finished. With `savepointFolder`, the signal stops a stream in good order. */
export async function runInsert(submission: Submission, isStream: boolean, savepointFolder?: string): Promise<void> {
  const { session, text, config, job, observer, signal, closing } = submission;
  const cancelled = new AbortController();
  const cancel = (): void => cancelled.abort();
  let hasRun = false;
  let saving: Promise<string> | undefined;
  const stop = (): void => {
    if (!hasRun || savepointFolder === undefined || closing.aborted) return cancel();
    observer.onStopping?.(cancel);
    (saving = job.stop(savepointFolder, cancelled.signal)).catch(cancel);
  };
  const onStatus = (status: string): void => {
    if (status === "RESTARTING") observer.onWarning?.(`Flink is restarting job ${job.id} after a failure.`);
    if (status === "RUNNING" && !hasRun) observer.onNotice?.(`Flink job ${job.id} is running.`);
    hasRun ||= status === "RUNNING";
  };
  const over = new AbortController();
  const watching = isStream ? job.watch(over.signal, onStatus) : undefined;
  const listeners = [onAbort(closing, cancel), onAbort(signal, stop)];
  try {
    await session.run(text, cancelled.signal, { ...config, ...job.config });
  } catch (error) {
    if (!cancelled.signal.aborted) throw error;
    await job.cancel();
    if (saving === undefined) throw error;
  } finally {
    for (const stopListening of listeners) stopListening();
    over.abort();
    await watching;
  }
  if (saving === undefined) return;
  const savepoint = await saving;
  observer.onNotice?.(`Savepoint: ${savepoint}\nTo resume, add -D execution.state-recovery.path=${savepoint}`);
  throw new CancelledError("The stream was stopped.", savepoint);
}
