import type { Socket } from "node:net";
import { messageOf, WeirError } from "../../../common/errors.js";
import { asClause } from "../../../common/sentences.js";
import { MAX_TIMER_MS } from "../../../common/timer.js";
import { heartbeat } from "../../../options/cluster-options.js";
import type { Settings } from "../../../options/option.js";
import { encodeMessage, HEADER_BYTES, MAX_FRAME_BYTES, MessageReader } from "./wire.js";

const HEARTBEAT = new Uint8Array(HEADER_BYTES);

export interface Pulse {
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

export function pulseOf(settings: Settings): Pulse {
  const intervalMs = heartbeat.interval.read(settings);
  const timeoutMs = heartbeat.timeout.read(settings);
  if (intervalMs >= 1 && timeoutMs >= 2 * intervalMs && timeoutMs <= MAX_TIMER_MS) return { intervalMs, timeoutMs };
  throw new WeirError(
    `'${heartbeat.interval.key}' must be at least 1 ms, and '${heartbeat.timeout.key}' from twice that to 24 days.`,
  );
}

export interface Listener {
  /** Throwing closes the connection. */
  message(message: unknown): void;
  /** Called once, and last. `reason` speaks of the other end as "it". */
  closed(reason: string): void;
}

/** The largest message in each direction. */
export interface Limits {
  readonly receivedBytes?: number;
  readonly sentBytes?: number;
}

/** Messages in order over one socket, with heartbeats both ways. Whatever goes wrong closes it, and nothing else. */
export class Connection<Outgoing> {
  private readonly reader: MessageReader;
  private readonly ticker: NodeJS.Timeout;
  /** Counted in beats and not read from a clock, so that time for which this process was held up is not held against the other. */
  private silentMs = 0;
  private isClosed = false;

  constructor(
    private readonly socket: Socket,
    private readonly pulse: Pulse,
    private readonly listener: Listener,
    private readonly limits: Limits = {},
  ) {
    this.reader = new MessageReader(limits.receivedBytes ?? MAX_FRAME_BYTES);
    this.ticker = setInterval(() => this.beat(), pulse.intervalMs).unref();
    socket.setNoDelay(true).setTimeout(0);
    socket.on("data", (chunk) => this.receive(chunk));
    socket.on("error", (error) => this.close(`its connection broke (${error.message})`));
    for (const event of ["end", "close"]) socket.on(event, () => this.close("it closed its connection"));
    socket.resume();
  }

  /** Roughly. */
  get lastHeardMs(): number {
    return Date.now() - this.silentMs;
  }

  liftLimit(): void {
    this.reader.maxBytes = MAX_FRAME_BYTES;
  }

  /** Throws if the message cannot be encoded, and drops it if the connection is closed. */
  send(message: Outgoing): void {
    const { socket } = this;
    if (!socket.writable) return;
    const pieces = encodeMessage(message, { maxBytes: this.limits.sentBytes });
    // What is sent in one turn of the event loop leaves in one system call.
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    for (const piece of pieces) socket.write(piece);
  }

  /** Settles when the system has taken all that was sent, or the connection has closed. */
  flushed(): Promise<void> {
    return new Promise((resolve) => (this.socket.writable ? this.socket.write(HEARTBEAT, () => resolve()) : resolve()));
  }

  /** What was sent still arrives. The connection closes when the other end has read it. */
  end(): void {
    this.socket.end();
  }

  close(reason: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.ticker);
    this.socket.destroy();
    this.listener.closed(reason);
  }

  private receive(chunk: Uint8Array): void {
    this.silentMs = 0;
    try {
      for (const message of this.reader.read(chunk)) {
        if (this.isClosed) return;
        this.listener.message(message);
      }
    } catch (error) {
      this.close(`it sent a bad message (${asClause(messageOf(error))})`);
    }
  }

  private beat(): void {
    const { intervalMs, timeoutMs } = this.pulse;
    if (this.silentMs >= timeoutMs) return this.close(`it sent no heartbeat for ${timeoutMs / 1000} s`);
    this.silentMs += intervalMs;
    if (this.socket.writable) this.socket.write(HEARTBEAT);
  }
}
