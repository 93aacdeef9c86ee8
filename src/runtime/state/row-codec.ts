import type { Column } from "../../data/batch.js";
import { mix } from "../../data/hash.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { ByteReader, ByteWriter, type Encoded } from "./bytes.js";
import { ColumnEncoder } from "./column-encoder.js";
import { EncodedRows } from "./encoded-rows.js";
import { type Sameness, ValueCodec } from "./value-codec.js";

export interface Direction {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Turns rows of some types into their stored form, which is that of their values one after another, and back. */
export class RowCodec {
  private readonly codecs: readonly ValueCodec[];
  private readonly encoders: readonly ColumnEncoder[];
  /** Those that the encoders have open. */
  private columns: readonly Column[] = [];
  private rows: EncodedRows | undefined = undefined;
  private readonly writer = new ByteWriter();
  private readonly reader = new ByteReader();
  private readonly otherReader = new ByteReader();

  constructor(types: readonly SqlType[], sameness: Sameness = "identical") {
    this.codecs = types.map((type) => new ValueCodec(type, sameness));
    this.encoders = this.codecs.map((codec) => new ColumnEncoder(codec));
  }

  get layout(): string {
    return this.codecs.map((codec) => codec.storage).join();
  }

  /** Takes one of `columns` for each type, and ignores any more. The next `encode…` overwrites the result. */
  encode(columns: readonly Column[], row: number): Encoded {
    const { encoders, writer } = this;
    if (columns !== this.columns) this.open(columns);
    writer.end = 0;
    for (let index = 0; index < encoders.length; index++) encoders[index].write(writer, row);
    return writer;
  }

  /** All the rows of a batch. The next call overwrites the result. */
  encodeAll(columns: readonly Column[], length: number): EncodedRows {
    if (columns !== this.columns) this.open(columns);
    return (this.rows ??= new EncodedRows(this.encoders)).fill(length);
  }

  encodeValues(values: readonly Value[]): Encoded {
    const { codecs, writer } = this;
    writer.end = 0;
    for (let index = 0; index < codecs.length; index++) codecs[index].write(writer, values[index]);
    return writer;
  }

  decode(row: Encoded): Value[] {
    const reader = this.reader.open(row);
    return this.codecs.map((codec) => codec.read(reader));
  }

  valueAt(row: Encoded, index: number): Value {
    return this.codecs[index].read(this.readerAt(row, index));
  }

  /** One of a row's values, as a row of its own. */
  encodedAt(row: Encoded, index: number): Encoded {
    const reader = this.readerAt(row, index);
    const start = reader.at;
    this.codecs[index].skip(reader);
    return { bytes: row.bytes, view: row.view, start, end: reader.at };
  }

  hasNull(row: Encoded): boolean {
    const { codecs } = this;
    const reader = this.reader.open(row);
    for (let index = 0; index < codecs.length; index++) {
      if (reader.skipNull()) return true;
      if (index + 1 < codecs.length) codecs[index].skip(reader);
    }
    return false;
  }

  /** Compares by the first values, one for each of `order`. */
  compare(a: Encoded, b: Encoded, order: readonly Direction[]): number {
    const left = this.reader.open(a);
    const right = this.otherReader.open(b);
    for (let index = 0; index < order.length; index++) {
      const leftIsNull = left.skipNull();
      if (leftIsNull !== right.skipNull()) return leftIsNull === order[index].nullsFirst ? -1 : 1;
      const result = leftIsNull ? 0 : this.codecs[index].compare(left, right);
      if (result !== 0) return order[index].descending ? -result : result;
    }
    return 0;
  }

  /** What `hashRows` gives for the first `count` values. */
  hash(row: Encoded, count: number): number {
    const reader = this.reader.open(row);
    let hash = 0;
    for (let index = 0; index < count; index++) hash = mix(hash, this.codecs[index].fold(reader));
    return hash;
  }

  private open(columns: readonly Column[]): void {
    this.columns = columns;
    this.encoders.forEach((encoder, index) => encoder.open(columns[index]));
  }

  private readerAt(row: Encoded, index: number): ByteReader {
    const reader = this.reader.open(row);
    for (let before = 0; before < index; before++) this.codecs[before].skip(reader);
    return reader;
  }
}
