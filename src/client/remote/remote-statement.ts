import type { IncomingMessage } from "node:http";
import { CancelledError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { onAbort } from "../../common/abort.js";
import { type JobObserver } from "../job.js";
import type { Outcome, ResultSet } from "../outcome.js";
import { decodeMessages } from "./frames.js";
import { type ResultHead, reviveError, type StatementEvent } from "./protocol.js";
import { type RestClient, silence, SILENCE_MS } from "./rest-client.js";

/** Follows the answer to one statement: tells the observer its events, and reads rows no faster than they are taken. */
export class RemoteStatement {
  readonly outcome: Promise<Outcome>;
  /** Resolves when the job manager has said its last word. */
  readonly ended: Promise<void>;
  private giveOutcome!: (outcome: Outcome) => void;
  private offered: Batch | undefined;
  private ending: { readonly error?: Error } | undefined;
  private isAbandoned = false;
  /** The id of a job that does not end with this connection. */
  private lastingJob: string | undefined;
  /** Wakes whichever of the reader and the taker waits for the other. */
  private wake: () => void = () => undefined;

  constructor(
    private readonly client: RestClient,
    private readonly path: string,
    private readonly response: IncomingMessage,
    private readonly observer: JobObserver & { readonly onJob?: (id: string) => void },
    signal: AbortSignal | undefined,
  ) {
    const head = new Promise<Outcome>((resolve) => (this.giveOutcome = resolve));
    this.ended = this.follow().then((error) => {
      this.ending = { error };
      stopListening?.();
      this.wake();
    });
    const stopListening = signal && onAbort(signal, () => this.abandon("stop"));
    const failure = this.ended.then(() => (this.ending?.error ? Promise.reject(this.ending.error) : null));
    this.outcome = Promise.race([head, failure]);
  }

  /** Drops the rows still to come, and asks the job manager to end the statement, unless it does so anyway. */
  abandon(request?: "stop" | "cancel"): void {
    this.isAbandoned = true;
    this.offered = undefined;
    this.wake();
    if (request !== undefined) this.ask(request);
  }

  private ask(request: "stop" | "cancel"): void {
    if (this.ending !== undefined) return;
    // If this fails, the statement has either ended or is about to notice that the job manager has gone.
    this.client.call("POST", `${this.path}/${request}`).catch(() => undefined);
  }

  private async follow(): Promise<Error | undefined> {
    try {
      for await (const message of decodeMessages(this.chunks())) {
        if (message.kind === "done") return undefined;
        if (message.kind === "error") return reviveError(message.error);
        if (message.kind === "batch") await this.offer(message.batch);
        else this.tell(message);
      }
      return this.lost("it closed it.");
    } catch (error) {
      return error as Error;
    }
  }

  /** Silence counts only while we are listening. */
  private async *chunks(): AsyncGenerator<Uint8Array> {
    const watch = (): NodeJS.Timeout => setTimeout(() => this.response.destroy(silence()), SILENCE_MS);
    let timer = watch();
    try {
      for await (const chunk of this.response) {
        clearTimeout(timer);
        yield chunk as Buffer;
        timer = watch();
      }
    } catch (error) {
      throw this.lost((error as NodeJS.ErrnoException).code === "ECONNRESET" ? "it went away." : error);
    } finally {
      clearTimeout(timer);
    }
  }

  private lost(cause: unknown): Error {
    const job = this.lastingJob;
    return this.client.lost(cause, job && ` Job ${job} may run on, or be resumed: see \`weir list\`.`);
  }

  private async offer(batch: Batch): Promise<void> {
    if (this.isAbandoned) return;
    this.offered = batch;
    this.wake();
    while (this.offered !== undefined) await this.turn();
  }

  private turn(): Promise<void> {
    return new Promise((resolve) => (this.wake = resolve));
  }

  private tell(event: StatementEvent): void {
    const { observer } = this;
    switch (event.kind) {
      case "job":
        if (event.outlivesClient) this.lastingJob = event.id;
        return observer.onJob?.(event.id);
      case "plan":
        return observer.onPlan?.(event.regions);
      case "progress":
        return observer.onProgress?.(event.progress);
      case "stream-progress":
        return observer.onStreamProgress?.(event.progress);
      case "failure":
        return observer.onFailure?.(event.failure);
      case "warning":
        return observer.onWarning?.(event.message);
      case "notice":
        return observer.onNotice?.(event.message);
      case "stopping":
        return observer.onStopping?.(() => this.ask("cancel"));
      case "report":
        return observer.onEnd?.(event.report);
      case "result":
        return this.giveOutcome(this.resultOf(event));
      default:
        return;
    }
  }

  private resultOf({ columns, timeZone, preformatted, stream }: ResultHead): ResultSet {
    return {
      columns,
      timeZone,
      preformatted,
      stream: stream && { ...stream, ended: this.ended },
      batches: this.batches(),
      release: () => this.abandon("cancel"),
    };
  }

  private async *batches(): AsyncGenerator<Batch> {
    try {
      while (this.ending === undefined) {
        const batch = this.offered;
        if (batch === undefined) {
          await this.turn();
        } else {
          this.offered = undefined;
          this.wake();
          yield batch;
        }
      }
      if (this.ending.error !== undefined) throw this.ending.error;
      if (this.isAbandoned) throw new CancelledError();
    } finally {
      this.abandon("cancel");
      await this.ended;
    }
  }
}
