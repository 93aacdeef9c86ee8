import { assert } from "../../../common/assert.js";
import type { SlotId } from "../../scheduler/events.js";

/** How many slots each slot sharing group takes. */
export type GroupSizes = ReadonlyMap<string, number>;

/**
 * Deals slots out to sharing groups, from one list for each task manager.
 *
 * 1. The largest group chooses first.
 * 2. A group shares a task manager with another only when none is left unused.
 * 3. It takes the smallest task manager that has room for the rest of it, or else the largest. That keeps its exchanges
 *    inside a process, and leaves whole task managers idle.
 */
export function placeGroups(sizes: GroupSizes, slots: Iterable<readonly SlotId[]>): Map<string, SlotId[]> {
  const unused = [...slots].filter((own) => own.length > 0).sort((a, b) => a.length - b.length);
  const leftOver: SlotId[] = [];
  const placed = new Map<string, SlotId[]>();
  for (const [group, size] of [...sizes].sort(([, a], [, b]) => b - a)) {
    const chosen: SlotId[] = [];
    while (chosen.length < size && unused.length > 0) {
      const missing = size - chosen.length;
      const largest = unused[unused.length - 1].length;
      const position = largest < missing ? unused.length - 1 : unused.findIndex((own) => own.length >= missing);
      unused.splice(position, 1)[0].forEach((slot, index) => (index < missing ? chosen : leftOver).push(slot));
    }
    placed.set(group, chosen.concat(leftOver.splice(0, size - chosen.length)));
    assert(placed.get(group)!.length === size, "there are slots for every group");
  }
  return placed;
}

export function sizesOf(groupOfEachSlot: Iterable<string>): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const group of groupOfEachSlot) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  return sizes;
}
