import { type Column } from "../../data/batch.js";
import type { BytesBuilder, ColumnBuilder, NumberBuilder } from "../../data/builders.js";
import { viewOf } from "../../data/byte-views.js";
import { compareBytes, comparerOf, hasEntries, inKeyOrder } from "../../data/compare.js";
import type { Exact } from "../../data/exact.js";
import { foldBytes, foldValue } from "../../data/hash.js";
import { readValue } from "../../data/read.js";
import { itemTypeOf, type RowType, type SqlType, type Storage, storageOf } from "../../data/types.js";
import { decodeUtf8 } from "../../data/utf8.js";
import type { Value } from "../../data/value.js";
import type { ByteReader, ByteWriter } from "./bytes.js";

/**
 * `equal` stores -0.0 as 0.0 and a map's entries in order, so that values which SQL groups together have the same bytes.
 * `identical` keeps both as they are.
 */
export type Sameness = "equal" | "identical";

/** The stored form of the values of one type. It depends on the value alone, never on a column's encoding. */
export class ValueCodec {
  readonly storage: Storage;
  private readonly isBytes: boolean;
  private readonly isNumber: boolean;
  readonly keepsSign: boolean;
  private readonly sortsEntries: boolean;
  private readonly parts: readonly ValueCodec[] = [];

  constructor(
    private readonly type: SqlType,
    sameness: Sameness,
  ) {
    this.storage = storageOf(type);
    this.isBytes = this.storage === "text" || this.storage === "binary";
    this.isNumber = this.storage === "exact" || this.storage === "floating" || this.storage === "boolean";
    this.keepsSign = this.storage === "floating" && sameness === "identical";
    this.sortsEntries = sameness === "equal" && this.storage === "list" && hasEntries(type);
    if (this.storage === "list") this.parts = [new ValueCodec(itemTypeOf(type), sameness)];
    if (this.storage === "struct") this.parts = (type as RowType).fields.map((f) => new ValueCodec(f.type, sameness));
  }

  /** For any encoding. `ColumnEncoder` is quicker for the flat ones. */
  writeFrom(writer: ByteWriter, column: Column, row: number): void {
    this.write(writer, readValue(column, this.type, row));
  }

  write(writer: ByteWriter, value: Value): void {
    if (typeof value === "number") return writer.number(this.keepsSign ? value : value + 0);
    if (value === null) return writer.null();
    if (typeof value === "boolean") return writer.number(Number(value));
    if (typeof value === "string") return writer.text(value);
    if (value instanceof Uint8Array) return writer.sized(viewOf(value), 0, value.length);
    if (typeof value !== "object") return writer.exact(value);
    writer.count(value.length + 1);
    const items = this.sortsEntries ? (inKeyOrder(value, this.type) as readonly Value[]) : value;
    items.forEach((item, index) => this.partAt(index).write(writer, item));
  }

  read(reader: ByteReader): Value {
    if (reader.skipNull()) return null;
    switch (this.storage) {
      case "boolean":
        return reader.number() !== 0;
      case "exact":
      case "floating":
        return reader.exact();
      case "text":
        return decodeUtf8(reader.bytes, reader.skipSized(), reader.at);
      case "binary":
        return new Uint8Array(reader.bytes.subarray(reader.skipSized(), reader.at));
      default:
        return Array.from({ length: reader.count() - 1 }, (_, index) => this.partAt(index).read(reader));
    }
  }

  readInto(reader: ByteReader, builder: ColumnBuilder): void {
    if (reader.skipNull()) builder.appendNull();
    else if (this.isBytes) (builder as BytesBuilder).appendViewed(reader.view, reader.skipSized(), reader.at);
    else if (this.isNumber && !reader.isAtBigint) (builder as NumberBuilder).appendNumber(reader.number());
    else builder.appendValue(this.read(reader));
  }

  skip(reader: ByteReader): void {
    if (!this.isBytes && !this.isNumber) this.read(reader);
    else if (reader.skipNull()) return;
    else if (this.isBytes) reader.skipSized();
    else reader.exact();
  }

  /** Reads a value from each, neither of them NULL. */
  compare(a: ByteReader, b: ByteReader): number {
    if (this.isBytes) return compareBytes(a.bytes, a.skipSized(), a.at, b.bytes, b.skipSized(), b.at);
    if (this.storage !== "exact") return comparerOf(this.type)(this.read(a), this.read(b));
    const left: Exact = a.exact();
    const right: Exact = b.exact();
    return left < right ? -1 : left > right ? 1 : 0;
  }

  /** Reads a value, and gives its part in a key's hash. */
  fold(reader: ByteReader): number {
    if (!this.isBytes) return foldValue(this.read(reader), this.type);
    return reader.skipNull() ? foldValue(null, this.type) : foldBytes(reader.bytes, reader.skipSized(), reader.at);
  }

  private partAt(index: number): ValueCodec {
    return this.parts[this.storage === "list" ? 0 : index];
  }
}
