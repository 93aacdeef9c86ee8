import type { Column } from "../../data/batch.js";
import { keyGroupOf } from "../../data/key-groups.js";
import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import { BatchKeys } from "./batch-keys.js";
import type { ByteReader, Encoded } from "./bytes.js";
import { foldEncoded } from "./fold-encoded.js";
import { GroupWriters } from "./group-writers.js";
import { KeyIndex } from "./key-index.js";
import { Flags, type Links, NONE, PREFETCH_ITEMS } from "./part.js";
import { RowCodec } from "./row-codec.js";
import { Table } from "./table.js";

export interface SavedTable {
  readonly entries: GroupWriters;
  readonly removedKeys: GroupWriters;
}

/** An entry for each key. Keys are encoded by `codec`, and NULL is a value like any other. */
export class KeyTable extends Table {
  readonly codec: RowCodec;
  /** Changes with every removal. It wraps around, to stay a small integer. */
  removals = 0;
  private readonly index: KeyIndex;
  private readonly groups: Links = this.links();
  /** Whether a snapshot holds the entry. Only then must the next one say that it was removed. */
  private readonly isSaved = this.growing(new Flags(this.memory));
  private removedKeys: GroupWriters;

  constructor(
    memory: Lease,
    private readonly keyGroups: number,
    readonly types: readonly SqlType[],
    private readonly partitionKeys: number,
  ) {
    super(memory);
    this.codec = new RowCodec(types, "equal");
    this.index = this.growing(new KeyIndex(this, this.codec));
    this.removedKeys = new GroupWriters(keyGroups);
  }

  override get layout(): string {
    return `keys(${this.codec.layout})${super.layout}`;
  }

  /** The key's entry, or NONE. */
  find(key: Encoded): number {
    return this.index.find(KeyIndex.hash(0, foldEncoded(key)), key);
  }

  /** The key's entry, which is made if there is none. `rowHash` is what `hashRows` gives for the whole key. */
  add(key: Encoded, fold = foldEncoded(key), rowHash?: number): number {
    const hash = KeyIndex.hash(0, fold);
    const found = this.index.find(hash, key);
    if (found !== NONE) return found;
    const entry = this.newEntry();
    this.index.insert(entry, hash, key);
    const isKnown = rowHash !== undefined && this.partitionKeys === this.types.length;
    this.groups.of[entry] = keyGroupOf(isKnown ? rowHash : this.codec.hash(key, this.partitionKeys), this.keyGroups);
    return entry;
  }

  /** Speeds up the searches for the keys with these folds, which are to follow. */
  prefetch(folds: Int32Array, start: number, end: number): void {
    this.index.prefetch(null, folds, start, end);
  }

  /** For adding the keys of a batch's rows, which are in `columns`. */
  ofBatch(columns: readonly Column[], length: number): BatchKeys {
    return new BatchKeys(this, columns, length);
  }

  key(entry: number): Encoded {
    return this.index.keys.get(entry);
  }

  /** Entries may be removed along the way. */
  *entries(): Iterable<number> {
    for (let entry = 0; entry < this.end; entry++) if (this.index.keys.has(entry)) yield entry;
  }

  override remove(entry: number): void {
    if (this.isSaved.of[entry] !== 0) this.index.save(entry, this.removedKeys.of(this.groups.of[entry]));
    this.isSaved.of[entry] = 0;
    this.removals = (this.removals + 1) & (2 ** 30 - 1);
    this.index.remove(entry);
    super.remove(entry);
  }

  /** Entries are visited in the order of their memory, which is several times faster than a key group at a time. */
  save(onlyChanges: boolean): SavedTable {
    this.gatherChangesOfParts();
    const changed = this.changed.of;
    const saved = { entries: new GroupWriters(this.keyGroups), removedKeys: this.removedKeys };
    const run = new Int32Array(Math.ceil((PREFETCH_ITEMS * (this.size + 1)) / (this.entryCount + 1)));
    for (let entry = 0; entry < this.end;) {
      let count = 0;
      for (; entry < this.end && count < run.length; entry++) {
        if ((!onlyChanges || changed[entry] !== 0) && this.index.keys.has(entry)) run[count++] = entry;
      }
      this.index.prefetched = this.prefetchParts(run, count);
      this.saveRun(run, count, saved.entries);
    }
    changed.fill(0);
    this.removedKeys = new GroupWriters(this.keyGroups);
    return saved;
  }

  /** Reads up to a NULL. Each entry replaces any of the same key. */
  loadEntries(reader: ByteReader): void {
    while (!reader.skipNull()) {
      const key = reader.sized();
      const sizeBefore = this.size;
      let entry = this.add(key);
      if (this.size === sizeBefore) {
        this.remove(entry);
        entry = this.add(key);
      }
      this.loadParts(entry, reader);
    }
  }

  /** Reads up to a NULL. */
  loadRemovals(reader: ByteReader): void {
    while (!reader.skipNull()) this.remove(this.find(reader.sized()));
  }

  private saveRun(entries: Int32Array, count: number, writers: GroupWriters): void {
    for (let at = 0; at < count; at++) {
      const entry = entries[at];
      const writer = writers.of(this.groups.of[entry]);
      this.index.save(entry, writer);
      this.saveParts(entry, writer);
      this.isSaved.of[entry] = 1;
    }
  }
}
