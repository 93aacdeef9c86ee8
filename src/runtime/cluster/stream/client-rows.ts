import type { Batch } from "../../../data/batch.js";
import type { Feedback } from "../../exchange/channel.js";
import { decodeFrame } from "../../exchange/decode-frame.js";

interface Delivery {
  readonly frame: Uint8Array;
  /** `null` once the credit for it has been returned. */
  reply: ((feedback: Feedback) => void) | null;
}

/** Rows on their way to the client. A task gets its credit back when the client takes the batch. */
export class ClientRows implements AsyncIterable<Batch> {
  private unread: Delivery[] = [];
  private wake: (() => void) | undefined;
  private isEnded = false;
  private isAbandoned = false;
  private isUnlimited = false;

  push(frame: Uint8Array, reply: (feedback: Feedback) => void): void {
    if (this.isAbandoned) return reply({ kind: "stop" });
    const delivery = { frame, reply };
    this.unread.push(delivery);
    if (this.isUnlimited) returnCredit(delivery);
    this.wake?.();
  }

  /** Takes whatever is still under way, so that a client that is not reading cannot keep the job from stopping. */
  unblock(): void {
    this.isUnlimited = true;
    this.unread.forEach(returnCredit);
  }

  /** Undoes `unblock`. */
  limit(): void {
    this.isUnlimited = false;
  }

  end(): void {
    this.isEnded = true;
    this.wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Batch> {
    try {
      while (this.unread.length > 0 || !this.isEnded) {
        const delivery = this.unread.shift();
        if (delivery === undefined) {
          await new Promise<void>((resolve) => (this.wake = resolve));
        } else {
          returnCredit(delivery);
          yield decodeFrame(delivery.frame);
        }
      }
    } finally {
      this.isAbandoned = true;
      this.unblock();
      this.unread = [];
    }
  }
}

function returnCredit(delivery: Delivery): void {
  delivery.reply?.({ kind: "credit" });
  delivery.reply = null;
}
