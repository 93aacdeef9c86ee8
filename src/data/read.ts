import { type Batch, type BytesColumn, type Column, isValid } from "./batch.js";
import { type Exact, exact } from "./exact.js";
import { isText, itemTypeOf, type RowType, type SqlType } from "./types.js";
import { decodeUtf8 } from "./utf8.js";
import type { Value } from "./value.js";

/** One value of any column. For edges and nested values: loops over flat columns read the buffers directly. */
export function readValue(column: Column, type: SqlType, row: number): Value {
  if (!isValid(column.validity, row)) return null;
  switch (column.encoding) {
    case "number":
      return type.kind === "BOOLEAN" ? column.values[row] !== 0 : column.values[row];
    case "wide":
      return readWide(column.words, row);
    case "bytes":
      return readBytes(column, type, row);
    case "dictionary":
      return readBytes(column.dictionary, type, column.codes[row]);
    case "list": {
      const itemType = itemTypeOf(type);
      const items: Value[] = [];
      for (let item = column.offsets[row]; item < column.offsets[row + 1]; item++) {
        items.push(readValue(column.items, itemType, item));
      }
      return items;
    }
    case "struct":
      return (type as RowType).fields.map((field, index) => readValue(column.fields[index], field.type, row));
  }
}

export function readWide(words: BigInt64Array, row: number): Exact {
  const low = words[2 * row];
  const high = words[2 * row + 1];
  return exact(high === low >> 63n ? low : (high << 64n) | BigInt.asUintN(64, low));
}

export function readRows(batch: Batch, types: readonly SqlType[]): Value[][] {
  return Array.from({ length: batch.length }, (_, row) =>
    batch.columns.map((column, index) => readValue(column, types[index], row)),
  );
}

function readBytes({ bytes, offsets }: BytesColumn, type: SqlType, row: number): Value {
  return isText(type)
    ? decodeUtf8(bytes, offsets[row], offsets[row + 1])
    : bytes.subarray(offsets[row], offsets[row + 1]);
}
