import { type Batch, BATCH_ROWS, type Column } from "../../../data/batch.js";
import { type ColumnBuilder, createBuilder, NumberBuilder } from "../../../data/builders.js";
import { INSERT } from "../../../data/row-kind.js";
import type { Value } from "../../../data/value.js";
import type { StreamLayout } from "../../../planner/stream-operators.js";
import { ByteReader, type Encoded } from "../../state/bytes.js";
import { ValueCodec } from "../../state/value-codec.js";

/** Collects an operator's output. A row is written from left to right, in any number of pieces, and then ended. */
export class ChangelogBuilder {
  length = 0;
  private column = 0;
  private readonly builders: readonly ColumnBuilder[];
  private readonly codecs: readonly ValueCodec[];
  private readonly kinds: NumberBuilder | null;
  private readonly reader = new ByteReader();

  constructor({ columns, rowKind }: StreamLayout) {
    this.builders = columns.map(({ type }) => createBuilder(type));
    this.codecs = columns.map(({ type }) => new ValueCodec(type, "identical"));
    this.kinds = rowKind === null ? null : new NumberBuilder(false);
  }

  /** It is time to `take` the rows and yield them. */
  get full(): boolean {
    return this.length >= BATCH_ROWS;
  }

  /** All the values of a stored row or key. */
  encoded(row: Encoded): this {
    const reader = this.reader.open(row);
    for (; reader.at < row.end; this.column++) this.codecs[this.column].readInto(reader, this.builders[this.column]);
    return this;
  }

  value(value: Value): this {
    this.builders[this.column++].append(value);
    return this;
  }

  nulls(count: number): this {
    for (; count > 0; count--) this.builders[this.column++].appendNull();
    return this;
  }

  /** The kind is left out if the output only inserts. */
  endRow(kind: number = INSERT): void {
    this.kinds?.appendNumber(kind);
    this.column = 0;
    this.length++;
  }

  /** The rows so far, as one batch or none: `yield* output.take()`. */
  take(): Batch[] {
    const { length } = this;
    if (length === 0) return [];
    const columns: Column[] = this.builders.map((builder) => builder.finish());
    if (this.kinds !== null) columns.push(this.kinds.finish());
    this.length = 0;
    return [{ length, columns }];
  }
}
