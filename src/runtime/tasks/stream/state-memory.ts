import { Lease, MemoryError, type MemoryPool } from "../../../data/memory.js";
import { formatSize } from "../../../common/format-size.js";
import { managedMemory } from "../../../options/memory-options.js";
import { STATE_TTL } from "../../../options/planner-options.js";

/** An operator with less of the state is not to blame, so one that is gets time to run into the budget itself. */
const BLAMED_SHARE = 1 / 8;
const MAX_OVERDRAFT = 1.25;

/** Counts one task's state, which cannot go to disk. The state of all the process's streams must fit in the budget. */
export class StateMemory {
  readonly lease: Lease;

  constructor(
    private readonly pool: MemoryPool,
    private readonly budgetBytes: number,
  ) {
    this.lease = pool.lease("state");
  }

  /** It throws before the memory is taken, and the task fails without another checkpoint. */
  leaseFor(operator: string): Lease {
    const own: Lease = new Lease((bytes) => {
      if (bytes > 0) this.check(operator, own.heldBytes + bytes, this.pool.stateBytes + bytes);
      this.lease.hold(bytes);
    });
    return own;
  }

  private check(operator: string, ownBytes: number, allBytes: number): void {
    if (allBytes <= this.budgetBytes * (ownBytes >= BLAMED_SHARE * allBytes ? 1 : MAX_OVERDRAFT)) return;
    throw new MemoryError(
      `The state of '${operator}' has outgrown the memory budget of ${formatSize(this.budgetBytes)}: it needs ` +
        `${formatSize(ownBytes)} in this task, and all state in the process ${formatSize(allBytes)}. ` +
        `Let idle keys expire with '${STATE_TTL.key}', raise '${managedMemory.key}', or spread the job over more ` +
        `task managers. The job can then resume from its last checkpoint, if it has one.`,
    );
  }
}
