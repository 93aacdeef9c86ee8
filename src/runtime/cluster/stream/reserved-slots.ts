import { JobError } from "../../../common/errors.js";
import type { SlotId, SlotNeed } from "../../scheduler/events.js";
import { MAX_THREADS, type SlotHolder, type SlotProvider } from "../slot-pool.js";

const NOTHING: SlotNeed = { total: 0, next: 0 };

/**
 * A stream's regions all run at once, so it takes all of its slots in one go and keeps them through restarts. Two streams
 * that each held a part could wait for each other for ever. Its scheduler is served from those slots.
 */
export class ReservedSlots implements SlotProvider, SlotHolder {
  readonly isStream = true;
  private reserved: readonly SlotId[] = [];
  private free: SlotId[] = [];
  private waiting: { readonly job: SlotHolder; readonly count: number } | null = null;

  constructor(
    private readonly pool: SlotProvider,
    readonly maxSlots: number,
    readonly warn: (message: string) => void,
  ) {
    const available = pool.maxSlots;
    if (maxSlots <= available) return;
    throw new JobError(
      `The stream needs ${maxSlots} slots, since all of its tasks run at once, but only ${available} ` +
        `${available === 1 ? "is" : "are"} available. ` +
        `${maxSlots > MAX_THREADS ? "Lower" : `Allow ${maxSlots} slots, or lower`} the parallelism.`,
    );
  }

  reserve(): void {
    this.pool.declare(this, { total: this.maxSlots, next: this.maxSlots }, []);
  }

  release(): void {
    this.pool.declare(this, NOTHING, this.reserved);
  }

  grant(slots: readonly SlotId[]): void {
    this.reserved = slots;
    this.free = [...slots];
    this.serve();
  }

  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void {
    this.free.push(...returned);
    this.waiting = need.next > 0 ? { job, count: need.next } : null;
    this.serve();
  }

  private serve(): void {
    const { waiting } = this;
    if (waiting === null || waiting.count > this.free.length) return;
    this.waiting = null;
    waiting.job.grant(this.free.sort((a, b) => a - b).splice(0, waiting.count));
  }
}
