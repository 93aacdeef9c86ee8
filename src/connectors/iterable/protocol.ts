/** The caller's thread and a slot's talk over a BroadcastChannel, since its name, unlike a port, fits in a job graph. */
import { BroadcastChannel } from "node:worker_threads";
import type { Batch } from "../../data/batch.js";

/** Allows so many more batches to be sent. */
export type Credit = number;

export type Delivery =
  | { readonly kind: "batch"; readonly batch: Batch }
  | { readonly kind: "end" }
  | { readonly kind: "failure"; readonly message: string };

/** How many batches may be on their way or waiting to be read. */
export const WINDOW: Credit = 4;

/** Hands the messages of a channel to one consumer. */
export class Mailbox<Incoming, Outgoing> {
  private readonly channel: BroadcastChannel;
  private readonly waiting: Incoming[] = [];
  private wake: (() => void) | undefined;

  constructor(name: string) {
    this.channel = new BroadcastChannel(name);
    this.channel.onmessage = (event) => {
      this.waiting.push((event as { data: Incoming }).data);
      this.wake?.();
    };
  }

  get isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  async receive(): Promise<Incoming> {
    if (this.isEmpty) await new Promise<void>((resolve) => (this.wake = resolve));
    return this.waiting.shift()!;
  }

  send(message: Outgoing): void {
    this.channel.postMessage(message);
  }

  close(): void {
    this.channel.close();
  }
}
