import type { NumberArray } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import type { ByteReader, ByteWriter } from "./bytes.js";

/** Where an entry's number is expected and there is no such entry. */
export const NONE = -1;

/** About as many entries as can be prefetched before the first leave the cache again. */
export const PREFETCH_ITEMS = 1024;

/** Something that a table keeps for each of its entries. */
export interface Part {
  /** Describes what `save` writes. Stored state of another layout is refused. */
  readonly layout: string;
  /** Entries and bytes in use, beyond the arrays that `grow` makes. */
  readonly used: number;
  grow(capacity: number): void;
  /** Leaves the entry as a new one would be. */
  clear(entry: number): void;
  save(entry: number, writer: ByteWriter): void;
  load(entry: number, reader: ByteReader): void;
  /** Reads what `save` will for the first `count` entries, to bring it into the cache. The result means nothing. */
  prefetchForSave?(entries: Int32Array, count: number): number;
  /** Marks the entries whose changes so far are marked elsewhere. */
  gatherChanges?(): void;
}

/** What a part needs of its table. */
export interface Home {
  readonly memory: Lease;
  /** Whatever changes what `save` would write for an entry must set this to 1 for it. */
  readonly changed: Flags;
}

/** A byte for each entry, which is 0 at first. */
export class Flags {
  of: Uint8Array;

  constructor(private readonly memory: Lease) {
    this.of = memory.allocate(Uint8Array, 0);
  }

  grow(capacity: number): void {
    this.of = extended(this.memory, this.of, capacity, 0);
  }
}

/** A number for each entry that is bookkeeping: it is not saved, but built up again by a restore. */
export class Links {
  of: Int32Array;

  constructor(
    private readonly memory: Lease,
    private readonly initial = NONE,
  ) {
    this.of = memory.allocate(Int32Array, 0);
  }

  grow(capacity: number): void {
    this.of = extended(this.memory, this.of, capacity, this.initial);
  }
}

/** Zeros are not written, so the system need not supply their pages until they are used. */
export function extended<T extends NumberArray>(memory: Lease, array: T, length: number, initial: number): T {
  const larger = memory.resize(array, length);
  if (initial !== 0) larger.fill(initial, array.length);
  return larger;
}
