import type { Batch, Column } from "../../data/batch.js";
import { type ColumnBuilder, createBuilder } from "../../data/builders.js";
import { gatherColumn } from "../../data/gather.js";
import { RunTextBuilder } from "../../data/run-text-builder.js";
import { sliceColumn } from "../../data/slice.js";
import { storageOf } from "../../data/types.js";
import type { FunctionWriter } from "../../expr/code/function-writer.js";
import { isSafe, NEVER, type Operand, spanArguments } from "../../expr/code/operand.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { Run, Terminal } from "./pipeline.js";
import { COUNT_PRODUCED, type Origin, type RowCode, type RowSource } from "./row-code.js";

/**
 * Ends a loop in batches. Computed values go to builders. For the other columns the loop only notes each row's position
 * in its source, and the values are gathered afterwards in their own encoding.
 */
export class Emit implements Terminal {
  /** One array per source that has a column in the output. Generated code reads this field. */
  positions: Int32Array[] = [];
  private sources: RowSource[] = [];
  private origins: (Origin | null)[] = [];
  private readonly builders: (ColumnBuilder | undefined)[] = [];

  constructor(private readonly columns: readonly ColumnRef[]) {}

  write(row: RowCode): void {
    const { writer, compiler } = row;
    this.origins = this.columns.map((column) => row.originOf(column));
    this.sources = [...new Set(this.origins.flatMap((origin) => origin?.source ?? []))];
    this.sources.forEach(({ position }, index) => {
      const positions = writer.hoist(`${writer.bind(this, "emit")}.positions[${index}]`, "positions");
      writer.line(`${positions}[produced] = ${position};`);
    });
    this.columns.forEach((column, index) => {
      if (this.origins[index] !== null) return;
      const value = compiler.compile(column);
      const makesStrings = storageOf(column.type) === "text" && value.span === undefined;
      this.builders[index] ??= makesStrings ? new RunTextBuilder() : createBuilder(column.type);
      writeAppend(writer, this.builders[index], value);
    });
    writer.line(COUNT_PRODUCED);
  }

  reserve(count: number): void {
    if (this.sources.length === 0 || this.positions[0]?.length >= count) return;
    this.positions = this.sources.map(() => new Int32Array(count));
  }

  drain({ input, produced, unbrokenFrom }: Run): Batch[] {
    if (produced === 0) return [];
    const columns = this.origins.map((origin, index): Column => {
      if (origin === null) return this.builders[index]!.finish();
      const { source } = origin;
      const column = (source.isInput ? input : source.batch).columns[origin.index];
      if (source.isInput && unbrokenFrom !== null) return sliceColumn(column, unbrokenFrom, unbrokenFrom + produced);
      return gatherColumn(column, this.positions[this.sources.indexOf(source)].subarray(0, produced));
    });
    return [{ length: produced, columns }];
  }

  finish(): Batch[] {
    return [];
  }
}

/** Appends by the builder's most direct method. */
export function writeAppend(writer: FunctionWriter, builder: ColumnBuilder, value: Operand): void {
  const target = writer.bind(builder, "builder");
  const storage = storageOf(value.type);
  if (storage === "boolean") value = { ...value, value: `Number(${value.value})` };
  const isNumber = storage === "boolean" || storage === "floating" || (storage === "exact" && isSafe(value));
  const append = value.span
    ? `appendBytes(${spanArguments(value.span)})`
    : `${isNumber ? "appendNumber" : "appendValue"}(${value.value})`;
  writer.line(
    `${value.isNull === NEVER ? "" : `if (${value.isNull}) ${target}.appendNull(); else `}${target}.${append};`,
  );
}
