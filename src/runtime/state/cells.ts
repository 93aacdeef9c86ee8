import { DataError } from "../../common/errors.js";
import type { Lease } from "../../data/memory.js";
import type { Value } from "../../data/value.js";
import { type ByteReader, type ByteWriter, copyBytes, type Encoded, readInt32, writeInt32 } from "./bytes.js";
import { type Flags, type Home, Links, NONE, type Part } from "./part.js";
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

  clear(entry: number): void {
    this.set(entry, this.initial);
  }

  grow(capacity: number): void {
    this.values = this.memory.resize(this.values, capacity).fill(this.initial, this.values.length);
  }

  save(entry: number, writer: ByteWriter): void {
    writer.number(this.values[entry]);
  }

  load(entry: number, reader: ByteReader): void {
    this.values[entry] = reader.number();
  }
}

const UNIT = 8;
const HEADER = 4;
const MAX_BYTES = 2 ** 32;

/** The units of the block for a row. Sizes have four significant bits, so that freed blocks fit later rows. */
function unitsFor(length: number): number {
  const units = Math.ceil((HEADER + length) / UNIT);
  const spare = Math.max(0, 28 - Math.clz32(units));
  return (((units - 1) >> spare) + 1) << spare;
}

function sizeClassOf(units: number): number {
  const spare = Math.max(0, 28 - Math.clz32(units));
  return 8 * spare + (units >> spare);
}

/** At most one encoded row for each entry. A block starts with its row's length or, when free, the next free block. */
export class RowCell implements Part {
  used = 0;
  private readonly memory: Lease;
  private readonly changed: Flags;
  private bytes: Uint8Array;
  private unitsTaken = 0;
  private readonly blocks: Links;
  private readonly freeBySize = new Int32Array(sizeClassOf(MAX_BYTES / UNIT) + 1).fill(NONE);

  constructor(
    { memory, changed }: Home,
    readonly codec: RowCodec,
  ) {
    this.memory = memory;
    this.changed = changed;
    this.bytes = memory.allocate(Uint8Array, 0);
    this.blocks = new Links(memory);
  }

  get layout(): string {
    return `row(${this.codec.layout})`;
  }

  has(entry: number): boolean {
    return this.blocks.of[entry] !== NONE;
  }

  /** The entry must have a row. The result holds until that row is replaced or cleared, or its entry removed. */
  get(entry: number): Encoded {
    const start = this.blocks.of[entry] * UNIT + HEADER;
    return { bytes: this.bytes, start, end: start + readInt32(this.bytes, start - HEADER) };
  }

  values(entry: number): Value[] {
    return this.codec.decode(this.get(entry));
  }

  /** Whether the entry has a row, and it is this one. */
  holds(entry: number, row: Encoded): boolean {
    if (!this.has(entry)) return false;
    const { bytes } = this;
    let at = this.blocks.of[entry] * UNIT + HEADER;
    if (readInt32(bytes, at - HEADER) !== row.end - row.start) return false;
    for (let from = row.start; from < row.end; from++) if (bytes[at++] !== row.bytes[from]) return false;
    return true;
  }

  set(entry: number, row: Encoded): void {
    const length = row.end - row.start;
    const block = this.allocate(unitsFor(length));
    writeInt32(this.bytes, block * UNIT, length);
    copyBytes(row.bytes, row.start, row.end, this.bytes, block * UNIT + HEADER);
    this.clear(entry);
    this.blocks.of[entry] = block;
    this.changed.of[entry] = 1;
  }

  clear(entry: number): void {
    const block = this.blocks.of[entry];
    if (block === NONE) return;
    const units = unitsFor(readInt32(this.bytes, block * UNIT));
    const sizeClass = sizeClassOf(units);
    writeInt32(this.bytes, block * UNIT, this.freeBySize[sizeClass]);
    this.freeBySize[sizeClass] = block;
    this.blocks.of[entry] = NONE;
    this.changed.of[entry] = 1;
    this.used -= units * UNIT;
  }

  grow(capacity: number): void {
    this.blocks.grow(capacity);
  }

  save(entry: number, writer: ByteWriter): void {
    if (!this.has(entry)) return writer.null();
    const { bytes, start, end } = this.get(entry);
    writer.sized(bytes, start, end);
  }

  load(entry: number, reader: ByteReader): void {
    if (!reader.skipNull()) this.set(entry, reader.sized());
  }

  private allocate(units: number): number {
    this.used += units * UNIT;
    const sizeClass = sizeClassOf(units);
    const free = this.freeBySize[sizeClass];
    if (free !== NONE) {
      this.freeBySize[sizeClass] = readInt32(this.bytes, free * UNIT);
      return free;
    }
    const needed = (this.unitsTaken + units) * UNIT;
    if (needed > MAX_BYTES) {
      throw new DataError(
        "One task cannot hold more than 4 GB of an operator's rows. Raise 'parallelism.default' or set 'table.exec.state.ttl'.",
      );
    }
    if (needed > this.bytes.length) this.bytes = this.memory.resize(this.bytes, Math.min(2 * needed, MAX_BYTES));
    return (this.unitsTaken += units) - units;
  }
}
