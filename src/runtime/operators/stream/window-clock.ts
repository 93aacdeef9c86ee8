import { MS_PER_DAY } from "../../../data/time/calendar.js";
import { type TimeZone, timeZoneNamed, toLocal } from "../../../data/time/zones.js";
import type { TimeAttribute } from "../../../planner/stream-operators.js";
import { END_OF_TIME, type StreamOperatorContext } from "./stream-operator.js";

/** Time on the scale of windows' bounds, which is local time for a TIMESTAMP_LTZ. */
export class WindowClock {
  private readonly zone: TimeZone | null;

  constructor(
    private readonly domain: TimeAttribute["domain"],
    isLocalTime: boolean,
    private readonly context: StreamOperatorContext,
  ) {
    this.zone = isLocalTime ? timeZoneNamed(context.timeZone) : null;
  }

  static of({ column, domain }: TimeAttribute, context: StreamOperatorContext): WindowClock {
    return new WindowClock(domain, column.type.kind === "TIMESTAMP_LTZ", context);
  }

  /** Windows that end at this time or before have closed. The end of the input closes all, in either domain. */
  closedUpTo(nowMs = this.context.nowMs()): number {
    const { watermark } = this.context;
    if (watermark === END_OF_TIME) return END_OF_TIME;
    const firstToCome = this.domain === "event" ? watermark + 1 : nowMs;
    return this.zone === null || !Number.isFinite(firstToCome) ? firstToCome : earliestLocal(firstToCome, this.zone);
  }

  /** The same for a batch with these times. In processing time the clock is not read again, so no row is late. */
  closedFor(times: ArrayLike<number>): number {
    return this.closedUpTo(times[0]);
  }

  windowTime(timeMs: number): number {
    return this.zone === null ? timeMs : toLocal(timeMs, this.zone);
  }
}

/** The earliest time that the zone's clocks show from an instant on. An hour that they will repeat is not over. */
function earliestLocal(instantMs: number, zone: TimeZone): number {
  const offset = zone.offsetAt(instantMs);
  const setBack = offset - zone.offsetAt(instantMs + MS_PER_DAY);
  if (setBack <= 0 || zone.offsetAt(instantMs + setBack) === offset) return instantMs + offset;
  let [before, after] = [instantMs, instantMs + setBack];
  while (after - before > 1) {
    const middle = before + Math.floor((after - before) / 2);
    if (zone.offsetAt(middle) === offset) before = middle;
    else after = middle;
  }
  return toLocal(after, zone);
}
