import { startTimer } from "../../../common/timer.js";
import type { Outgoing } from "../records/write-batch.js";
import type { Producer, Queue } from "./producer.js";

/** Holds upserts back for a while, so that only the last of each key is sent. */
export class LatestByKey {
  private readonly held = new Map<string, readonly [Queue, Outgoing, number]>();
  private timer?: NodeJS.Timeout;
  /** What went wrong when the timer sent, for the next call to throw. */
  private failure?: Error;

  constructor(
    private readonly producer: Producer,
    private readonly maxRows: number,
    private readonly intervalMs: number,
  ) {}

  append(queue: Queue, messages: Outgoing, row: number): void {
    if (this.failure !== undefined) throw this.failure;
    const { bytes, starts, ends } = messages.keys ?? messages.values;
    const key =
      starts[row] < 0
        ? ""
        : ` ${Buffer.from(bytes.buffer, bytes.byteOffset).toString("latin1", starts[row], ends[row])}`;
    this.held.set(queue.topic + key, [queue, messages, row]);
    if (this.held.size >= this.maxRows) this.release();
    else this.timer ??= startTimer(this.intervalMs, () => void this.sendOnTime());
  }

  /** Hands all to the producer. */
  release(): void {
    if (this.failure !== undefined) throw this.failure;
    this.stop();
    for (const message of this.held.values()) this.producer.append(...message);
    this.held.clear();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async sendOnTime(): Promise<void> {
    try {
      this.release();
      await this.producer.send();
    } catch (error) {
      this.failure = error as Error;
    }
  }
}
