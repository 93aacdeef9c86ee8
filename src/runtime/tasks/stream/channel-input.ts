import type { Element, InputChannel } from "../../exchange/channel.js";
import { END_OF_TIME, NO_WATERMARK } from "../../operators/stream/stream-operator.js";
import type { InputItem, StreamInput } from "./stream-input.js";
import { type Lane, WatermarkValve } from "./watermark-valve.js";

interface ChannelLane extends Lane {
  readonly channel: InputChannel;
  readonly input: number;
  /** It has given a barrier that others have yet to give. */
  isBlocked: boolean;
}

/**
 * Merges a task's channels and aligns their barriers. Every source of a region gives every barrier, even that of a
 * checkpoint which was given up, so the next barrier is the same on all channels.
 */
export class ChannelInput implements StreamInput {
  private readonly lanes: readonly ChannelLane[];
  private readonly valve = new WatermarkValve<ChannelLane>();
  private readonly ready: InputItem[] = [];
  private turn = 0;
  private blocked = 0;

  constructor(inputs: readonly (readonly InputChannel[])[]) {
    this.lanes = inputs.flatMap((channels, input) =>
      channels.map((channel) => ({ channel, input, watermark: NO_WATERMARK, isIdle: false, isBlocked: false })),
    );
    for (const lane of this.lanes) this.valve.lanes.add(lane);
  }

  poll(): InputItem | undefined {
    for (let untried = this.lanes.length; this.ready.length === 0 && untried > 0; untried--) {
      const lane = this.lanes[this.turn];
      this.turn = (this.turn + 1) % this.lanes.length;
      while (this.ready.length === 0 && !lane.isBlocked) {
        const element = lane.channel.pollElement();
        if (element === undefined) break;
        this.take(element, lane);
      }
    }
    return this.ready.shift();
  }

  private take(element: Exclude<Element, { kind: "end" }>, lane: ChannelLane): void {
    const { valve, ready } = this;
    switch (element.kind) {
      case "batch":
        return void ready.push({ ...element, input: lane.input });
      case "barrier":
        lane.isBlocked = true;
        if (++this.blocked < this.lanes.length) return;
        this.blocked = 0;
        for (const each of this.lanes) each.isBlocked = false;
        return void ready.push(element);
      case "idleness":
        lane.isIdle = element.isIdle;
        break;
      case "watermark":
        if (element.watermark === END_OF_TIME) valve.lanes.delete(lane);
        else valve.raise(lane, element.watermark);
        if (valve.lanes.size === 0) return void ready.push(element);
    }
    ready.push(...valve.changes());
  }
}
