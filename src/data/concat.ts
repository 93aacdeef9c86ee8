import { classOf } from "./arrays.js";
import {
  type Batch,
  type BytesColumn,
  type Column,
  type DictionaryColumn,
  isValid,
  type ListColumn,
  type NumberArray,
  type NumberColumn,
  type StructColumn,
  type Validity,
  type WideColumn,
} from "./batch.js";
import { batchOf, checkedByteLength } from "./builders.js";
import { DictionaryMerger } from "./dictionaries.js";
import { decodeDictionary } from "./gather.js";
import { sliceColumn } from "./slice.js";
import { itemTypeOf, type RowType, type SqlType, storageOf } from "./types.js";

/** Beyond this many entries, merging dictionaries costs more than it saves. */
const MAX_MERGED_ENTRIES = 2 ** 15;

interface Part<C extends Column = Column> {
  readonly column: C;
  readonly length: number;
}

/** All the rows in one batch, each column in the narrowest encoding that its parts have in common. */
export function concatBatches(batches: readonly Batch[], types: readonly SqlType[]): Batch {
  const filled = batches.filter((batch) => batch.length > 0);
  if (filled.length <= 1) return filled[0] ?? batchOf(types, []);
  const partsAt = (index: number): Part[] => filled.map(({ columns, length }) => ({ column: columns[index], length }));
  return { length: totalLength(filled), columns: types.map((type, index) => concatParts(partsAt(index), type)) };
}

function concatParts(parts: readonly Part[], type: SqlType): Column {
  const validity = concatValidity(parts);
  switch (storageOf(type)) {
    case "boolean":
    case "floating":
    case "exact":
      if (allEncoded(parts, "number")) {
        return { encoding: "number", validity, values: concatNumbers(parts.map(({ column }) => column.values)) };
      }
      return { encoding: "wide", validity, words: concatWords(parts as Part<NumberColumn | WideColumn>[]) };
    case "text":
    case "binary":
      return (
        (allEncoded(parts, "dictionary") ? mergeDictionaries(parts, validity) : undefined) ??
        concatBytes(parts as Part<BytesColumn | DictionaryColumn>[], validity)
      );
    case "list": {
      const lists = parts.map((part) => part.column as ListColumn);
      const items = lists.map(({ items, offsets }): Part => {
        const [start, end] = [offsets[0], offsets[offsets.length - 1]];
        return { column: sliceColumn(items, start, end), length: end - start };
      });
      return { encoding: "list", validity, offsets: concatOffsets(lists), items: concatParts(items, itemTypeOf(type)) };
    }
    case "struct": {
      const partsAt = (index: number): Part[] =>
        parts.map(({ column, length }) => ({ column: (column as StructColumn).fields[index], length }));
      const fields = (type as RowType).fields.map((field, index) => concatParts(partsAt(index), field.type));
      return { encoding: "struct", validity, fields };
    }
  }
}

function allEncoded<E extends Column["encoding"]>(
  parts: readonly Part[],
  encoding: E,
): parts is readonly Part<Extract<Column, { encoding: E }>>[] {
  return parts.every((part) => part.column.encoding === encoding);
}

function totalLength(parts: readonly { readonly length: number }[]): number {
  return parts.reduce((total, part) => total + part.length, 0);
}

function concatValidity(parts: readonly Part[]): Validity {
  if (parts.every((part) => part.column.validity === null)) return null;
  const validity = new Uint8Array((totalLength(parts) + 7) >> 3).fill(0xff);
  let start = 0;
  for (const { column, length } of parts) {
    for (let row = 0; column.validity !== null && row < length; row++) {
      if (!isValid(column.validity, row)) validity[(start + row) >> 3] &= ~(1 << ((start + row) & 7));
    }
    start += length;
  }
  return validity;
}

function concatNumbers(arrays: readonly NumberArray[]): NumberArray {
  const widest = arrays.reduce((a, b) => (b.BYTES_PER_ELEMENT > a.BYTES_PER_ELEMENT ? b : a));
  const mixesFloats = arrays.some((array) => array instanceof Float32Array !== widest instanceof Float32Array);
  const values = new (mixesFloats ? Float64Array : classOf(widest))(totalLength(arrays));
  let start = 0;
  for (const array of arrays) {
    values.set(array, start);
    start += array.length;
  }
  return values;
}

function concatWords(parts: readonly Part<NumberColumn | WideColumn>[]): BigInt64Array {
  const words = new BigInt64Array(2 * totalLength(parts));
  let at = 0;
  for (const { column, length } of parts) {
    if (column.encoding === "wide") words.set(column.words, at);
    for (let row = 0; column.encoding === "number" && row < length; row++) {
      words[at + 2 * row] = BigInt(column.values[row]);
      if (column.values[row] < 0) words[at + 2 * row + 1] = -1n;
    }
    at += 2 * length;
  }
  return words;
}

function concatOffsets(columns: readonly { readonly offsets: Int32Array }[]): Int32Array {
  const merged = new Int32Array(columns.reduce((rows, { offsets }) => rows + offsets.length - 1, 1));
  let row = 0;
  for (const { offsets } of columns) {
    const shift = merged[row] - offsets[0];
    checkedByteLength(offsets[offsets.length - 1] + shift);
    for (let index = 1; index < offsets.length; index++) merged[++row] = offsets[index] + shift;
  }
  return merged;
}

function concatBytes(parts: readonly Part<BytesColumn | DictionaryColumn>[], validity: Validity): BytesColumn {
  const columns = parts.map(({ column }) => (column.encoding === "bytes" ? column : decodeDictionary(column)));
  const offsets = concatOffsets(columns);
  const bytes = new Uint8Array(offsets[offsets.length - 1]);
  let at = 0;
  for (const column of columns) {
    const used = column.bytes.subarray(column.offsets[0], column.offsets[column.offsets.length - 1]);
    bytes.set(used, at);
    at += used.length;
  }
  return { encoding: "bytes", validity, offsets, bytes };
}

function mergeDictionaries(parts: readonly Part<DictionaryColumn>[], validity: Validity): DictionaryColumn | undefined {
  const dictionaries = [...new Set(parts.map((part) => part.column.dictionary))];
  if (dictionaries.length === 1) {
    const codes = concatNumbers(parts.map(({ column }) => column.codes)) as DictionaryColumn["codes"];
    return { encoding: "dictionary", validity, codes, dictionary: dictionaries[0] };
  }
  const entries = dictionaries.reduce((total, { offsets }) => total + offsets.length - 1, 0);
  if (entries > Math.min(MAX_MERGED_ENTRIES, 256 + totalLength(parts))) return undefined;

  const merger = new DictionaryMerger();
  const newCodes = parts.map(({ column }) => merger.add(column.dictionary));
  const codes = new (merger.entries.length <= 256 ? Uint8Array : Int16Array)(totalLength(parts));
  let at = 0;
  parts.forEach(({ column, length }, part) => {
    recode(column.codes, newCodes[part], codes, at);
    at += length;
  });
  return { encoding: "dictionary", validity, codes, dictionary: merger.finish() };
}

function recode(source: NumberArray, newCodes: Int32Array, target: NumberArray, start: number): void {
  for (let row = 0; row < source.length; row++) target[start + row] = newCodes[source[row]];
}
