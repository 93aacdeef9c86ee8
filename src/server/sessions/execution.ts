import type { JobObserver } from "../../client/job.js";
import { type Outcome, type ResultSet, resultOfRows } from "../../client/outcome.js";
import { describeError, type StatementEvent } from "../../client/remote/protocol.js";
import { CancelledError, JobError, WeirError } from "../../common/errors.js";
import { batchOf } from "../../data/builders.js";
import { readableSlices } from "../../data/readable-slices.js";
import { STRING } from "../../data/types.js";
import { isStreamGraph } from "../../planner/job-graph.js";
import type { RegisteredJob } from "../jobs/registered-job.js";
import type { Log } from "../rest-server.js";
import type { Answer } from "./answer.js";

export type Execute = (options: {
  readonly signal: AbortSignal;
  readonly observer: JobObserver;
  readonly onJob: (job: RegisteredJob) => void;
}) => Promise<Outcome>;

/** One statement that runs for a client. It dies with the client, unless it is a stream that writes a table. */
export class Execution {
  /** Resolves when the statement has ended and cleaned up, which may be long after its client has left. */
  readonly ended: Promise<void>;
  private readonly controller = new AbortController();
  private job: RegisteredJob | undefined;
  private isShuttingDown = false;
  /** The statement is over for its client, whose dropping of the result must not end the job. */
  private hasDetached = false;

  constructor(
    execute: Execute,
    private readonly answer: Answer,
    private readonly isDetached: boolean,
    /** Called once the script may go on, or must not. */
    private readonly onOutcome: (hasSucceeded: boolean) => void,
    private readonly log: Log,
  ) {
    this.ended = this.run(execute);
  }

  /** What a client's signal does: a stream that writes a table stops in good order, and anything else is cancelled. */
  stop(): void {
    if (!this.hasDetached) this.controller.abort();
  }

  async cancel(): Promise<void> {
    if (this.hasDetached) return;
    if (this.job?.outlivesClient) await this.job.cancel();
    else this.stop();
  }

  /** The client has gone. Resolves when nothing is left of the statement but a job that runs on. */
  async leave(): Promise<void> {
    const { job } = this;
    // A batch in the background ends by itself, and its client has been told that it runs.
    if (this.hasDetached && job !== undefined && !isStreamGraph(job.facts().graph)) return;
    if (job?.outlivesClient && !job.isEnding) {
      const notice = `Job ${job.id} runs on. End it with \`weir stop\` or \`weir cancel\`.`;
      this.answer.send({ kind: "notice", message: notice });
      this.answer.end({ kind: "error", error: describeError(new CancelledError(`Detached from job ${job.id}.`)) });
      return;
    }
    if (!job?.outlivesClient) this.controller.abort();
    await this.ended;
  }

  /** From now on, a cancellation is the job manager's doing. */
  expectShutdown(): void {
    this.isShuttingDown = true;
  }

  private async run(execute: Execute): Promise<void> {
    let last: StatementEvent = { kind: "done" };
    try {
      const result = await execute({
        signal: this.controller.signal,
        observer: this.observer(),
        onJob: (job) => {
          this.job = job;
          this.answer.send({ kind: "job", id: job.id, outlivesClient: job.outlivesClient });
        },
      });
      this.onOutcome(true);
      if (result !== null) await this.deliver(result);
    } catch (error) {
      this.onOutcome(false);
      last = { kind: "error", error: describeError(this.explained(error)) };
    }
    await this.job?.ended;
    this.answer.end(last);
  }

  private async deliver(result: ResultSet): Promise<void> {
    const { signal } = this.controller;
    try {
      this.sendHead(result);
      for await (const batch of result.batches) {
        for (const slice of readableSlices(batch)) {
          this.answer.sendRows(slice, result);
          await this.answer.drained(signal);
          if (signal.aborted) throw new CancelledError();
        }
      }
    } finally {
      result.release();
      await result.stream?.ended;
    }
  }

  private sendHead({ columns, timeZone, preformatted, stream }: ResultSet): void {
    const traits = stream && { updating: stream.updating, order: stream.order, bounded: stream.bounded };
    this.answer.send({ kind: "result", columns, timeZone, preformatted, stream: traits });
  }

  private started(): void {
    const job = this.job!;
    if (this.isDetached && !this.controller.signal.aborted) {
      this.hasDetached = true;
      this.onOutcome(true);
      const result = resultOfRows([{ name: "job id", type: STRING }], []);
      this.sendHead(result);
      this.answer.sendRows(batchOf([STRING], [[job.id]]), result);
      this.answer.send({ kind: "report", report: job.facts().report });
      this.answer.end({ kind: "done" });
    } else if (job.outlivesClient) {
      this.answer.send({ kind: "notice", message: `Job ${job.id} has started. It runs on if this client goes away.` });
    }
  }

  private explained(error: unknown): unknown {
    if (error instanceof Error && !(error instanceof WeirError) && !("syscall" in error)) {
      this.log(`A statement failed: ${error.stack}`);
    }
    if (!this.isShuttingDown || !(error instanceof CancelledError)) return error;
    const outlook = this.job?.isRecorded ? ` Job ${this.job.id} resumes when it starts again.` : "";
    return new JobError(`The job manager is shutting down.${outlook}`);
  }

  private observer(): JobObserver {
    const send = (event: StatementEvent): void => this.answer.send(event);
    return {
      onPlan: (regions) => send({ kind: "plan", regions }),
      onProgress: (progress) => send({ kind: "progress", progress }),
      onStreamProgress: (progress) => send({ kind: "stream-progress", progress }),
      onFailure: (failure) => send({ kind: "failure", failure }),
      onWarning: (message) => send({ kind: "warning", message }),
      onNotice: (message) => (this.isShuttingDown ? undefined : send({ kind: "notice", message })),
      onStarted: () => this.started(),
      onStopping: () => send({ kind: "stopping" }),
      onEnd: (report) => send({ kind: "report", report }),
    };
  }
}
