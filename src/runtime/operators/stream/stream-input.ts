import { assert } from "../../../common/assert.js";
import { type Batch, type Column, isValid, type NumberColumn } from "../../../data/batch.js";
import { readValue } from "../../../data/read.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { StreamLayout, TimeAttribute } from "../../../planner/stream-operators.js";
import type { StreamOperatorContext } from "./stream-operator.js";
import { nullTimeError } from "./null-time.js";

/** The columns of a layout's batches. */
export function batchColumnsOf({ columns, rowKind }: StreamLayout): readonly ColumnRef[] {
  return rowKind === null ? columns : [...columns, rowKind];
}

export function indexIn({ columns }: StreamLayout, column: ColumnRef): number {
  const index = columns.findIndex(({ id }) => id === column.id);
  assert(index >= 0, `the operator's input has the column ${column.name}`);
  return index;
}

/** Picks some columns out of each batch. */
export function columnPicker(layout: StreamLayout, wanted: readonly ColumnRef[]): (batch: Batch) => Column[] {
  const indexes = wanted.map((column) => indexIn(layout, column));
  return (batch) => indexes.map((index) => batch.columns[index]);
}

/** The kind of each row. */
export function rowKindsOf({ columns, rowKind }: StreamLayout, batch: Batch): ArrayLike<number> {
  return rowKind === null ? new Uint8Array(batch.length) : (batch.columns[columns.length] as NumberColumn).values;
}

/** The milliseconds of each row in a time column, which must have no NULLs. */
export function millisecondsOf(layout: StreamLayout, time: ColumnRef, batch: Batch): ArrayLike<number> {
  const column = batch.columns[indexIn(layout, time)];
  for (let row = 0; column.validity !== null && row < batch.length; row++) {
    if (isValid(column.validity, row)) continue;
    throw nullTimeError(time.name);
  }
  if (column.encoding === "number") return column.values;
  return Float64Array.from({ length: batch.length }, (_, row) => Number(readValue(column, time.type, row)));
}

/** The time of each row: its column's value in event time, and the clock's in processing time. */
export function timesOf(
  layout: StreamLayout,
  time: TimeAttribute,
  batch: Batch,
  context: StreamOperatorContext,
): ArrayLike<number> {
  if (time.domain === "event") return millisecondsOf(layout, time.column, batch);
  return new Float64Array(batch.length).fill(context.nowMs());
}
