import type { SlotId, SlotNeed } from "../../scheduler/events.js";

/** Each thread has a heap of its own, and each pair in a region has a link, so more would only exhaust the machine. */
export const MAX_THREADS = 256;

/** Supplies what it can of what a job's scheduler declares. */
export interface SlotProvider {
  /** No job is ever granted more than this. It is `Infinity` where task managers may still come. */
  readonly maxSlots: number;
  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void;
  /** What keeps a job that runs nothing from going on. */
  waitingFor?(job: SlotHolder): string | null;
}

/** A job that takes slots a region at a time, and gives each back as soon as it is idle. */
export interface SlotHolder {
  /** Uses up the job's declaration. May be called from within `declare`. */
  grant(slots: readonly SlotId[]): void;
  /** Passes on why the job has to wait for more than its turn. */
  warn?(message: string): void;
  /** How long it may wait like that before `starve` is called. */
  readonly patienceMs?: number;
  starve?(message: string): void;
}

/** A job that runs all of its tasks at once, perhaps for ever. It is offered slots, and takes those that it will use. */
export interface StreamHolder {
  /** How many it may have, counting those that it holds. If it holds more, it should give them up. */
  offer(slots: number): void;
  /** These were on a task manager that is gone. */
  revoke(slots: readonly SlotId[]): void;
}

export interface StreamNeed {
  /** Fewer slots are of no use. */
  readonly min: number;
  readonly max: number;
  /** It takes what is there, but no task manager should be started for more than `min`. */
  readonly isReactive?: boolean;
}
