import type { SlotId, SlotNeed } from "../scheduler/events.js";

/** Supplies what it can of what jobs declare. */
export interface SlotProvider {
  /** No job is ever granted more than this. */
  readonly maxSlots: number;
  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void;
}

export interface SlotHolder {
  /** Uses up the job's declaration. May be called from within `declare`. */
  grant(slots: readonly SlotId[]): void;
  /** A stream may keep its slots for ever. */
  readonly isStream?: boolean;
  /** Passes on why the job has to wait. */
  warn?(message: string): void;
}

/** Each thread has a heap of its own, and each pair in a region has a link, so more would only exhaust the machine. */
export const MAX_THREADS = 256;

/** How far beyond the cores an uncapped pool goes, so that short jobs need not wait behind long ones. */
const OVERCOMMIT = 4;

/**
 * Shares one process's slots among its jobs. A region's slots are granted all at once or not at all, so jobs cannot
 * deadlock, and jobs are served in turn, so a wide region is not starved by narrow ones. Streams count against
 * the cap, but not against the cores.
 */
export class SlotPool implements SlotProvider {
  readonly maxSlots: number;
  private readonly holders = new Map<SlotId, SlotHolder>();
  /** In order of arrival. */
  private readonly waiting = new Map<SlotHolder, SlotNeed>();
  private isGranting = false;

  constructor(
    private readonly cap: number | undefined,
    private readonly cores: number,
  ) {
    this.maxSlots = Math.min(cap ?? Infinity, MAX_THREADS);
  }

  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void {
    for (const slot of returned) this.holders.delete(slot);
    if (need.next > 0) this.waiting.set(job, need);
    else this.waiting.delete(job);
    if (this.isGranting) return;
    this.isGranting = true;
    try {
      while (this.grantNext());
    } finally {
      this.isGranting = false;
    }
  }

  private grantNext(): boolean {
    const ofStreams = [...this.holders.values()].filter((holder) => holder.isStream).length;
    const ofBatches = this.holders.size - ofStreams;
    for (const [job, { next }] of this.waiting) {
      // Waiting for a stream's end may take for ever, so others go ahead.
      if (ofStreams > 0 && ofStreams + next > this.maxSlots) {
        job.warn?.(`The job waits for a stream to end: streams hold too many of the ${this.maxSlots} slots.`);
        continue;
      }
      const isRunning = [...this.holders.values()].includes(job);
      const isDue = job.isStream || ofBatches + next <= this.limitFor(isRunning);
      if (ofBatches === 0 || (isDue && this.holders.size + next <= this.maxSlots)) {
        this.waiting.delete(job);
        job.grant(this.take(next, job));
        return true;
      }
      // A job that is only held to its share of the cores keeps nobody waiting.
      if (this.cap !== undefined || !isRunning) return false;
    }
    return false;
  }

  private limitFor(isRunning: boolean): number {
    return Math.min(this.maxSlots, this.cap ?? (isRunning ? this.cores : OVERCOMMIT * this.cores));
  }

  /** The lowest numbers, whose threads are the warmest. */
  private take(count: number, job: SlotHolder): SlotId[] {
    const slots: SlotId[] = [];
    for (let slot = 0; slots.length < count; slot++) if (!this.holders.has(slot)) slots.push(slot);
    for (const slot of slots) this.holders.set(slot, job);
    return slots;
  }
}
