/** Avro's binary encoding of primitive values. */
import { isUtf8 } from "node:buffer";
import { type Exact, exact } from "../../../data/exact.js";
import { claimHeap, HEAP_BYTES_PER_ITEM } from "../../../data/heap.js";
import type { Messages } from "../message-format.js";

/** A fault in one value. Whoever knows its message says where it lies. */
export class AvroError extends Error {}

/** How many more items than bytes a message may have. Only items that take no bytes, such as nulls, get there. */
const SPARE_ITEMS = 100_000;
/** A double holds the first seven bytes of a variable-length number exactly. */
const SAFE_SCALE = 2 ** 49;

export class AvroInput {
  readonly bytes: Buffer;
  at = 0;
  end = 0;
  private itemsLeft = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  select(start: number, end: number): this {
    this.at = start;
    this.end = end;
    this.itemsLeft = end - start + SPARE_ITEMS;
    return this;
  }

  /** Passes so many bytes, and says where they start. */
  take(length: Exact): number {
    if (length < 0) throw new AvroError("a length is negative");
    if (length > this.end - this.at) throw new AvroError("it ends in the middle of a value");
    return (this.at += length as number) - (length as number);
  }

  boolean(): boolean {
    const byte = this.bytes[this.take(1)];
    if (byte > 1) throw new AvroError(`${byte} is not a boolean`);
    return byte === 1;
  }

  long(): Exact {
    let zigzag = 0;
    for (let scale = 1; scale < SAFE_SCALE; scale *= 128) {
      const byte = this.bytes[this.take(1)];
      zigzag += (byte & 0x7f) * scale;
      if (byte < 0x80) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    return this.restOfLong(BigInt(zigzag));
  }

  int(): number {
    const value = this.long();
    if (typeof value === "number" && (value | 0) === value) return value;
    throw new AvroError(`${value} is too large for an int`);
  }

  /** Picks one of a union's branches or an enum's symbols. */
  choose<T>(choices: readonly T[]): T {
    const index = this.long();
    if (index >= 0 && index < choices.length) return choices[index as number];
    throw new AvroError(`it picks number ${index} of ${choices.length} choices`);
  }

  /** `size` is that of a fixed. Other bytes start with theirs. */
  binary(size?: number): Buffer {
    return this.bytes.subarray(this.take(size ?? this.long()), this.at);
  }

  text(size?: number): string {
    const start = this.take(size ?? this.long());
    const text = this.bytes.toString("utf8", start, this.at);
    if (!text.includes("\ufffd") || isUtf8(this.bytes.subarray(start, this.at))) return text;
    throw new AvroError("it holds text that is not valid UTF-8");
  }

  /** Calls `readItem` for each item of an array or a map. */
  eachItem(readItem: () => void): void {
    for (let count: number; (count = Number(this.long())) !== 0;) {
      // A negative count is followed by the size of the block.
      if (count < 0) this.long();
      this.countItems(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left--) readItem();
    }
  }

  countItems(count: number): void {
    if ((this.itemsLeft -= count) < 0) throw new AvroError("it claims more items than it can hold");
    claimHeap(HEAP_BYTES_PER_ITEM * count);
  }

  private restOfLong(low: bigint): Exact {
    let zigzag = low;
    for (let shift = 49n; shift <= 63n; shift += 7n) {
      const byte = this.bytes[this.take(1)];
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80 && zigzag >> 64n === 0n) return exact((zigzag >> 1n) ^ -(zigzag & 1n));
    }
    throw new AvroError("a number is too large for a long");
  }
}

export class AvroOutput {
  private bytes = Buffer.allocUnsafeSlow(1024);
  private length = 0;

  get written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  /** Calls `write` once for each message. */
  static messages(length: number, write: (output: AvroOutput, index: number) => void): Messages {
    const output = new AvroOutput();
    const offsets = new Int32Array(length + 1);
    for (let index = 0; index < length; offsets[++index] = output.length) write(output, index);
    return { length, bytes: output.written, starts: offsets.slice(0, length), ends: offsets.slice(1) };
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.bytes[at] = value;
  }

  long(value: Exact): void {
    if (typeof value === "number" && Math.abs(value) < SAFE_SCALE) {
      let zigzag = value < 0 ? -2 * value - 1 : 2 * value;
      for (; zigzag >= 128; zigzag = Math.floor(zigzag / 128)) this.byte((zigzag % 128) | 0x80);
      return this.byte(zigzag);
    }
    let zigzag = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
    for (; zigzag >= 128n; zigzag >>= 7n) this.byte(Number(zigzag & 0x7fn) | 0x80);
    this.byte(Number(zigzag));
  }

  float(value: number): void {
    const at = this.reserve(4);
    this.bytes.writeFloatLE(value, at);
  }

  double(value: number): void {
    const at = this.reserve(8);
    this.bytes.writeDoubleLE(value, at);
  }

  fixed(value: Uint8Array): void {
    const at = this.reserve(value.length);
    this.bytes.set(value, at);
  }

  binary(value: Uint8Array): void {
    this.long(value.length);
    this.fixed(value);
  }

  text(value: string): void {
    const size = Buffer.byteLength(value);
    this.long(size);
    const at = this.reserve(size);
    this.bytes.write(value, at);
  }

  items<T>(items: readonly T[], writeItem: (item: T) => void): void {
    if (items.length > 0) this.long(items.length);
    for (const item of items) writeItem(item);
    this.long(0);
  }

  private reserve(size: number): number {
    if (this.length + size > this.bytes.length) this.bytes = Buffer.concat([this.written], 2 * (this.length + size));
    return (this.length += size) - size;
  }
}

/** The digits of a decimal are a big-endian number in two's complement. */
export function unscaledOf(bytes: Buffer): Exact {
  if (bytes.length === 0) throw new AvroError("a decimal has no bytes");
  if (bytes.length <= 6) return bytes.readIntBE(0, bytes.length);
  if (bytes.length > 64) throw new AvroError("a decimal has too many digits");
  return exact(BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString("hex")}`)));
}

/** In as few bytes as hold it, but at least `size`. */
export function bytesOfUnscaled(unscaled: Exact, size = 1): Buffer {
  const value = BigInt(unscaled);
  let length = size;
  while (BigInt.asIntN(8 * length, value) !== value) length++;
  return Buffer.from(
    BigInt.asUintN(8 * length, value)
      .toString(16)
      .padStart(2 * length, "0"),
    "hex",
  );
}
