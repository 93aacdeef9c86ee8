import { buffersOf, type BytesColumn, type Column, isValid, type NumberColumn } from "../../data/batch.js";
import type { Validity, WideColumn } from "../../data/batch.js";
import { foldBytes, foldDouble } from "../../data/hash.js";
import { readWide } from "../../data/read.js";
import { type SqlType, storageOf } from "../../data/types.js";
import type { ColumnStatistics } from "../connector.js";
import { addFold, type DistinctSketch, emptySketch, estimateDistinct, mergeSketches } from "./distinct-sketch.js";

/** What is known of a column's values. Summaries of the parts of a table merge into one of the whole. */
export interface ColumnSummary {
  readonly rows: number;
  readonly nulls: number;
  readonly bytes: number;
  /** `min` exceeds `max` if there are no numbers. Beyond the safe integers both are rounded. */
  readonly min: number;
  readonly max: number;
  readonly sketch: DistinctSketch;
}

type Range = Pick<ColumnSummary, "min" | "max">;

const NO_RANGE: Range = { min: Infinity, max: -Infinity };

export function summarize(column: Column, rows: number): ColumnSummary {
  const sketch = emptySketch();
  const summary = { rows, nulls: countNulls(column.validity, rows), sketch, ...NO_RANGE };
  switch (column.encoding) {
    case "number":
      return { ...summary, bytes: column.values.byteLength, ...addNumbers(sketch, column) };
    case "wide":
      return { ...summary, bytes: column.words.byteLength, ...addNumbers(sketch, rounded(column, rows)) };
    case "bytes":
      return { ...summary, bytes: addBytes(sketch, column) };
    case "dictionary": {
      const { dictionary } = column;
      return { ...summary, bytes: (addBytes(sketch, dictionary) * rows) / (dictionary.offsets.length - 1) };
    }
    default:
      return { ...summary, bytes: buffersOf(column).reduce((total, buffer) => total + buffer.byteLength, 0) };
  }
}

export function mergeSummaries(a: ColumnSummary, b: ColumnSummary): ColumnSummary {
  return {
    rows: a.rows + b.rows,
    nulls: a.nulls + b.nulls,
    bytes: a.bytes + b.bytes,
    min: Math.min(a.min, b.min),
    max: Math.max(a.max, b.max),
    sketch: mergeSketches(a.sketch, b.sketch),
  };
}

export function statisticsOf(summary: ColumnSummary, type: SqlType): ColumnStatistics {
  const { rows, nulls, bytes, min, max, sketch } = summary;
  if (rows === 0) return {};
  const common = { nullFraction: nulls / rows, averageBytes: bytes / rows };
  const storage = storageOf(type);
  if (storage === "list" || storage === "struct") return common;
  const distinct = Math.min(estimateDistinct(sketch), rows - nulls);
  if (!Number.isFinite(max - min)) return { ...common, distinct };
  return { ...common, min, max, distinct: storage === "floating" ? distinct : Math.min(distinct, max - min + 1) };
}

export function countNulls(validity: Validity, rows: number): number {
  if (validity === null) return 0;
  let nulls = 0;
  for (let row = 0; row < rows; row++) nulls += ~(validity[row >> 3] >> (row & 7)) & 1;
  return nulls;
}

function addNumbers(sketch: DistinctSketch, { values, validity }: NumberColumn): Range {
  let { min, max } = NO_RANGE;
  for (let row = 0; row < values.length; row++) {
    if (!isValid(validity, row)) continue;
    const value = values[row];
    if (value < min) min = value;
    if (value > max) max = value;
    addFold(sketch, (value | 0) === value ? value : foldDouble(value));
  }
  return { min, max };
}

/** Returns the number of bytes. */
function addBytes(sketch: DistinctSketch, { offsets, bytes, validity }: BytesColumn): number {
  const rows = offsets.length - 1;
  for (let row = 0; row < rows; row++) {
    if (isValid(validity, row)) addFold(sketch, foldBytes(bytes, offsets[row], offsets[row + 1]));
  }
  return offsets[rows] - offsets[0];
}

function rounded({ words, validity }: WideColumn, rows: number): NumberColumn {
  const values = new Float64Array(rows);
  for (let row = 0; row < rows; row++) values[row] = Number(readWide(words, row));
  return { encoding: "number", validity, values };
}
