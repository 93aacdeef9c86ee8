import { required } from "../../../common/assert.js";
import type { SlotId, SlotNeed } from "../../scheduler/events.js";
import { type GroupSizes, sizesOf } from "../resources/place-groups.js";
import type { SlotHolder, SlotProvider } from "../resources/slot-holder.js";

/** A stream's regions all run at once, so it keeps its slots through restarts. Its scheduler is served from those. */
export class ReservedSlots implements SlotProvider {
  readonly maxSlots: number;
  private readonly groupOf = new Map<SlotId, string>();
  private readonly free = new Map<string, SlotId[]>();
  /** The group of each slot that has yet to be replaced. */
  private readonly lost: string[] = [];
  private waiting: { readonly job: SlotHolder; readonly need: SlotNeed } | null = null;

  constructor(byGroup: ReadonlyMap<string, readonly SlotId[]>) {
    for (const [group, slots] of byGroup) {
      this.free.set(group, [...slots]);
      for (const slot of slots) this.groupOf.set(slot, group);
    }
    this.maxSlots = this.groupOf.size;
  }

  get all(): ReadonlySet<SlotId> {
    return new Set(this.groupOf.keys());
  }

  get sizes(): GroupSizes {
    return sizesOf(this.groupOf.values());
  }

  declare(job: SlotHolder, need: SlotNeed, returned: readonly SlotId[]): void {
    for (const slot of returned) if (this.groupOf.has(slot)) this.freeOf(slot).push(slot);
    this.waiting = need.next > 0 ? { job, need } : null;
    this.serve();
  }

  revoke(slots: readonly SlotId[]): void {
    for (const slot of slots.filter((each) => this.groupOf.has(each))) {
      const free = this.freeOf(slot);
      if (free.includes(slot)) free.splice(free.indexOf(slot), 1);
      this.lost.push(required(this.groupOf, slot));
      this.groupOf.delete(slot);
    }
  }

  /** Takes those that it does not have yet. */
  replaceLost(slots: readonly SlotId[]): void {
    const fresh = slots.filter((slot) => !this.groupOf.has(slot));
    for (const slot of fresh.slice(0, this.lost.length)) {
      this.groupOf.set(slot, this.lost.shift()!);
      this.freeOf(slot).push(slot);
    }
    this.serve();
  }

  /** The batch that feeds a lookup join borrows from any group. */
  private serve(): void {
    const { waiting } = this;
    const lists = [...this.free.values()];
    if (waiting === null || waiting.need.next > lists.reduce((count, { length }) => count + length, 0)) return;
    this.waiting = null;
    const { next, nextGroups = [] } = waiting.need;
    const own = Array.from({ length: next }, (_, index) => this.free.get(nextGroups[index])?.shift());
    waiting.job.grant(own.map((slot) => slot ?? lists.find(({ length }) => length > 0)!.shift()!));
  }

  private freeOf(slot: SlotId): SlotId[] {
    return required(this.free, required(this.groupOf, slot));
  }
}
