import { mix } from "../../data/hash.js";
import type { ByteWriter, Encoded } from "./bytes.js";
import { RowCell } from "./cells.js";
import { type Home, Links, NONE } from "./part.js";
import type { RowCodec } from "./row-codec.js";

/** A chained hash table from keys to entries. Each owner has keys of its own. */
export class KeyIndex {
  readonly keys: RowCell;
  private readonly hashes: Links;
  private readonly next: Links;
  private readonly buckets: Links;
  private shift = 0;

  constructor(home: Home, codec: RowCodec) {
    this.keys = new RowCell(home, codec);
    this.hashes = new Links(home.memory, 0);
    this.next = new Links(home.memory, 0);
    this.buckets = new Links(home.memory);
  }

  /** One key has a different hash for every owner, since `mix` is one-to-one. So owners need no comparing. */
  static hash(owner: number, { view, start, end }: Encoded): number {
    let fold = end - start;
    let at = start;
    for (; at + 4 <= end; at += 4) {
      fold = mix(fold, view.getInt32(at, true));
      fold ^= fold >>> 15;
    }
    for (; at < end; at++) fold = mix(fold, view.getUint8(at));
    return mix(owner, fold ^ (fold >>> 15));
  }

  find(hash: number, key: Encoded): number {
    let entry = this.buckets.of[hash >>> this.shift];
    while (entry !== NONE && !(this.hashes.of[entry] === hash && this.keys.holds(entry, key))) {
      entry = this.next.of[entry];
    }
    return entry;
  }

  insert(entry: number, hash: number, key: Encoded): void {
    this.keys.set(entry, key);
    this.hashes.of[entry] = hash;
    this.link(entry);
  }

  remove(entry: number): void {
    const next = this.next.of;
    const bucket = this.hashes.of[entry] >>> this.shift;
    let before = this.buckets.of[bucket];
    if (before === entry) this.buckets.of[bucket] = next[entry];
    else {
      while (next[before] !== entry) before = next[before];
      next[before] = next[entry];
    }
    this.keys.clear(entry);
  }

  save(entry: number, writer: ByteWriter): void {
    this.keys.save(entry, writer);
  }

  /** `capacity` is 0 or a power of two. */
  grow(capacity: number): void {
    for (const array of [this.keys, this.hashes, this.next]) array.grow(capacity);
    this.buckets.grow(Math.max(2, 2 * capacity));
    this.buckets.of.fill(NONE);
    this.shift = Math.clz32(this.buckets.of.length) + 1;
    for (let entry = 0; entry < capacity; entry++) if (this.keys.has(entry)) this.link(entry);
  }

  private link(entry: number): void {
    const bucket = this.hashes.of[entry] >>> this.shift;
    this.next.of[entry] = this.buckets.of[bucket];
    this.buckets.of[bucket] = entry;
  }
}
