import { classOf, type TypedArray } from "./arrays.js";
import type { Batch, BytesColumn, Column } from "./batch.js";
import { decodeDictionary } from "./gather.js";
import { sliceColumn } from "./slice.js";

/**
 * The same rows, with offsets that start at 0 and in buffers that hold nothing else, fit to be sent or stored. Buffers
 * that are already so are shared, not copied.
 */
export function compactBatch(batch: Batch): Batch {
  return { length: batch.length, columns: batch.columns.map(compactColumn) };
}

function compactColumn(column: Column): Column {
  const validity = column.validity && whole(column.validity);
  switch (column.encoding) {
    case "number":
      return { encoding: "number", validity, values: whole(column.values) };
    case "wide":
      return { encoding: "wide", validity, words: whole(column.words) };
    case "bytes": {
      const { offsets, bytes } = column;
      const used = bytes.subarray(offsets[0], offsets[offsets.length - 1]);
      return { encoding: "bytes", validity, offsets: fromZero(offsets), bytes: whole(used) };
    }
    case "dictionary": {
      if (column.dictionary.offsets.length - 1 > column.codes.length) return compactColumn(decodeDictionary(column));
      const dictionary = compactDictionary(column.dictionary);
      return { encoding: "dictionary", validity, codes: whole(column.codes), dictionary };
    }
    case "list": {
      const { offsets, items } = column;
      const used = sliceColumn(items, offsets[0], offsets[offsets.length - 1]);
      return { encoding: "list", validity, offsets: fromZero(offsets), items: compactColumn(used) };
    }
    case "struct":
      return { encoding: "struct", validity, fields: column.fields.map(compactColumn) };
  }
}

const compactDictionaries = new WeakMap<BytesColumn, BytesColumn>();

/** Batches that shared a dictionary still do afterwards. */
function compactDictionary(dictionary: BytesColumn): BytesColumn {
  const compact = compactDictionaries.get(dictionary) ?? (compactColumn(dictionary) as BytesColumn);
  compactDictionaries.set(dictionary, compact);
  return compact;
}

function fromZero(offsets: Int32Array): Int32Array {
  const start = offsets[0];
  return start === 0 ? whole(offsets) : offsets.map((offset) => offset - start);
}

function whole<T extends TypedArray>(view: T): T {
  if (view.byteLength === view.buffer.byteLength) return view;
  const copy = new (classOf(view))(view.length);
  copy.set(view as never);
  return copy;
}
