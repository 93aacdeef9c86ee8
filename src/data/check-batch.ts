import { isAscii, isUtf8 } from "node:buffer";
import { DataError } from "../common/errors.js";
import type { Batch, BytesColumn, Column } from "./batch.js";
import { type Field, itemTypeOf, quoteName, type SqlType, storageOf } from "./types.js";

/** Refuses a batch from outside that breaks the promises of batch.ts, on which generated code and kernels rely. */
export function checkBatch({ length, columns }: Batch, fields: readonly Field[]): void {
  if (columns.length !== fields.length) {
    throw new DataError(`A batch has ${columns.length} columns where ${fields.length} are expected.`);
  }
  const bad = fields.find(({ type }, index) => !isSound(columns[index], type, length));
  if (bad !== undefined) throw new DataError(`Column ${quoteName(bad.name)} does not fit its type or its rows.`);
}

function isSound(column: Column, type: SqlType, rows: number): boolean {
  if (column.validity !== null && 8 * column.validity.length < rows) return false;
  const storage = storageOf(type);
  switch (column.encoding) {
    case "number": {
      const { values } = column;
      if (values.length !== rows) return false;
      return (
        storage === "floating" || ((storage === "exact" || storage === "boolean") && values.every(Number.isSafeInteger))
      );
    }
    case "wide":
      return storage === "exact" && column.words.length === 2 * rows;
    case "bytes":
      if (!areOffsets(column.offsets, rows, column.bytes.length)) return false;
      return storage === "binary" || (storage === "text" && holdsUtf8(column));
    case "dictionary": {
      const { codes, dictionary } = column;
      const entries = dictionary.offsets.length - 1;
      if (entries < 1 || dictionary.validity !== null || !isSound(dictionary, type, entries)) return false;
      return codes.length === rows && codes.every((code: number) => code >= 0 && code < entries);
    }
    case "list": {
      const items = rowsOf(column.items);
      return (
        storage === "list" && areOffsets(column.offsets, rows, items) && isSound(column.items, itemTypeOf(type), items)
      );
    }
    case "struct":
      if (type.kind !== "ROW" || column.fields.length !== type.fields.length) return false;
      return type.fields.every((field, index) => isSound(column.fields[index], field.type, rows));
  }
}

function rowsOf(column: Column): number {
  switch (column.encoding) {
    case "number":
      return column.values.length;
    case "wide":
      return column.words.length >> 1;
    case "dictionary":
      return column.codes.length;
    case "struct":
      return column.fields.length === 0 ? 0 : rowsOf(column.fields[0]);
    default:
      return column.offsets.length - 1;
  }
}

function areOffsets(offsets: Int32Array, rows: number, most: number): boolean {
  if (offsets.length !== rows + 1 || !(offsets[rows] <= most)) return false;
  return offsets.every((offset, row) => offset >= (row === 0 ? 0 : offsets[row - 1]));
}

export function holdsUtf8({ offsets, bytes }: BytesColumn): boolean {
  const end = offsets[offsets.length - 1];
  if (isAscii(bytes.subarray(offsets[0], end))) return true;
  let valid = isUtf8(bytes.subarray(offsets[0], end));
  // Valid as a whole is not enough: no value may start in the middle of a character.
  for (let row = 0; valid && row < offsets.length && offsets[row] < end; row++) {
    valid = (bytes[offsets[row]] & 0xc0) !== 0x80;
  }
  return valid;
}
