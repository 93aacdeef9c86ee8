import { mix } from "../../data/hash.js";
import type { Lease } from "../../data/memory.js";
import type { ByteWriter, Encoded } from "./bytes.js";
import { RowCell } from "./cells.js";
import { type Home, Links, NONE } from "./part.js";
import type { RowCodec } from "./row-codec.js";

/** How many rows to prefetch for at a time. */
export const PREFETCH_ROWS = 256;
const MIN_UNCACHED_WORDS = 2 ** 16;

/**
 * A hash table from keys to entries, by linear probing. Each owner has keys of its own. A slot holds a hash beside its
 * entry, so a new key costs one cache miss, and growing reads and writes the slots in order.
 */
export class KeyIndex {
  readonly keys: RowCell;
  private readonly memory: Lease;
  private readonly hashes: Links;
  /** Pairs of an entry plus one, or 0 in an empty slot, and its hash. */
  private slots: Int32Array;
  private shift = 0;
  /** Keeps the compiler from dropping reads that only fill the cache. */
  prefetched = 0;

  constructor(home: Home, codec: RowCodec) {
    this.memory = home.memory;
    this.keys = new RowCell(home, codec);
    this.hashes = new Links(home.memory, 0);
    this.slots = home.memory.allocate(Int32Array, 0);
  }

  /** One key has a different hash for every owner, since `mix` is one-to-one. So owners need no comparing. */
  static hash(owner: number, fold: number): number {
    return mix(owner, fold);
  }

  /**
   * Reads the slots where some searches will start. A search waits for each cache miss in turn, but these reads do not
   * depend on each other, so the processor has many under way at once.
   */
  prefetch(owners: Int32Array | null, folds: Int32Array, start: number, end: number): void {
    const { slots } = this;
    if (slots.length < MIN_UNCACHED_WORDS) return;
    let seen = 0;
    for (let row = start; row < end; row++) {
      seen |= slots[this.homeOf(mix(owners === null ? 0 : owners[row], folds[row]))];
    }
    this.prefetched = seen & 1;
  }

  find(hash: number, key: Encoded): number {
    const { slots } = this;
    for (let at = this.homeOf(hash); slots[at] !== 0; at = this.after(at)) {
      if (slots[at + 1] === hash && this.keys.holds(slots[at] - 1, key)) return slots[at] - 1;
    }
    return NONE;
  }

  insert(entry: number, hash: number, key: Encoded): void {
    this.keys.set(entry, key);
    this.hashes.of[entry] = hash;
    this.place(entry, hash);
  }

  remove(entry: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let gap = this.homeOf(this.hashes.of[entry]);
    while (slots[gap] !== entry + 1) gap = this.after(gap);
    // A later slot moves into the gap if a search for it would pass there.
    for (let at = this.after(gap); slots[at] !== 0; at = this.after(at)) {
      if (((at - this.homeOf(slots[at + 1])) & mask) < ((at - gap) & mask)) continue;
      slots[gap] = slots[at];
      slots[gap + 1] = slots[at + 1];
      gap = at;
    }
    slots[gap] = 0;
    this.keys.clear(entry);
  }

  save(entry: number, writer: ByteWriter): void {
    this.keys.save(entry, writer);
  }

  /** `capacity` is 0 or a power of two. At most half of the slots are ever taken. */
  grow(capacity: number): void {
    this.keys.grow(capacity);
    this.hashes.grow(capacity);
    const old = this.slots;
    const slotCount = Math.max(2, 2 * capacity);
    this.slots = this.memory.allocate(Int32Array, 2 * slotCount);
    this.shift = Math.clz32(slotCount) + 1;
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.place(old[at] - 1, old[at + 1]);
    this.memory.hold(-old.byteLength);
  }

  private place(entry: number, hash: number): void {
    let at = this.homeOf(hash);
    while (this.slots[at] !== 0) at = this.after(at);
    this.slots[at] = entry + 1;
    this.slots[at + 1] = hash;
  }

  private homeOf(hash: number): number {
    return (hash >>> this.shift) << 1;
  }

  private after(at: number): number {
    return (at + 2) & (this.slots.length - 1);
  }
}
