import type { Lease, MemoryPool } from "./memory.js";

/** An operator gets this share however full the pool is, so that each can go on whatever the others hold. */
const ASSURED_SHARE = 1 / 32;
/** No operator gets more, so that those after it are not left with only their assured share. */
const GREATEST_SHARE = 1 / 2;
/** Operators count their rows twice, and a column's offsets reach to 2 GB. */
const MAX_OPERATOR_BYTES = 2 ** 32;
/** In-memory tables cannot go to disk. However large they are, they leave the rest to operators. */
const TABLES_SHARE = 1 / 2;

/** Says whether an operator may grow, given what the whole process holds. */
export class MemoryBudget {
  constructor(
    private readonly pool: MemoryPool,
    readonly bytes: number,
  ) {}

  /** Whether the owner of `lease` may hold this much in all. */
  allows(lease: Lease, bytes: number): boolean {
    if (bytes > Math.min(GREATEST_SHARE * this.bytes, MAX_OPERATOR_BYTES)) return false;
    return bytes <= Math.max(ASSURED_SHARE * this.bytes, lease.heldBytes) || bytes - lease.heldBytes <= this.freeBytes;
  }

  private get freeBytes(): number {
    const { leasedBytes, tableBytes } = this.pool;
    return this.bytes - leasedBytes + Math.max(0, tableBytes - TABLES_SHARE * this.bytes);
  }
}
