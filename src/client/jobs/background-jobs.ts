import { randomBytes } from "node:crypto";
import { CancelledError, JobError, messageOf } from "../../common/errors.js";
import { STRING } from "../../data/types.js";
import type { Cluster, RunningStream } from "../../runtime/cluster/cluster.js";
import type { HostOptions } from "../hosting.js";
import { onAbort } from "../../common/abort.js";
import { type JobObserver } from "../job.js";
import { type Outcome, resultOfRows } from "../outcome.js";
import type { ExecuteOptions } from "../target.js";
import type { ListedJob } from "./job-list.js";

const MAX_ENDED = 100;

type Execute = (options: HostOptions) => Promise<Outcome>;

/** The INSERTs that run on in this process after their statements have returned. */
export class BackgroundJobs {
  private jobs: BackgroundJob[] = [];

  constructor(private readonly cluster: Cluster) {}

  /** The newest first. */
  list(): readonly ListedJob[] {
    return this.jobs;
  }

  /** Gives the job's id once it has started. Whatever fails before that fails the statement. */
  async start(execute: Execute, { signal, observer = {} }: ExecuteOptions): Promise<Outcome> {
    const job = new BackgroundJob(this.cluster, execute, observer);
    const stopListening = signal && onAbort(signal, () => job.interrupt());
    if (!(await job.started.finally(stopListening))) return null;
    const forgotten = this.jobs.filter(({ hasEnded }) => hasEnded).slice(MAX_ENDED);
    this.jobs = [job, ...this.jobs.filter((each) => !forgotten.includes(each))];
    return resultOfRows([{ name: "job id", type: STRING }], [[job.id]]);
  }

  /** Waits for the jobs to end. The signal stops the streams in good order, and cancels the batches. */
  async end(signal: AbortSignal): Promise<void> {
    const stopListening = onAbort(signal, () => this.jobs.forEach((job) => job.interrupt()));
    await Promise.all(this.jobs.map(({ ended }) => ended)).finally(stopListening);
    const failed = this.jobs.find(({ status }) => status === "FAILED");
    if (signal.aborted || failed === undefined) return;
    throw new JobError(`Job ${failed.id} failed: ${failed.note}`);
  }
}

class BackgroundJob implements ListedJob {
  readonly id = randomBytes(16).toString("hex");
  readonly startMs = Date.now();
  name = "";
  status: "RUNNING" | "FINISHED" | "CANCELED" | "FAILED" = "RUNNING";
  stream: RunningStream | undefined;
  /** False if the statement needed no job, as when an earlier run has finished it. */
  readonly started: Promise<boolean>;
  readonly ended: Promise<void>;
  private readonly controller = new AbortController();
  private hasStarted = false;
  private failure: string | undefined;
  private waitingFor: () => string | null = () => null;

  constructor(
    cluster: Cluster,
    execute: Execute,
    private readonly observer: JobObserver,
  ) {
    let resolveStarted!: (hasStarted: boolean) => void;
    const started = new Promise<boolean>((resolve) => (resolveStarted = resolve));
    let wasStopped = false;
    const { signal } = this.controller;
    const outcome = execute({
      signal,
      detached: true,
      cluster: this.watching(cluster),
      observer: {
        onStarted: () => (signal.aborted ? undefined : resolveStarted((this.hasStarted = true))),
        onNotice: (message) => observer.onNotice?.(this.labelled(message)),
        onWarning: (message) => observer.onWarning?.(this.labelled(message)),
        onFailure: observer.onFailure,
        onEnd(report) {
          wasStopped = report.state === "STOPPED";
          observer.onEnd?.(report);
        },
      },
    });
    this.started = Promise.race([started, outcome.then(() => false)]);
    this.ended = outcome.then(
      () => this.settle("FINISHED"),
      (error: unknown) =>
        error instanceof CancelledError
          ? this.settle(wasStopped ? "FINISHED" : "CANCELED")
          : this.settle("FAILED", error),
    );
  }

  get hasEnded(): boolean {
    return this.status !== "RUNNING";
  }

  get note(): string | null {
    return this.failure ?? this.waitingFor();
  }

  interrupt(): void {
    this.controller.abort();
  }

  cancel(): Promise<void> {
    this.stream?.cancel();
    this.interrupt();
    return this.ended;
  }

  async whileStopping<T>(stopping: Promise<T>): Promise<T> {
    const result = await stopping;
    await this.ended;
    return result;
  }

  private labelled(message: string): string {
    return this.hasStarted ? `Job ${this.id}: ${message}` : message;
  }

  private settle(status: BackgroundJob["status"], error?: unknown): void {
    const isBatch = this.stream === undefined;
    [this.status, this.stream, this.waitingFor] = [status, undefined, () => null];
    if (status === "FAILED") this.failure = messageOf(error);
    if (!this.hasStarted) return;
    if (status === "FAILED") this.observer.onWarning?.(`Job ${this.id} failed: ${this.failure}`);
    else if (status === "FINISHED" && isBatch) this.observer.onNotice?.(`Job ${this.id} has finished.`);
    else if (status === "CANCELED") this.observer.onNotice?.(`Job ${this.id} was cancelled.`);
  }

  private watching(cluster: Cluster): Cluster {
    return {
      submit: (graph, submission) => {
        const running = cluster.submit(graph, submission);
        [this.name, this.waitingFor] = [graph.name, () => running.waitingFor()];
        return running;
      },
      submitStream: async (graph, submission) => {
        const running = await cluster.submitStream(graph, submission);
        [this.name, this.stream, this.waitingFor] = [graph.name, running, () => running.status().waitingFor];
        return running;
      },
      close: () => Promise.resolve(),
    };
  }
}
