import { pause } from "../stream-support.js";

/** Waking more often would only make batches smaller. */
const MIN_PAUSE_MS = 10;

/** Allows so many rows a second, and the first at once. After a stall, it makes up for at most a second. */
export class Pace {
  private allowed = 1;
  private checkedMs = performance.now();

  constructor(private readonly perSecond: number) {}

  /** How many of `wanted` rows may go now. */
  take(wanted: number): number {
    const nowMs = performance.now();
    this.allowed = Math.min(this.perSecond + 1, this.allowed + ((nowMs - this.checkedMs) * this.perSecond) / 1000);
    this.checkedMs = nowMs;
    const granted = Math.min(wanted, Math.floor(this.allowed));
    this.allowed -= granted;
    return granted;
  }

  /** Lasts until there is at least one more row to take. */
  wait(signal?: AbortSignal): Promise<void> {
    return pause(Math.max(MIN_PAUSE_MS, Math.ceil(((1 - this.allowed) * 1000) / this.perSecond)), signal);
  }
}
