import { type Holdings, type Lease, MemoryPool } from "../../../data/memory.js";

/** Counts in this process's pool what another process holds, so that the two keep to one budget. */
export class MemoryMirror {
  private readonly thread: number;
  private readonly leases: Readonly<Record<keyof Holdings, Lease>>;

  constructor(private readonly pool: MemoryPool) {
    this.thread = pool.numberThread();
    const asThread = new MemoryPool(pool.counters, this.thread);
    this.leases = { tables: pool.lease(), state: asThread.lease("state"), operators: asThread.lease() };
  }

  /** What the other process has to count: the pool without its own part. */
  get here(): Holdings {
    const { tables, state, operators } = this.pool.holdings;
    return {
      tables: tables - this.leases.tables.heldBytes,
      state: state - this.leases.state.heldBytes,
      operators: operators - this.leases.operators.heldBytes,
    };
  }

  show({ tables, state, operators }: Holdings): void {
    this.leases.tables.holdInAll(tables);
    this.leases.state.holdInAll(state);
    this.leases.operators.holdInAll(operators);
  }

  clear(): void {
    for (const lease of Object.values(this.leases)) lease.release();
  }

  close(): void {
    this.clear();
    this.pool.reclaim(this.thread);
  }
}
