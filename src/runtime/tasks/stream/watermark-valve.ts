import type { StreamEvent } from "../../exchange/channel.js";
import { NO_WATERMARK } from "../../operators/stream/stream-operator.js";

/** A split or a channel. */
export interface Lane {
  watermark: number;
  isIdle: boolean;
}

/** Makes one watermark of many: the lowest among the lanes that are neither idle nor finished. */
export class WatermarkValve<L extends Lane> {
  /** Finished lanes are taken out. */
  readonly lanes = new Set<L>();
  highest = NO_WATERMARK;
  private watermark = NO_WATERMARK;
  private isIdle = false;

  /** The search may end at any lane that is no further than `floor`. */
  slowest(floor = NO_WATERMARK): L | undefined {
    let slowest: L | undefined;
    for (const lane of this.lanes) {
      if (!lane.isIdle && (slowest === undefined || lane.watermark < slowest.watermark)) slowest = lane;
      if (slowest !== undefined && slowest.watermark <= floor) break;
    }
    return slowest;
  }

  raise(lane: L, watermark: number): void {
    lane.watermark = Math.max(lane.watermark, watermark);
    this.highest = Math.max(this.highest, watermark);
  }

  /** What has changed since the last call. With no lane left it gives the highest, whichever lane went idle last. */
  changes(): StreamEvent[] {
    const slowest = this.slowest(this.watermark);
    const events: StreamEvent[] = [];
    const watermark = slowest?.watermark ?? this.highest;
    if (watermark > this.watermark) events.push({ kind: "watermark", watermark: (this.watermark = watermark) });
    if (this.isIdle !== (slowest === undefined))
      events.push({ kind: "idleness", isIdle: (this.isIdle = !this.isIdle) });
    return events;
  }
}
