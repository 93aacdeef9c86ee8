/**
 * Rows stored as Arrow buffers. A column's encoding is separate from its SQL type and may differ from batch to batch.
 * Batches are immutable once handed on, so they freely share buffers.
 */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
}

/** Producers aim for about this many rows in a batch. Consumers accept any number. */
export const BATCH_ROWS = 8192;

export type Column = NumberColumn | WideColumn | BytesColumn | DictionaryColumn | ListColumn | StructColumn;

/** Arrow's bitmap: bit `row & 7` of byte `row >> 3` is set where a row has a value. `null` when every row has one. */
export type Validity = Uint8Array | null;

export type NumberArray = Uint8Array | Int16Array | Int32Array | Float32Array | Float64Array;

/**
 * Booleans (0 or 1), floating-point numbers, and exact values that are all safe integers, in any array that holds them
 * without loss. `values` has exactly one entry per row; the entry of a NULL is some finite number.
 */
export interface NumberColumn {
  readonly encoding: "number";
  readonly validity: Validity;
  readonly values: NumberArray;
}

/** Exact values as 128-bit integers: the low and then the high word of each row, as in Arrow's Decimal128. */
export interface WideColumn {
  readonly encoding: "wide";
  readonly validity: Validity;
  readonly words: BigInt64Array;
}

/** Valid UTF-8 or binary. Row `i` is `bytes[offsets[i]]` up to `bytes[offsets[i + 1]]`; `offsets[0]` need not be 0. */
export interface BytesColumn {
  readonly encoding: "bytes";
  readonly validity: Validity;
  readonly offsets: Int32Array;
  readonly bytes: Uint8Array;
}

/**
 * Text or binary as positions in a dictionary, which has at least one entry and no NULLs, and may repeat entries. The
 * code of a NULL is some valid position. Batches that share one dictionary object share the work done on it.
 */
export interface DictionaryColumn {
  readonly encoding: "dictionary";
  readonly validity: Validity;
  readonly codes: Uint8Array | Int16Array | Int32Array;
  readonly dictionary: BytesColumn;
}

/** ARRAY, MAP and MULTISET. `offsets` point into `items`, as those of a `BytesColumn` do into its bytes. */
export interface ListColumn {
  readonly encoding: "list";
  readonly validity: Validity;
  readonly offsets: Int32Array;
  readonly items: Column;
}

export interface StructColumn {
  readonly encoding: "struct";
  readonly validity: Validity;
  readonly fields: readonly Column[];
}

export function isValid(validity: Validity, row: number): boolean {
  return validity === null || (validity[row >> 3] & (1 << (row & 7))) !== 0;
}

/** Every buffer that a column refers to. */
export function buffersOf(column: Column): ArrayBufferView[] {
  const validity = column.validity === null ? [] : [column.validity];
  switch (column.encoding) {
    case "number":
      return [...validity, column.values];
    case "wide":
      return [...validity, column.words];
    case "bytes":
      return [...validity, column.offsets, column.bytes];
    case "dictionary":
      return [...validity, column.codes, ...buffersOf(column.dictionary)];
    case "list":
      return [...validity, column.offsets, ...buffersOf(column.items)];
    case "struct":
      return [...validity, ...column.fields.flatMap(buffersOf)];
  }
}

export function byteSizeOf(batch: Batch): number {
  return batch.columns.flatMap(buffersOf).reduce((total, buffer) => total + buffer.byteLength, 0);
}
