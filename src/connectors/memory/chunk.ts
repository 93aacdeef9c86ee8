import { narrowed, type TypedArray } from "../../data/arrays.js";
import { type Batch, buffersOf, type BytesColumn, type Column, isValid, type WideColumn } from "../../data/batch.js";
import { readWide } from "../../data/read.js";
import { type SqlType, storageOf } from "../../data/types.js";
import { withBestEncoding } from "../columns/dictionary.js";
import { type ColumnSummary, countNulls } from "../columns/summary.js";
import type { Bounds } from "../skipping.js";

export const CHUNK_ROWS = 96 * 1024;

/**
 * Some rows of an in-memory table. All of its arrays are views of one SharedArrayBuffer, so structured cloning hands
 * any of its columns to another thread without copying them.
 */
export interface Chunk extends Batch {
  readonly byteLength: number;
  readonly bounds: readonly (Bounds | undefined)[];
}

/** The batch in the encodings that take least room. */
export function shrinkBatch({ length, columns }: Batch, types: readonly SqlType[]): Batch {
  return { length, columns: columns.map((column, index) => shrink(column, types[index], length)) };
}

export function chunkOf({ length, columns }: Batch, summaries: readonly ColumnSummary[]): Chunk {
  const byteLength = columns.flatMap(buffersOf).reduce((total, view) => total + aligned(view.byteLength), 0);
  const buffer = new SharedArrayBuffer(byteLength);
  let used = 0;
  const share = <T extends TypedArray>(array: T): T => {
    const arrayClass = (array instanceof Uint8Array ? Uint8Array : array.constructor) as ViewClass<T>;
    const view = new arrayClass(buffer, used, array.length);
    view.set(array as never);
    used += aligned(array.byteLength);
    return view;
  };
  const bounds = summaries.map(({ min, max }) =>
    Number.isSafeInteger(min) && Number.isSafeInteger(max) ? { min, max } : undefined,
  );
  return { length, columns: columns.map((column) => mapArrays(column, share)), byteLength, bounds };
}

type ViewClass<T> = new (buffer: SharedArrayBuffer, byteOffset: number, length: number) => T;

function aligned(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

function shrink(source: Column, type: SqlType, rows: number): Column {
  const column = countNulls(source.validity, rows) === 0 ? { ...source, validity: null } : source;
  switch (column.encoding) {
    case "number":
      if (type.kind === "FLOAT") return { ...column, values: new Float32Array(column.values) };
      return storageOf(type) === "floating" ? column : { ...column, values: narrowed(column.values) };
    case "wide":
      return narrowWide(column, rows);
    case "bytes":
    case "dictionary":
      return withBestEncoding(column);
    default:
      return column;
  }
}

function narrowWide(column: WideColumn, rows: number): Column {
  const values = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    const value = isValid(column.validity, row) ? readWide(column.words, row) : 0;
    if (typeof value === "bigint") return column;
    values[row] = value;
  }
  return { encoding: "number", validity: column.validity, values: narrowed(values) };
}

function mapArrays(column: Column, map: <T extends TypedArray>(array: T) => T): Column {
  const validity = column.validity && map(column.validity);
  switch (column.encoding) {
    case "number":
      return { encoding: "number", validity, values: map(column.values) };
    case "wide":
      return { encoding: "wide", validity, words: map(column.words) };
    case "bytes":
      return { encoding: "bytes", validity, offsets: map(column.offsets), bytes: map(column.bytes) };
    case "dictionary": {
      const dictionary = mapArrays(column.dictionary, map) as BytesColumn;
      return { encoding: "dictionary", validity, codes: map(column.codes), dictionary };
    }
    case "list":
      return { encoding: "list", validity, offsets: map(column.offsets), items: mapArrays(column.items, map) };
    case "struct":
      return { encoding: "struct", validity, fields: column.fields.map((field) => mapArrays(field, map)) };
  }
}
