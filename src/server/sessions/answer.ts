import type { ServerResponse } from "node:http";
import { changesOfSlice } from "../../client/changelog.js";
import type { ResultSet } from "../../client/outcome.js";
import { portableText } from "../../client/portable-text.js";
import { encodeMessage, FRAMES } from "../../client/remote/frames.js";
import { PING_MS, type StatementEvent } from "../../client/remote/protocol.js";
import type { Batch } from "../../data/batch.js";
import { ROW_KIND_NAMES } from "../../data/row-kind.js";

const JSON_LINES = "application/x-ndjson";

/** Each of these is outdated by the next, so a client that lags behind can do without. */
const PASSING: readonly StatementEvent["kind"][] = ["ping", "progress", "stream-progress"];

/** The answer to one statement, as frames for Weir's client or as lines of JSON for any other. */
export class Answer {
  /** Resolves when the answer has been sent in full, or the client has gone. */
  readonly closed: Promise<void>;
  private readonly isFramed: boolean;
  private wake: (() => void) | undefined;

  constructor(
    private readonly response: ServerResponse,
    accept: string | undefined,
  ) {
    this.isFramed = accept === FRAMES;
    response.setHeader("content-type", this.isFramed ? FRAMES : JSON_LINES).flushHeaders();
    // These also show up a client whose machine has vanished.
    const pings = setInterval(() => this.send({ kind: "ping" }), PING_MS);
    this.closed = new Promise<void>((resolve) => (response.destroyed ? resolve() : response.once("close", resolve)));
    response.on("drain", () => this.wake?.());
    void this.closed.then(() => {
      clearInterval(pings);
      this.wake?.();
    });
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  /** Whether the client went before the last event. */
  get isDeserted(): boolean {
    return this.response.destroyed && !this.response.writableEnded;
  }

  send(event: StatementEvent): void {
    if (this.response.writableNeedDrain && PASSING.includes(event.kind)) return;
    this.write(this.isFramed ? encodeMessage(event) : [`${JSON.stringify(event)}\n`]);
  }

  sendRows(batch: Batch, result: ResultSet): void {
    this.write(this.isFramed ? encodeMessage({ kind: "batch", batch }) : [rowsLine(batch, result)]);
  }

  /** Resolves when the client can take more, or `signal` says that it need not. */
  async drained(signal: AbortSignal): Promise<void> {
    if (!this.isOpen || !this.response.writableNeedDrain || signal.aborted) return;
    await new Promise<void>((resolve) => signal.addEventListener("abort", (this.wake = () => resolve())));
    signal.removeEventListener("abort", this.wake!);
  }

  end(last: StatementEvent): void {
    this.send(last);
    if (this.isOpen) this.response.end();
  }

  private write(pieces: readonly (Uint8Array | string)[]): void {
    if (this.isOpen) for (const piece of pieces) this.response.write(piece);
  }
}

function rowsLine(batch: Batch, result: ResultSet): string {
  const rows = changesOfSlice(batch, result).map(({ kind, values }) => ({
    kind: ROW_KIND_NAMES[kind],
    fields: values.map((value, at) => (value === null ? null : portableText(value, result.columns[at].type))),
  }));
  return `${JSON.stringify({ kind: "rows", rows })}\n`;
}
