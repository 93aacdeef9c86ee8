import { assert } from "../../common/assert.js";
import type { Batch } from "../../data/batch.js";

/** How many elements a channel may have under way or unread. */
export const CREDITS = 4;

/** One producer's line to one consumer. */
export interface ChannelId {
  readonly edge: number;
  readonly producer: number;
  readonly consumer: number;
}

/** What a channel carries, in order. Events travel in line with the batches. */
export type Element = { readonly kind: "batch"; readonly batch: Batch } | { readonly kind: "end" } | StreamEvent;

/** A stream's channel has no `end`: after the last watermark, it goes on carrying barriers. */
export type StreamEvent =
  | { readonly kind: "watermark"; readonly watermark: number }
  | { readonly kind: "idleness"; readonly isIdle: boolean }
  | Barrier;

/** Parts the rows that a checkpoint holds from those that follow. */
export interface Barrier {
  readonly kind: "barrier";
  readonly checkpoint: number;
  /** Where state is to be written. Without it, sinks prepare their output and nothing is stored. */
  readonly directory: string | null;
  /** No rows follow. */
  readonly isFinal: boolean;
}

/** What a consumer sends back: room for one more element, or that it wants no more. */
export type Feedback = { readonly kind: "credit" } | { readonly kind: "stop" };

/** The producer's end. It never blocks: the task waits while `isBackedUp`, which bounds the backlog. */
export class OutputChannel {
  isStopped = false;
  private credits = CREDITS;
  private backlog: Element[] = [];

  constructor(
    private readonly transmit: (element: Element) => void,
    private readonly onChange: () => void,
  ) {}

  get isBackedUp(): boolean {
    return this.backlog.length > 0;
  }

  send(element: Element): void {
    if (this.isStopped) return;
    this.backlog.push(element);
    this.flush();
  }

  receive(feedback: Feedback): void {
    if (feedback.kind === "credit") {
      this.credits++;
      this.flush();
    } else {
      this.isStopped = true;
      this.backlog = [];
    }
    this.onChange();
  }

  private flush(): void {
    while (this.credits > 0 && this.backlog.length > 0) {
      this.credits--;
      this.transmit(this.backlog.shift()!);
    }
  }
}

/** The consumer's end. */
export class InputChannel {
  isEnded = false;
  private unread: Element[] = [];

  constructor(
    private readonly transmit: (feedback: Feedback) => void,
    private readonly onChange: () => void,
  ) {}

  receive(element: Element): void {
    if (this.isEnded) return;
    assert(this.unread.length < CREDITS, "an element is sent only with credit");
    this.unread.push(element);
    this.onChange();
  }

  poll(): Batch | undefined {
    const element = this.pollElement();
    return element?.kind === "batch" ? element.batch : undefined;
  }

  pollElement(): Exclude<Element, { kind: "end" }> | undefined {
    const element = this.unread.shift();
    if (element === undefined) return undefined;
    if (element.kind === "end") {
      this.isEnded = true;
      return undefined;
    }
    this.transmit({ kind: "credit" });
    return element;
  }

  stop(): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.unread = [];
    this.transmit({ kind: "stop" });
  }
}
