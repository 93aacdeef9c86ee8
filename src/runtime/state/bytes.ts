import { grown } from "../../data/arrays.js";
import type { Exact } from "../../data/exact.js";

/** A row or key in its stored form. It is a view: use it before the place that it came from is written again. */
export interface Encoded {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

/** The first byte of a number says what follows. Each value has one form. */
const NULL_TAG = 0;
const INT32_TAG = 1;
const DOUBLE_TAG = 2;
const BIGINT_TAG = 3;
const ZERO_TAG = 4;

const double = new Float64Array(1);
const doubleBytes = new Uint8Array(double.buffer);
const NAN_BYTES = [0, 0, 0, 0, 0, 0, 0xf8, 0x7f];

/** Below this length a loop beats making a view to copy from. */
const SHORT_COPY = 48;

export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY) target.set(source.subarray(start, end), at);
  else for (let from = start; from < end; from++) target[at++] = source[from];
}

export class ByteWriter implements Encoded {
  bytes = new Uint8Array(64);
  readonly start = 0;
  end = 0;

  /** A whole number from 0 to 2^32 - 1, seven bits to a byte. */
  count(value: number): void {
    const bytes = this.reserve(5);
    for (; value >= 0x80; value >>>= 7) bytes[this.end++] = value | 0x80;
    bytes[this.end++] = value;
  }

  /** The NULL of every type. */
  null(): void {
    this.count(NULL_TAG);
  }

  number(value: number): void {
    const bytes = this.reserve(9);
    const at = this.end;
    if ((value | 0) !== value || Object.is(value, -0)) {
      bytes[at] = DOUBLE_TAG;
      double[0] = value;
      for (let byte = 0; byte < 8; byte++) bytes[at + 1 + byte] = doubleBytes[byte];
      if (Number.isNaN(value)) bytes.set(NAN_BYTES, at + 1);
      this.end = at + 9;
    } else if (value >= 0 && value < 256 - ZERO_TAG) {
      bytes[at] = ZERO_TAG + value;
      this.end = at + 1;
    } else {
      bytes[at] = INT32_TAG;
      writeInt32(bytes, at + 1, value);
      this.end = at + 5;
    }
  }

  exact(value: Exact): void {
    if (typeof value === "number") return this.number(value + 0);
    const digits = Buffer.from((value < 0 ? -value : value).toString(16).replace(/^.(..)*$/, "0$&"), "hex");
    this.count(BIGINT_TAG);
    this.count(2 * digits.length + Number(value < 0));
    this.raw(digits, 0, digits.length);
  }

  /** The length is stored plus one, since 0 is NULL. */
  sized(source: Uint8Array, start: number, end: number): void {
    this.count(end - start + 1);
    this.raw(source, start, end);
  }

  raw(source: Uint8Array, start: number, end: number): void {
    copyBytes(source, start, end, this.reserve(end - start), this.end);
    this.end += end - start;
  }

  private reserve(size: number): Uint8Array {
    if (this.end + size > this.bytes.length) this.bytes = grown(this.bytes, this.end + size);
    return this.bytes;
  }
}

export class ByteReader {
  bytes: Uint8Array = new Uint8Array(0);
  at = 0;

  open(encoded: Encoded): this {
    this.bytes = encoded.bytes;
    this.at = encoded.start;
    return this;
  }

  count(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.at++];
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) === 0) return value >>> 0;
    }
  }

  /** Steps over the next value if it is NULL. */
  skipNull(): boolean {
    if (this.bytes[this.at] !== NULL_TAG) return false;
    this.at++;
    return true;
  }

  number(): number {
    return this.exact() as number;
  }

  exact(): Exact {
    const { bytes } = this;
    const tag = bytes[this.at++];
    if (tag >= ZERO_TAG) return tag - ZERO_TAG;
    if (tag === INT32_TAG) return readInt32(bytes, (this.at += 4) - 4);
    if (tag === BIGINT_TAG) return this.bigint();
    for (let byte = 0; byte < 8; byte++) doubleBytes[byte] = bytes[this.at++];
    return double[0];
  }

  /** Steps over what `ByteWriter.sized` wrote, and returns its start. It ends at `at`. */
  skipSized(): number {
    const length = this.count() - 1;
    return (this.at += length) - length;
  }

  sized(): Encoded {
    return { bytes: this.bytes, start: this.skipSized(), end: this.at };
  }

  private bigint(): bigint {
    const header = this.count();
    const digits = this.bytes.subarray(this.at, (this.at += header >> 1));
    const size = BigInt(`0x${Buffer.from(digits).toString("hex")}`);
    return header & 1 ? -size : size;
  }
}

export function writeInt32(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value;
  bytes[at + 1] = value >> 8;
  bytes[at + 2] = value >> 16;
  bytes[at + 3] = value >> 24;
}

export function readInt32(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}
