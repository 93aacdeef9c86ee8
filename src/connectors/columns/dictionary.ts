import type { BytesColumn, DictionaryColumn, Validity } from "../../data/batch.js";
import { BytesBuilder } from "../../data/builders.js";
import { equalBytes } from "../../data/compare.js";
import { decodeDictionary, gatherColumn } from "../../data/gather.js";
import { foldBytes, scramble } from "../../data/hash.js";

const MAX_ENTRIES = 4096;
const SLOTS = 4 * MAX_ENTRIES;

/** The column as a small dictionary, or as plain bytes if too few of its values repeat. */
export function withBestEncoding(column: BytesColumn | DictionaryColumn): BytesColumn | DictionaryColumn {
  if (column.encoding === "bytes")
    return encodeDictionary(column, Math.min(MAX_ENTRIES, rowsOf(column) >> 1)) ?? column;
  return withoutUnusedEntries(column) ?? withBestEncoding(decodeDictionary(column));
}

/** The values of rows that were filtered out must not reach statistics or files. */
function withoutUnusedEntries({ codes, dictionary, validity }: DictionaryColumn): DictionaryColumn | undefined {
  const newCodeOf = new Int16Array(rowsOf(dictionary)).fill(-1);
  const newCodes = new Int16Array(codes.length);
  const used: number[] = [];
  for (let row = 0; row < codes.length; row++) {
    if (newCodeOf[codes[row]] < 0) {
      if (used.length === MAX_ENTRIES) return undefined;
      newCodeOf[codes[row]] = used.push(codes[row]) - 1;
    }
    newCodes[row] = newCodeOf[codes[row]];
  }
  return dictionaryColumn(gatherColumn(dictionary, Int32Array.from(used)) as BytesColumn, newCodes, validity);
}

function dictionaryColumn(dictionary: BytesColumn, codes: Int16Array, validity: Validity): DictionaryColumn {
  return {
    encoding: "dictionary",
    validity,
    dictionary,
    codes: rowsOf(dictionary) <= 256 ? new Uint8Array(codes) : codes,
  };
}

export function rowsOf({ offsets }: BytesColumn): number {
  return offsets.length - 1;
}

function encodeDictionary({ offsets, bytes, validity }: BytesColumn, limit: number): DictionaryColumn | undefined {
  const rows = offsets.length - 1;
  if (limit === 0) return undefined;
  const entries = new BytesBuilder();
  const codes = new Int16Array(rows);
  /** An entry's position plus one, or 0 where the slot is free. */
  const slots = new Int16Array(SLOTS);
  for (let row = 0; row < rows; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    let slot = scramble(foldBytes(bytes, start, end)) & (SLOTS - 1);
    let entry: number;
    while ((entry = slots[slot]) !== 0) {
      if (equalBytes(bytes, start, end, entries.bytes, entries.offsets[entry - 1], entries.offsets[entry])) break;
      slot = (slot + 1) & (SLOTS - 1);
    }
    if (entry === 0) {
      if (entries.length === limit) return undefined;
      entries.appendBytes(bytes, start, end);
      entry = slots[slot] = entries.length;
    }
    codes[row] = entry - 1;
  }
  return dictionaryColumn(entries.finish() as BytesColumn, codes, validity);
}
