import { type Batch, type BytesColumn, type Column, isValid } from "./batch.js";
import { type Exact, exact } from "./exact.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER, HEAP_BYTES_PER_ITEM } from "./heap.js";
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
      claimHeap(HEAP_BYTES_PER_ITEM * (column.offsets[row + 1] - column.offsets[row]));
      const items: Value[] = [];
      for (let item = column.offsets[row]; item < column.offsets[row + 1]; item++) {
        items.push(readValue(column.items, itemType, item));
      }
      return items;
    }
    case "struct":
      claimHeap(HEAP_BYTES_PER_ITEM);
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
  if (isText(type)) return decodeUtf8(bytes, offsets[row], offsets[row + 1]);
  // The bytes stay off the heap, but whoever reads them may spell them out.
  claimHeap(HEAP_BYTES_PER_CHARACTER.copied * (offsets[row + 1] - offsets[row]));
  return bytes.subarray(offsets[row], offsets[row + 1]);
}
