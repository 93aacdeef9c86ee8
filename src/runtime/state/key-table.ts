import { keyGroupOf } from "../../data/key-groups.js";
import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import type { ByteReader, ByteWriter, Encoded } from "./bytes.js";
import { KeyIndex } from "./key-index.js";
import { type Links, NONE } from "./part.js";
import { RowCodec } from "./row-codec.js";
import { Table } from "./table.js";

/** An entry for each key. Keys are encoded by `codec`, and NULL is a value like any other. */
export class KeyTable extends Table {
  readonly codec: RowCodec;
  private readonly index: KeyIndex;
  /** The entries of each key group are chained, so that one group can be saved without looking at the others. */
  private readonly groups: Links = this.links();
  private readonly before: Links = this.links();
  private readonly after: Links = this.links();
  private readonly lastOfGroup: Int32Array;

  constructor(
    memory: Lease,
    keyGroups: number,
    types: readonly SqlType[],
    private readonly partitionKeys: number,
  ) {
    super(memory);
    this.codec = new RowCodec(types, "equal");
    this.index = this.growing(new KeyIndex(memory, this.codec));
    this.lastOfGroup = memory.allocate(Int32Array, keyGroups).fill(NONE);
  }

  override get layout(): string {
    return `keys(${this.codec.layout})${super.layout}`;
  }

  /** The key's entry, or NONE. */
  find(key: Encoded): number {
    return this.index.find(KeyIndex.hash(0, key), key);
  }

  /** The key's entry, which is made if there is none. */
  add(key: Encoded): number {
    const hash = KeyIndex.hash(0, key);
    const found = this.index.find(hash, key);
    if (found !== NONE) return found;
    const entry = this.newEntry();
    this.index.insert(entry, hash, key);
    const group = keyGroupOf(this.codec.hash(key, this.partitionKeys), this.lastOfGroup.length);
    const last = this.lastOfGroup[group];
    this.groups.of[entry] = group;
    this.before.of[entry] = last;
    this.after.of[entry] = NONE;
    if (last !== NONE) this.after.of[last] = entry;
    return (this.lastOfGroup[group] = entry);
  }

  key(entry: number): Encoded {
    return this.index.keys.get(entry);
  }

  /** Entries may be removed along the way. */
  *entries(): Iterable<number> {
    for (let entry = 0; entry < this.end; entry++) if (this.index.keys.has(entry)) yield entry;
  }

  override remove(entry: number): void {
    const before = this.before.of[entry];
    const after = this.after.of[entry];
    if (before !== NONE) this.after.of[before] = after;
    if (after === NONE) this.lastOfGroup[this.groups.of[entry]] = before;
    else this.before.of[after] = before;
    this.index.remove(entry);
    super.remove(entry);
  }

  hasGroup(group: number): boolean {
    return this.lastOfGroup[group] !== NONE;
  }

  /** Writes the group's entries, oldest first, and then a NULL. */
  saveGroup(group: number, writer: ByteWriter): void {
    let entry = this.lastOfGroup[group];
    while (entry !== NONE && this.before.of[entry] !== NONE) entry = this.before.of[entry];
    for (; entry !== NONE; entry = this.after.of[entry]) {
      this.index.save(entry, writer);
      this.saveParts(entry, writer);
    }
    writer.null();
  }

  loadGroup(reader: ByteReader): void {
    while (!reader.skipNull()) this.loadParts(this.add(reader.sized()), reader);
  }
}
