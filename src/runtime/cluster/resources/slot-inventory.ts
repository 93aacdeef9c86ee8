import { assert, required } from "../../../common/assert.js";
import { groupBy } from "../../../common/group-by.js";
import { sum } from "../../../common/numbers.js";
import type { SlotId } from "../../scheduler/events.js";
import { type GroupSizes, placeGroups } from "./place-groups.js";

export interface TaskManagerSlots {
  readonly id: string;
  readonly slots: number;
  readonly usedSlots: number;
}

interface Machine {
  readonly id: string;
  readonly slots: readonly SlotId[];
  /** In rising order, since the threads of the lowest are the warmest. */
  free: SlotId[];
}

/** Which slots there are, where, and which of them are free. A slot's number is never used again. */
export class SlotInventory {
  freeSlots = 0;
  private readonly machines = new Map<string, Machine>();
  private readonly machineOf = new Map<SlotId, Machine>();
  /** Those with a free slot are in one of these two. */
  private readonly partlyUsed = new Set<Machine>();
  private readonly idle = new Set<Machine>();
  /** The same task managers, by `kindOf`. */
  private readonly alike = new Map<number, Set<Machine>>();
  private nextSlot = 0;

  get totalSlots(): number {
    return this.machineOf.size;
  }

  add(id: string, count: number): readonly SlotId[] {
    assert(!this.machines.has(id), "a task manager is added once");
    const slots = Array.from({ length: count }, () => this.nextSlot++);
    const machine: Machine = { id, slots, free: [] };
    this.machines.set(id, machine);
    for (const slot of slots) this.machineOf.set(slot, machine);
    this.setFree(machine, [...slots]);
    return slots;
  }

  remove(id: string): readonly SlotId[] {
    const machine = required(this.machines, id);
    this.setFree(machine, []);
    this.machines.delete(id);
    for (const slot of machine.slots) this.machineOf.delete(slot);
    return machine.slots;
  }

  locate(slot: SlotId): { readonly taskManager: string; readonly index: number } | undefined {
    const machine = this.machineOf.get(slot);
    return machine && { taskManager: machine.id, index: slot - machine.slots[0] };
  }

  list(): TaskManagerSlots[] {
    return [...this.machines.values()].map(({ id, slots, free }) => ({
      id,
      slots: slots.length,
      usedSlots: slots.length - free.length,
    }));
  }

  /** Fills the task managers that are in use first. It costs nothing for those that it does not touch. */
  take(count: number): SlotId[] {
    assert(count <= this.freeSlots, "only free slots are taken");
    const taken: SlotId[] = [];
    while (taken.length < count) {
      const [machine] = this.partlyUsed.size > 0 ? this.partlyUsed : this.idle;
      const own = machine.free.slice(0, count - taken.length);
      this.setFree(machine, machine.free.slice(own.length));
      for (const slot of own) taken.push(slot);
    }
    return taken;
  }

  /** Of task managers that are alike, it looks at no more than it could use. */
  takeFor(sizes: GroupSizes): Map<string, SlotId[]> {
    const wanted = sum(sizes.values());
    const free: SlotId[][] = [];
    for (const kind of [...this.alike.keys()].sort(rising)) {
      let left = wanted;
      for (const machine of required(this.alike, kind)) {
        if (left-- === 0) break;
        free.push(machine.free);
      }
    }
    const placed = placeGroups(sizes, free);
    const taken = new Set([...placed.values()].flat());
    for (const machine of this.byMachine(taken).keys()) {
      this.setFree(
        machine,
        machine.free.filter((slot) => !taken.has(slot)),
      );
    }
    return placed;
  }

  /** Deals out slots that are already taken. Some may be left over. */
  place(sizes: GroupSizes, slots: Iterable<SlotId>): Map<string, SlotId[]> {
    return placeGroups(sizes, this.byMachine([...slots].sort(rising)).values());
  }

  release(slots: Iterable<SlotId>): void {
    for (const [machine, own] of this.byMachine(slots)) this.setFree(machine, own.concat(machine.free).sort(rising));
  }

  private byMachine(slots: Iterable<SlotId>): Map<Machine, SlotId[]> {
    return groupBy(slots, (slot) => required(this.machineOf, slot));
  }

  private setFree(machine: Machine, free: SlotId[]): void {
    this.freeSlots += free.length - machine.free.length;
    this.alike.get(kindOf(machine))?.delete(machine);
    machine.free = free;
    this.idle.delete(machine);
    this.partlyUsed.delete(machine);
    if (free.length === 0) return;
    (free.length === machine.slots.length ? this.idle : this.partlyUsed).add(machine);
    this.alike.set(kindOf(machine), (this.alike.get(kindOf(machine)) ?? new Set<Machine>()).add(machine));
  }
}

/** Rises with the free slots. Among equals, one that is in use comes before one that is idle. */
function kindOf({ free, slots }: Machine): number {
  return 2 * free.length + Number(free.length === slots.length);
}

function rising(a: SlotId, b: SlotId): number {
  return a - b;
}
