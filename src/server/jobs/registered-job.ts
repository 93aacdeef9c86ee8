import { CancelledError, messageOf } from "../../common/errors.js";
import { conceal } from "../../options/variables.js";
import { type AnyJobGraph, isStreamGraph } from "../../planner/job-graph.js";
import type { PolicyRelay } from "../../runtime/autoscaler/policy-relay.js";
import type { RunningJob, RunningStream } from "../../runtime/cluster/cluster.js";
import { isSuperseded } from "../../runtime/storage/interruption.js";
import { HttpError } from "../http-error.js";
import { factsBeforePlanning, factsOf, type JobFacts } from "./job-facts.js";
import type { KeptBounds } from "./kept-bounds.js";

/** How long a stream has for its last checkpoint when the job manager shuts down. */
const SUSPENSION_MS = 10_000;

export interface JobEnding {
  /** Flink's. A stream that was stopped has finished, and a suspended one is for another job manager to resume. */
  readonly state: "FINISHED" | "FAILED" | "CANCELED" | "SUSPENDED";
  readonly atMs: number;
  readonly error?: { readonly name: string; readonly message: string };
}

/** A job under the id by which users know it, which stays the same when another job manager resumes it. */
export class RegisteredJob {
  /** Resolves when it has ended, and its record is gone unless it is to be resumed. */
  readonly ended: Promise<void>;
  ending: JobEnding | undefined;
  /** Set for a stream that writes to somewhere outside its session. */
  outlivesClient = false;
  isCancelling = false;
  /** When it was last submitted, from which the times in its report count. */
  submittedMs: number | undefined;
  /** Set if its rescaling policy lives in a client. */
  relay: PolicyRelay | undefined;
  /** Set while it runs, if it takes checkpoints. */
  keptBounds: KeptBounds | undefined;
  private running: RunningJob | RunningStream | undefined;
  private currentFacts: () => JobFacts;
  private removeRecord: (() => Promise<void>) | undefined;
  private isStopping = false;
  private isSuspended = false;
  private resolveEnded!: () => void;

  constructor(
    readonly id: string,
    readonly name: string,
    readonly startMs: number = Date.now(),
  ) {
    this.currentFacts = () => factsBeforePlanning(name, null);
    this.ended = new Promise((resolve) => (this.resolveEnded = resolve));
  }

  get isRecorded(): boolean {
    return this.removeRecord !== undefined;
  }

  get isEnding(): boolean {
    return this.ending !== undefined || this.isCancelling || this.isSuspended;
  }

  get runningStream(): RunningStream | undefined {
    return this.running !== undefined && "stop" in this.running ? this.running : undefined;
  }

  facts(): JobFacts {
    return this.currentFacts();
  }

  /** Throws unless it is a stream that still runs. */
  stream(): RunningStream {
    const { running, ending, id } = this;
    if (ending !== undefined) throw new HttpError(409, `Job ${id} has ended: it is ${ending.state}.`);
    if (running === undefined) throw new HttpError(409, `Job ${id} has not resumed yet.`);
    if (!("stop" in running)) throw new HttpError(409, `Job ${id} is a batch, and only a stream can do that.`);
    return running;
  }

  recorded(removeRecord: () => Promise<void>): void {
    this.removeRecord = removeRecord;
  }

  waitsFor(obstacle: string): void {
    this.currentFacts = () => factsBeforePlanning(this.name, obstacle);
  }

  /** `rest` is work without which the job is not done: writing a stream's record, or committing a batch's output. */
  follow(running: RunningJob | RunningStream, graph: AnyJobGraph, rest: Promise<unknown>): void {
    if (this.isEnding) running.cancel();
    this.running = running;
    this.submittedMs = Date.now();
    this.outlivesClient =
      isStreamGraph(graph) &&
      graph.vertices.some(({ sink }) => sink?.kind === "stream-table" && sink.connector !== "memory");
    this.currentFacts = () => factsOf(running, graph);
    void Promise.allSettled([running.result, rest]).then((parts) => {
      const failed = parts.find((part) => part.status === "rejected");
      return this.end(failed === undefined ? null : { error: failed.reason });
    });
  }

  /** The record goes first, so that no crash can bring back a job whose cancellation was accepted. */
  async cancel(): Promise<void> {
    await this.forget();
    this.isCancelling = true;
    if (this.running === undefined) await this.end({ error: new CancelledError() });
    else this.running.cancel();
  }

  /** Notes that a user is stopping it for good, unless that fails and the job runs on. */
  async whileStopping<T>(stopping: Promise<T>): Promise<T> {
    this.isStopping = true;
    const result = await stopping.catch((error: unknown) => {
      this.isStopping = false;
      throw error;
    });
    await this.ended;
    return result;
  }

  /** Ends it for a shutdown, and leaves its record. A stream that writes a table takes a last checkpoint if it can. */
  async suspend(): Promise<void> {
    const { running } = this;
    this.isSuspended = this.ending === undefined && !this.isCancelling && !this.isStopping;
    const timer = setTimeout(() => running?.cancel(), SUSPENSION_MS);
    if (running === undefined) await this.end({ error: new CancelledError() });
    else if (this.outlivesClient && "stop" in running) running.stop();
    else running.cancel();
    await this.ended;
    clearTimeout(timer);
  }

  async end(failure: { readonly error: unknown } | null): Promise<void> {
    if (this.ending !== undefined) return;
    const facts = this.facts();
    this.currentFacts = constant(facts);
    this.running = this.keptBounds = undefined;
    const error = failure?.error;
    const hasFinished = failure === null && facts.report.state !== "STOPPED";
    // With its lock lost, the job and its record are another job manager's.
    const isResumable = (this.isSuspended && !hasFinished) || isSuperseded(error);
    const isFailure = failure !== null && !(error instanceof CancelledError);
    this.ending = {
      state: isResumable ? "SUSPENDED" : failure === null ? "FINISHED" : isFailure ? "FAILED" : "CANCELED",
      atMs: Date.now(),
      error: isFailure ? { name: (error as Error).name, message: conceal(messageOf(error)) } : undefined,
    };
    if (!isResumable) await this.forget().catch(() => undefined);
    this.resolveEnded();
  }

  private async forget(): Promise<void> {
    await this.removeRecord?.();
    this.removeRecord = undefined;
  }
}

function constant<T>(value: T): () => T {
  return () => value;
}
