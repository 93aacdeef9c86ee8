import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import type { ByteReader, ByteWriter } from "./bytes.js";
import { NumberCell, RowCell } from "./cells.js";
import { Flags, type Home, Links, NONE, type Part } from "./part.js";
import { RowCodec } from "./row-codec.js";
import { Timers } from "./timers.js";

const INITIAL_CAPACITY = 16;

/**
 * Numbered entries, and the parts that each of them has. Declare all parts before the first entry or restore, always
 * in the same order. A removed entry's number is given out again, and numbers do not survive a restore.
 */
export abstract class Table implements Home {
  /** How many entries there are. */
  size = 0;
  /** Since the last snapshot. */
  readonly changed: Flags;
  /** Every entry's number is below this. */
  protected end = 0;
  private capacity = 0;
  private firstFree = NONE;
  private readonly parts: Part[] = [];
  private readonly arrays: Pick<Part, "grow">[] = [];
  private readonly nextFree: Links;

  constructor(readonly memory: Lease) {
    this.changed = this.growing(new Flags(memory));
    this.nextFree = this.links();
  }

  get layout(): string {
    return `{${this.parts.map((part) => part.layout).join()}}`;
  }

  get used(): number {
    return this.parts.reduce((total, part) => total + part.used, this.size);
  }

  number(initial = 0): NumberCell {
    return this.attach(new NumberCell(this, initial));
  }

  row(types: readonly SqlType[]): RowCell {
    return this.attach(new RowCell(this, new RowCodec(types)));
  }

  timers(): Timers {
    return this.attach(new Timers(this));
  }

  attach<P extends Part>(part: P): P {
    this.parts.push(part);
    return this.growing(part);
  }

  /** Removes the entry with everything that it has. */
  remove(entry: number): void {
    const { parts } = this;
    for (let index = 0; index < parts.length; index++) parts[index].clear(entry);
    this.nextFree.of[entry] = this.firstFree;
    this.firstFree = entry;
    this.size--;
  }

  /** For numbers that are written before they are read. */
  protected links(): Links {
    return this.growing(new Links(this.memory, 0));
  }

  protected growing<Array extends Pick<Part, "grow">>(array: Array): Array {
    this.arrays.push(array);
    array.grow(this.capacity);
    return array;
  }

  protected newEntry(): number {
    this.size++;
    const free = this.firstFree;
    if (free !== NONE) {
      this.firstFree = this.nextFree.of[free];
      return free;
    }
    if (this.end === this.capacity) {
      this.capacity = Math.max(INITIAL_CAPACITY, 2 * this.capacity);
      for (const array of this.arrays) array.grow(this.capacity);
    }
    return this.end++;
  }

  protected gatherChangesOfParts(): void {
    for (const part of this.parts) part.gatherChanges?.();
  }

  protected prefetchParts(entries: Int32Array, count: number): number {
    const { parts } = this;
    let seen = 0;
    for (let index = 0; index < parts.length; index++) seen |= parts[index].prefetchForSave?.(entries, count) ?? 0;
    return seen;
  }

  /** Of this table and all below it. */
  protected get entryCount(): number {
    return this.parts.reduce((count, part) => count + (part instanceof Table ? part.entryCount : 0), this.size);
  }

  protected saveParts(entry: number, writer: ByteWriter): void {
    const { parts } = this;
    for (let index = 0; index < parts.length; index++) parts[index].save(entry, writer);
  }

  protected loadParts(entry: number, reader: ByteReader): void {
    for (const part of this.parts) part.load(entry, reader);
  }
}
