import { isDeepStrictEqual } from "node:util";
import { required } from "../../common/assert.js";
import type { SchedulerCommand, SlotId, SlotNeed } from "./events.js";

/**
 * The slots that one job holds. It never keeps an idle one: a job that waited for more while holding some could
 * deadlock with another that does the same.
 */
export class SlotLedger {
  private readonly attemptsInSlot = new Map<SlotId, number>();
  private granted: SlotId[] = [];
  private vacated: SlotId[] = [];
  private declared: SlotNeed | null = { total: 0, next: 0, nextGroups: [] };

  get inUse(): number {
    return this.attemptsInSlot.size;
  }

  accept(slots: readonly SlotId[]): void {
    this.granted.push(...slots);
    this.declared = null;
  }

  /** A vacated slot is not taken again before the provider has had the chance to give it to another job. */
  take(count: number): SlotId[] | null {
    return count <= this.granted.length ? this.granted.splice(0, count) : null;
  }

  occupy(slot: SlotId): void {
    this.attemptsInSlot.set(slot, (this.attemptsInSlot.get(slot) ?? 0) + 1);
  }

  vacate(slot: SlotId): void {
    const attempts = required(this.attemptsInSlot, slot) - 1;
    if (attempts > 0) {
      this.attemptsInSlot.set(slot, attempts);
    } else {
      this.attemptsInSlot.delete(slot);
      this.vacated.push(slot);
    }
  }

  /** Returns the idle slots and declares the need, unless the provider has nothing to learn. */
  settle(readySlots: number, nextGroups: readonly string[]): SchedulerCommand | null {
    const need = { total: this.inUse + readySlots, next: nextGroups.length, nextGroups };
    const returned = [...this.vacated, ...this.granted];
    const isKnown = need.total === this.declared?.total && isDeepStrictEqual(nextGroups, this.declared.nextGroups);
    if (returned.length === 0 && isKnown) return null;
    [this.vacated, this.granted, this.declared] = [[], [], need];
    return { kind: "declare", need, returned };
  }
}
