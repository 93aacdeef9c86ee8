import type { Lease } from "../../data/memory.js";
import type { ByteReader, ByteWriter } from "./bytes.js";

/** Where an entry's number is expected and there is no such entry. */
export const NONE = -1;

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
    this.of = this.memory.resize(this.of, capacity).fill(this.initial, this.of.length);
  }
}
