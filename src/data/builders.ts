import { DataError } from "../common/errors.js";
import { keepWarm } from "../common/keep-warm.js";
import { grown, narrowed } from "./arrays.js";
import type { Batch, BytesColumn, Column, Validity } from "./batch.js";
import { copyBytes, viewOf } from "./byte-views.js";
import type { Exact } from "./exact.js";
import { itemTypeOf, MAX_LENGTH, type RowType, type SqlType, storageOf } from "./types.js";
import { encodeUtf8Into } from "./utf8.js";
import type { Value } from "./value.js";

const INITIAL_ROWS = 8;

/** Collects values into a column. `finish` copies them out and leaves the builder empty, ready for the next batch. */
export abstract class ColumnBuilder {
  length = 0;
  private nullRows: number[] = [];

  /** Appends a value that is not NULL. */
  abstract appendValue(value: Value): void;

  /** Appends the filler that stands under a NULL. */
  protected abstract appendFiller(): void;

  protected abstract takeColumn(validity: Validity): Column;

  append(value: Value): void {
    if (value === null) this.appendNull();
    else this.appendValue(value);
  }

  appendNull(): void {
    this.nullRows.push(this.length);
    this.appendFiller();
  }

  finish(): Column {
    let validity: Validity = null;
    if (this.nullRows.length > 0) {
      validity = new Uint8Array((this.length + 7) >> 3).fill(0xff);
      for (const row of this.nullRows) validity[row >> 3] &= ~(1 << (row & 7));
      this.nullRows = [];
    }
    const column = this.takeColumn(validity);
    this.length = 0;
    return column;
  }
}

/** Booleans, floating-point numbers and exact values. The last two pick the narrowest encoding that holds them. */
export class NumberBuilder extends ColumnBuilder {
  private values = new Float64Array(INITIAL_ROWS);
  private readonly beyondSafe = new Map<number, bigint>();

  constructor(private readonly floating: boolean) {
    super();
  }

  appendNumber(value: number): void {
    if (this.length === this.values.length) this.values = grown(this.values, 0);
    this.values[this.length++] = value;
  }

  appendExact(value: Exact): void {
    if (typeof value === "bigint") this.beyondSafe.set(this.length, value);
    this.appendNumber(typeof value === "bigint" ? 0 : value);
  }

  appendValue(value: Value): void {
    this.appendExact(typeof value === "boolean" ? Number(value) : (value as Exact));
  }

  protected appendFiller(): void {
    this.appendNumber(0);
  }

  protected takeColumn(validity: Validity): Column {
    const values = this.values.subarray(0, this.length);
    if (this.beyondSafe.size === 0) {
      return { encoding: "number", validity, values: this.floating ? values.slice() : narrowed(values) };
    }
    const words = new BigInt64Array(2 * this.length);
    for (let row = 0; row < this.length; row++) {
      const value = this.beyondSafe.get(row) ?? BigInt(values[row]);
      words[2 * row] = value;
      words[2 * row + 1] = value >> 64n;
    }
    this.beyondSafe.clear();
    return { encoding: "wide", validity, words };
  }
}

export class BytesBuilder extends ColumnBuilder {
  /** What has been appended so far. These are replaced as they fill up. */
  offsets = new Int32Array(INITIAL_ROWS + 1);
  bytes = new Uint8Array(16 * INITIAL_ROWS);
  view = viewOf(this.bytes);

  appendBytes(source: Uint8Array, start: number, end: number): void {
    let at = this.reserve(end - start);
    const bytes = this.bytes;
    if (end - start > 48) {
      bytes.set(source.subarray(start, end), at);
      at += end - start;
    } else {
      for (let from = start; from < end; from++) bytes[at++] = source[from];
    }
    this.offsets[++this.length] = at;
  }

  /** Quicker, for a caller that has a view already. */
  appendViewed(source: DataView, start: number, end: number): void {
    const at = this.reserve(end - start);
    copyBytes(source, start, end - start, this.view, at);
    this.offsets[++this.length] = at + end - start;
  }

  appendText(text: string): void {
    const at = this.reserve(3 * text.length);
    this.offsets[++this.length] = encodeUtf8Into(text, this.bytes, at);
  }

  appendValue(value: Value): void {
    if (typeof value === "string") this.appendText(value);
    else this.appendBytes(value as Uint8Array, 0, (value as Uint8Array).length);
  }

  protected appendFiller(): void {
    this.appendText("");
  }

  protected takeColumn(validity: Validity): BytesColumn {
    const offsets = this.offsets.slice(0, this.length + 1);
    return { encoding: "bytes", validity, offsets, bytes: this.bytes.slice(0, offsets[this.length]) };
  }

  /** Makes room for one more row of up to `size` bytes, and returns where it starts. */
  private reserve(size: number): number {
    if (this.length + 1 === this.offsets.length) this.offsets = grown(this.offsets, 0);
    const start = this.offsets[this.length];
    if (start + size > this.bytes.length) {
      this.bytes = grown(this.bytes, checkedByteLength(start + size));
      this.view = viewOf(this.bytes);
    }
    return start;
  }
}

/** Offsets are 32-bit, which limits the text that one operator can hold in one column. */
export function checkedByteLength(byteLength: number): number {
  if (byteLength <= MAX_LENGTH) return byteLength;
  throw new DataError("One task cannot hold more than 2 GB of one text column. Raise 'parallelism.default'.");
}

keepWarm(new NumberBuilder(false), new BytesBuilder());

class ListBuilder extends ColumnBuilder {
  private offsets = new Int32Array(INITIAL_ROWS + 1);

  constructor(private readonly items: ColumnBuilder) {
    super();
  }

  appendValue(value: Value): void {
    for (const item of value as readonly Value[]) this.items.append(item);
    if (this.length + 1 === this.offsets.length) this.offsets = grown(this.offsets, 0);
    this.offsets[++this.length] = this.items.length;
  }

  protected appendFiller(): void {
    this.appendValue([]);
  }

  protected takeColumn(validity: Validity): Column {
    return { encoding: "list", validity, offsets: this.offsets.slice(0, this.length + 1), items: this.items.finish() };
  }
}

class StructBuilder extends ColumnBuilder {
  constructor(private readonly fields: readonly ColumnBuilder[]) {
    super();
  }

  appendValue(value: Value): void {
    this.fields.forEach((field, index) => field.append((value as readonly Value[])[index]));
    this.length++;
  }

  protected appendFiller(): void {
    for (const field of this.fields) field.appendNull();
    this.length++;
  }

  protected takeColumn(validity: Validity): Column {
    return { encoding: "struct", validity, fields: this.fields.map((field) => field.finish()) };
  }
}

export function createBuilder(type: SqlType): ColumnBuilder {
  switch (storageOf(type)) {
    case "boolean":
    case "exact":
      return new NumberBuilder(false);
    case "floating":
      return new NumberBuilder(true);
    case "text":
    case "binary":
      return new BytesBuilder();
    case "list":
      return new ListBuilder(createBuilder(itemTypeOf(type)));
    case "struct":
      return new StructBuilder((type as RowType).fields.map((field) => createBuilder(field.type)));
  }
}

export function columnOf(type: SqlType, values: Iterable<Value>): Column {
  const builder = createBuilder(type);
  for (const value of values) builder.append(value);
  return builder.finish();
}

export function batchOf(types: readonly SqlType[], rows: readonly (readonly Value[])[]): Batch {
  const valuesAt = (index: number): Value[] => rows.map((row) => row[index]);
  return { length: rows.length, columns: types.map((type, index) => columnOf(type, valuesAt(index))) };
}
