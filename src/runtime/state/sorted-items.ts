import type { SqlType } from "../../data/types.js";
import type { ByteReader, ByteWriter, Encoded } from "./bytes.js";
import { NumberCell, RowCell } from "./cells.js";
import { ItemTree } from "./item-tree.js";
import { NONE } from "./part.js";
import { type Direction, RowCodec } from "./row-codec.js";
import type { Table } from "./table.js";

export const ASCENDING: Direction = { descending: false, nullsFirst: true };

/** Items in the order of their keys. Those that tie are in order of arrival. */
abstract class KeyedTree<Key> extends ItemTree {
  protected sought!: Key;

  /** A new item, after any that tie with it. */
  insert(owner: number, key: Key): number {
    return this.keyed(this.newItem(owner, this.floor(owner, key)), key);
  }

  /** The last item that ties with the key. One is made if there is none. */
  add(owner: number, key: Key): number {
    const floor = this.floor(owner, key);
    return floor !== NONE && this.compareWithSought(floor) === 0 ? floor : this.keyed(this.newItem(owner, floor), key);
  }

  /** The first item that ties with the key, or NONE. */
  find(owner: number, key: Key): number {
    const item = this.ceiling(owner, key);
    return item !== NONE && this.compareWithSought(item) === 0 ? item : NONE;
  }

  /** The last item that is not after the key, or NONE. */
  floor(owner: number, key: Key): number {
    this.sought = key;
    return this.lastBefore(owner, true);
  }

  /** The first item that is not before the key, or NONE. */
  ceiling(owner: number, key: Key): number {
    this.sought = key;
    return this.following(owner, this.lastBefore(owner, false));
  }

  protected abstract keyed(item: number, key: Key): number;
}

/** Sorted by rows that `codec` encodes: by their first values, one for each of `order`. Any others are only carried. */
export class SortedItems extends KeyedTree<Encoded> {
  readonly codec: RowCodec;
  private readonly keys: RowCell;

  constructor(
    owner: Table,
    types: readonly SqlType[],
    private readonly order: readonly Direction[] = types.map(() => ASCENDING),
  ) {
    super(owner);
    this.codec = new RowCodec(types);
    this.keys = this.growing(new RowCell(this, this.codec));
  }

  override get layout(): string {
    return `sorted(${this.codec.layout})${super.layout}`;
  }

  key(item: number): Encoded {
    return this.keys.get(item);
  }

  compare(a: Encoded, b: Encoded): number {
    return this.codec.compare(a, b, this.order);
  }

  override remove(item: number): void {
    this.keys.clear(item);
    super.remove(item);
  }

  protected compareWithSought(item: number): number {
    return this.compare(this.keys.get(item), this.sought);
  }

  protected keyed(item: number, key: Encoded): number {
    this.keys.set(item, key);
    return item;
  }

  protected prefetchKeys(items: Int32Array, count: number): number {
    return this.keys.prefetchForSave(items, count);
  }

  protected saveItem(item: number, writer: ByteWriter): void {
    this.keys.save(item, writer);
  }

  protected loadItem(owner: number, reader: ByteReader): number {
    return this.keyed(this.newItem(owner, this.last(owner)), reader.sized());
  }
}

/** Sorted by a number, such as a time. */
export class TimedItems extends KeyedTree<number> {
  private readonly times: NumberCell = this.growing(new NumberCell(this, 0));

  override get layout(): string {
    return `timed${super.layout}`;
  }

  time(item: number): number {
    return this.times.get(item);
  }

  /** Gives the item another time, which must leave it between its neighbours. Returns the item. */
  retime(item: number, time: number): number {
    return this.keyed(item, time);
  }

  protected compareWithSought(item: number): number {
    const time = this.times.get(item);
    return time < this.sought ? -1 : time > this.sought ? 1 : 0;
  }

  protected keyed(item: number, time: number): number {
    this.times.set(item, time);
    return item;
  }

  protected prefetchKeys(items: Int32Array, count: number): number {
    return this.times.prefetchForSave(items, count);
  }

  protected saveItem(item: number, writer: ByteWriter): void {
    this.times.save(item, writer);
  }

  protected loadItem(owner: number, reader: ByteReader): number {
    return this.keyed(this.newItem(owner, this.last(owner)), reader.number());
  }
}
