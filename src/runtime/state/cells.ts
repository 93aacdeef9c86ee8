import { copyBytes, sameBytes } from "../../data/byte-views.js";
import type { Lease } from "../../data/memory.js";
import type { Value } from "../../data/value.js";
import { Arena } from "./arena.js";
import type { ByteReader, ByteWriter, Encoded } from "./bytes.js";
import { extended, type Flags, type Home, Links, NONE, type Part } from "./part.js";
import type { RowCodec } from "./row-codec.js";

/** A double for each entry. */
export class NumberCell implements Part {
  readonly layout = "number";
  readonly used = 0;
  private readonly memory: Lease;
  private readonly changed: Flags;
  private values: Float64Array;

  constructor(
    { memory, changed }: Home,
    private readonly initial: number,
  ) {
    this.memory = memory;
    this.changed = changed;
    this.values = memory.allocate(Float64Array, 0);
  }

  get(entry: number): number {
    return this.values[entry];
  }

  set(entry: number, value: number): void {
    this.changed.of[entry] = 1;
    this.values[entry] = value;
  }

  /** Returns the sum. */
  add(entry: number, amount: number): number {
    this.changed.of[entry] = 1;
    return (this.values[entry] += amount);
  }

  /** Adds each amount, which is -1, 0 or 1, to its entry, unless that is NONE. Testing for 0 would cost more than it saves. */
  addEach(entries: Int32Array, amounts: Int8Array): void {
    const { values } = this;
    const changed = this.changed.of;
    for (let at = 0; at < entries.length; at++) {
      const entry = entries[at];
      if (entry === NONE) continue;
      changed[entry] |= amounts[at] & 1;
      values[entry] += amounts[at];
    }
  }

  clear(entry: number): void {
    this.set(entry, this.initial);
  }

  grow(capacity: number): void {
    this.values = extended(this.memory, this.values, capacity, this.initial);
  }

  save(entry: number, writer: ByteWriter): void {
    writer.number(this.values[entry]);
  }

  prefetchForSave(entries: Int32Array, count: number): number {
    const { values } = this;
    let seen = 0;
    for (let at = 0; at < count; at++) seen |= Number(values[entries[at]] > 0);
    return seen;
  }

  load(entry: number, reader: ByteReader): void {
    this.values[entry] = reader.number();
  }
}

/** A row's length, which comes before it. */
const HEADER = 4;

/** At most one encoded row for each entry. */
export class RowCell implements Part {
  private readonly changed: Flags;
  private readonly arena: Arena;
  private readonly blocks: Links;

  constructor(
    { memory, changed }: Home,
    readonly codec: RowCodec,
  ) {
    this.changed = changed;
    this.arena = new Arena(memory);
    this.blocks = new Links(memory);
  }

  get used(): number {
    return this.arena.usedBytes;
  }

  get layout(): string {
    return `row(${this.codec.layout})`;
  }

  has(entry: number): boolean {
    return this.blocks.of[entry] !== NONE;
  }

  /** The entry must have a row. The result holds until that row is replaced or cleared, or its entry removed. */
  get(entry: number): Encoded {
    const block = this.blocks.of[entry];
    const { bytes, view } = this.arena.chunkOf(block);
    const start = this.arena.startOf(block) + HEADER;
    return { bytes, view, start, end: start + view.getInt32(start - HEADER, true) };
  }

  values(entry: number): Value[] {
    return this.codec.decode(this.get(entry));
  }

  /** Whether the entry has a row, and it is this one. */
  holds(entry: number, row: Encoded): boolean {
    const block = this.blocks.of[entry];
    if (block === NONE) return false;
    const { view } = this.arena.chunkOf(block);
    const at = this.arena.startOf(block);
    const length = row.end - row.start;
    return view.getInt32(at, true) === length && sameBytes(view, at + HEADER, row.view, row.start, length);
  }

  set(entry: number, row: Encoded): void {
    const { arena } = this;
    const length = row.end - row.start;
    const block = arena.allocate(HEADER + length);
    const { view } = arena.chunkOf(block);
    view.setInt32(arena.startOf(block), length, true);
    copyBytes(row.view, row.start, length, view, arena.startOf(block) + HEADER);
    this.clear(entry);
    this.blocks.of[entry] = block;
    this.changed.of[entry] = 1;
  }

  clear(entry: number): void {
    const { arena } = this;
    const block = this.blocks.of[entry];
    if (block === NONE) return;
    arena.free(block, HEADER + arena.chunkOf(block).view.getInt32(arena.startOf(block), true));
    this.blocks.of[entry] = NONE;
    this.changed.of[entry] = 1;
  }

  grow(capacity: number): void {
    this.blocks.grow(capacity);
  }

  save(entry: number, writer: ByteWriter): void {
    if (!this.has(entry)) return writer.null();
    const { view, start, end } = this.get(entry);
    writer.sized(view, start, end);
  }

  prefetchForSave(entries: Int32Array, count: number): number {
    const { arena } = this;
    const blocks = this.blocks.of;
    let seen = 0;
    for (let at = 0; at < count; at++) seen |= blocks[entries[at]];
    for (let at = 0; at < count; at++) {
      const block = blocks[entries[at]];
      if (block !== NONE) seen |= arena.chunkOf(block).bytes[arena.startOf(block)];
    }
    return seen & 1;
  }

  load(entry: number, reader: ByteReader): void {
    if (!reader.skipNull()) this.set(entry, reader.sized());
  }
}
