import { required } from "../../common/assert.js";
import { type ChannelId, type Element, type Feedback, InputChannel, OutputChannel } from "./channel.js";
import { decodeFrame } from "./decode-frame.js";
import { encodeFrame } from "./encode-frame.js";

/** What crosses between two slots. A batch goes as a frame, which holds its rows and nothing more. */
export interface Packet {
  readonly channel: string;
  readonly content: Exclude<Element, { kind: "batch" }> | Feedback | { kind: "frame"; frame: Uint8Array };
}

/** The last that a link to another process gives, if its connection fails. */
export interface Breakdown {
  readonly failure: string;
}

/** An ordered, reliable connection to another slot, such as a `MessagePort`. */
export interface Link {
  postMessage(packet: Packet): void;
  on(event: "message", listener: (packet: Packet | Breakdown) => void): unknown;
  close(): void;
}

/** Connects the channels of one region's tasks in one slot, to each other and to the region's other slots. */
export class Switchboard {
  private readonly inputs = new Map<string, InputChannel>();
  private readonly outputs = new Map<string, OutputChannel>();

  /** Open every channel before returning to the event loop, since packets may already be waiting. */
  constructor(
    private readonly links: ReadonlyMap<number, Link>,
    onBreakdown: (failure: string) => void,
  ) {
    for (const link of links.values()) {
      link.on("message", (packet) => {
        if ("failure" in packet) return onBreakdown(packet.failure);
        const { channel, content } = packet;
        this.deliver(
          channel,
          content.kind === "frame" ? { kind: "batch", batch: decodeFrame(content.frame) } : content,
        );
      });
    }
  }

  openInput(id: ChannelId, producerSlot: number, onChange: () => void): InputChannel {
    const channel = new InputChannel(this.transmitter(id, producerSlot), onChange);
    this.inputs.set(keyOf(id), channel);
    return channel;
  }

  openOutput(id: ChannelId, consumerSlot: number, onChange: () => void): OutputChannel {
    const channel = new OutputChannel(this.transmitter(id, consumerSlot), onChange);
    this.outputs.set(keyOf(id), channel);
    return channel;
  }

  /** What was already sent still arrives. */
  close(): void {
    for (const link of this.links.values()) link.close();
  }

  private transmitter(id: ChannelId, slot: number): (content: Element | Feedback) => void {
    const channel = keyOf(id);
    const link = this.links.get(slot);
    if (link === undefined) return (content) => this.deliver(channel, content);
    // Copied and not transferred: the first detached buffer makes V8 check every typed array access in that thread.
    return (content) =>
      link.postMessage({
        channel,
        content: content.kind === "batch" ? { kind: "frame", frame: encodeFrame(content.batch) } : content,
      });
  }

  private deliver(channel: string, content: Element | Feedback): void {
    if (content.kind === "credit" || content.kind === "stop") required(this.outputs, channel).receive(content);
    else required(this.inputs, channel).receive(content);
  }
}

function keyOf({ edge, producer, consumer }: ChannelId): string {
  return `${edge}/${producer}/${consumer}`;
}
