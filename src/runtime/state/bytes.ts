import { grown } from "../../data/arrays.js";
import { copyBytes, viewOf } from "../../data/byte-views.js";
import type { Exact } from "../../data/exact.js";
import { encodeUtf8, encodeUtf8Into } from "../../data/utf8.js";
import { BIGINT_TAG, DOUBLE_TAG, INT32_TAG, NAN_HIGH_WORD, NULL_TAG, ZERO_TAG } from "./stored-form.js";

/** A row or key in its stored form. It is a view: use it before the place that it came from is written again. */
export interface Encoded {
  readonly bytes: Uint8Array;
  /** Of the same bytes. */
  readonly view: DataView;
  readonly start: number;
  readonly end: number;
}

/** The count before text of this length is sure to take one byte. */
const SHORT_TEXT = 42;

export function encodedOf(bytes: Uint8Array): Encoded {
  return { bytes, view: viewOf(bytes), start: 0, end: bytes.length };
}

export class ByteWriter implements Encoded {
  bytes: Uint8Array;
  view: DataView;
  readonly start = 0;
  end = 0;

  constructor(capacity = 128) {
    this.bytes = new Uint8Array(capacity);
    this.view = viewOf(this.bytes);
  }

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
    if ((value | 0) === value && !Object.is(value, -0)) return this.int32(value | 0);
    const at = this.end;
    this.reserve(9)[at] = DOUBLE_TAG;
    if (Number.isNaN(value)) {
      this.view.setInt32(at + 1, 0, true);
      this.view.setInt32(at + 5, NAN_HIGH_WORD, true);
    } else this.view.setFloat64(at + 1, value, true);
    this.end = at + 9;
  }

  /** The same as `number`, for one that is known to fit. */
  int32(value: number): void {
    const bytes = this.reserve(5);
    const at = this.end;
    if (value >= 0 && value < 256 - ZERO_TAG) {
      bytes[at] = ZERO_TAG + value;
      this.end = at + 1;
    } else {
      bytes[at] = INT32_TAG;
      this.view.setInt32(at + 1, value, true);
      this.end = at + 5;
    }
  }

  exact(value: Exact): void {
    if (typeof value === "number") return this.number(value + 0);
    const digits = Buffer.from((value < 0 ? -value : value).toString(16).replace(/^.(..)*$/, "0$&"), "hex");
    this.count(BIGINT_TAG);
    this.count(2 * digits.length + Number(value < 0));
    this.raw(viewOf(digits), 0, digits.length);
  }

  /** The length is stored plus one, since 0 is NULL. */
  sized(source: DataView, start: number, end: number): void {
    this.count(end - start + 1);
    this.raw(source, start, end);
  }

  /** As `sized` would write its UTF-8. */
  text(value: string): void {
    if (value.length > SHORT_TEXT) {
      const bytes = encodeUtf8(value);
      return this.sized(viewOf(bytes), 0, bytes.length);
    }
    const at = this.end;
    const bytes = this.reserve(1 + 3 * value.length);
    this.end = encodeUtf8Into(value, bytes, at + 1);
    bytes[at] = this.end - at;
  }

  raw(source: DataView, start: number, end: number): void {
    this.reserve(end - start);
    copyBytes(source, start, end - start, this.view, this.end);
    this.end += end - start;
  }

  /** Quicker than `raw` for many bytes. */
  bulk(source: Uint8Array): void {
    this.reserve(source.length).set(source, this.end);
    this.end += source.length;
  }

  private reserve(size: number): Uint8Array {
    if (this.end + size > this.bytes.length) this.grow(size);
    return this.bytes;
  }

  private grow(size: number): void {
    this.bytes = grown(this.bytes, this.end + size);
    this.view = viewOf(this.bytes);
  }
}

const NOTHING = encodedOf(new Uint8Array(0));

export class ByteReader {
  bytes = NOTHING.bytes;
  view = NOTHING.view;
  at = 0;

  open(encoded: Encoded): this {
    this.bytes = encoded.bytes;
    this.view = encoded.view;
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
    const tag = this.bytes[this.at++];
    if (tag >= ZERO_TAG) return tag - ZERO_TAG;
    if (tag === INT32_TAG) return this.view.getInt32((this.at += 4) - 4, true);
    return tag === BIGINT_TAG ? this.bigint() : this.view.getFloat64((this.at += 8) - 8, true);
  }

  /** Whether `exact` would give a `bigint`. */
  get isAtBigint(): boolean {
    return this.bytes[this.at] === BIGINT_TAG;
  }

  /** Steps over what `ByteWriter.sized` wrote, and returns its start. It ends at `at`. */
  skipSized(): number {
    const length = this.count() - 1;
    return (this.at += length) - length;
  }

  sized(): Encoded {
    return { bytes: this.bytes, view: this.view, start: this.skipSized(), end: this.at };
  }

  private bigint(): bigint {
    const header = this.count();
    const digits = this.bytes.subarray(this.at, (this.at += header >> 1));
    const size = BigInt(`0x${Buffer.from(digits).toString("hex")}`);
    return header & 1 ? -size : size;
  }
}
