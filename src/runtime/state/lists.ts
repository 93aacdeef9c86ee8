import type { SqlType } from "../../data/types.js";
import type { ByteReader, ByteWriter, Encoded } from "./bytes.js";
import { foldEncoded } from "./fold-encoded.js";
import { KeyIndex } from "./key-index.js";
import { Links, NONE, type Part, PREFETCH_ITEMS } from "./part.js";
import { RowCodec } from "./row-codec.js";
import { Table } from "./table.js";
import type { Sameness } from "./value-codec.js";

/**
 * A sequence of items for each entry of another table, their owner. Items are entries too, with parts of their own, and
 * go when their owner does. To remove items along the way, read `next` before `remove`.
 */
export abstract class Items extends Table implements Part {
  private readonly owners: Links = this.links();
  private readonly before: Links = this.links();
  private readonly after: Links = this.links();
  private readonly firsts: Links;
  private readonly lasts: Links;
  private readonly counts: Links;
  private prefetched: Int32Array | undefined = undefined;

  constructor(private readonly ownerTable: Table) {
    super(ownerTable.memory);
    this.firsts = new Links(this.memory);
    this.lasts = new Links(this.memory);
    this.counts = new Links(this.memory, 0);
    ownerTable.attach(this);
  }

  count(owner: number): number {
    return this.counts.of[owner];
  }

  /** These four give NONE where there is no such item. */
  first(owner: number): number {
    return this.firsts.of[owner];
  }

  last(owner: number): number {
    return this.lasts.of[owner];
  }

  next(item: number): number {
    return this.after.of[item];
  }

  previous(item: number): number {
    return this.before.of[item];
  }

  ownerOf(item: number): number {
    return this.owners.of[item];
  }

  override remove(item: number): void {
    const owner = this.owners.of[item];
    this.join(owner, this.before.of[item], this.after.of[item]);
    this.counts.of[owner]--;
    this.ownerTable.changed.of[owner] = 1;
    super.remove(item);
    this.changed.of[item] = 0;
  }

  /** Removes all of the owner's items. */
  clear(owner: number): void {
    while (this.firsts.of[owner] !== NONE) this.remove(this.firsts.of[owner]);
  }

  /** `capacity` is that of the owners' table. */
  grow(capacity: number): void {
    for (const array of [this.firsts, this.lasts, this.counts]) array.grow(capacity);
  }

  save(owner: number, writer: ByteWriter): void {
    writer.count(this.count(owner));
    for (let item = this.first(owner); item !== NONE; item = this.next(item)) {
      this.saveItem(item, writer);
      this.saveParts(item, writer);
    }
  }

  /** Walks the owners' lists side by side, since each step along one must wait for the step before. */
  prefetchForSave(owners: Int32Array, count: number): number {
    const items = (this.prefetched ??= new Int32Array(PREFETCH_ITEMS));
    const [firsts, after] = [this.firsts.of, this.after.of];
    let end = 0;
    for (let at = 0; at < count; at++) if (firsts[owners[at]] !== NONE) items[end++] = firsts[owners[at]];
    for (let at = 0; at < end && end < PREFETCH_ITEMS; at++)
      if (after[items[at]] !== NONE) items[end++] = after[items[at]];
    return this.prefetchKeys(items, end) | this.prefetchParts(items, end);
  }

  load(owner: number, reader: ByteReader): void {
    for (let left = reader.count(); left > 0; left--) this.loadParts(this.loadItem(owner, reader), reader);
  }

  gatherChanges(): void {
    this.gatherChangesOfParts();
    const [changed, owners, changedOwners] = [this.changed.of, this.owners.of, this.ownerTable.changed.of];
    for (let item = 0; item < this.end; item++) if (changed[item] !== 0) changedOwners[owners[item]] = 1;
    changed.fill(0);
  }

  /** A new item that follows `before` or, if that is NONE, comes first. */
  protected newItem(owner: number, before: number): number {
    const item = this.newEntry();
    const after = before === NONE ? this.firsts.of[owner] : this.after.of[before];
    this.owners.of[item] = owner;
    this.join(owner, before, item);
    this.join(owner, item, after);
    this.counts.of[owner]++;
    this.changed.of[item] = 1;
    return item;
  }

  /** For what `saveItem` writes. */
  protected abstract prefetchKeys(items: Int32Array, count: number): number;

  protected abstract saveItem(item: number, writer: ByteWriter): void;

  /** Makes the owner's next item from what `saveItem` wrote. */
  protected abstract loadItem(owner: number, reader: ByteReader): number;

  private join(owner: number, before: number, after: number): void {
    if (before === NONE) this.firsts.of[owner] = after;
    else this.after.of[before] = after;
    if (after === NONE) this.lasts.of[owner] = before;
    else this.before.of[after] = before;
  }
}

/** Items in the order that they were put in. Every operation takes constant time. */
export class ItemList extends Items {
  override get layout(): string {
    return `list${super.layout}`;
  }

  append(owner: number): number {
    return this.newItem(owner, this.last(owner));
  }

  protected prefetchKeys(): number {
    return 0;
  }

  protected saveItem(): void {}

  protected loadItem(owner: number): number {
    return this.append(owner);
  }
}

/** One item for each key of an owner, in order of arrival. Every operation takes constant time. */
export class ItemMap extends Items {
  readonly codec: RowCodec;
  private readonly index: KeyIndex;

  constructor(owner: Table, types: readonly SqlType[], sameness: Sameness = "identical") {
    super(owner);
    this.codec = new RowCodec(types, sameness);
    this.index = this.growing(new KeyIndex(this, this.codec));
  }

  override get layout(): string {
    return `map(${this.codec.layout})${super.layout}`;
  }

  /** The key's item, or NONE. */
  find(owner: number, key: Encoded, fold = foldEncoded(key)): number {
    return this.index.find(KeyIndex.hash(owner, fold), key);
  }

  /** The key's item, which is made if there is none. */
  add(owner: number, key: Encoded, fold = foldEncoded(key)): number {
    const hash = KeyIndex.hash(owner, fold);
    const found = this.index.find(hash, key);
    if (found !== NONE) return found;
    const item = this.newItem(owner, this.last(owner));
    this.index.insert(item, hash, key);
    return item;
  }

  /** Speeds up the searches for the keys with these owners and folds, which are to follow. */
  prefetch(owners: Int32Array, folds: Int32Array, start: number, end: number): void {
    this.index.prefetch(owners, folds, start, end);
  }

  key(item: number): Encoded {
    return this.index.keys.get(item);
  }

  override remove(item: number): void {
    this.index.remove(item);
    super.remove(item);
  }

  protected prefetchKeys(items: Int32Array, count: number): number {
    return this.index.keys.prefetchForSave(items, count);
  }

  protected saveItem(item: number, writer: ByteWriter): void {
    this.index.save(item, writer);
  }

  protected loadItem(owner: number, reader: ByteReader): number {
    return this.add(owner, reader.sized());
  }
}
