import type { Column } from "../../data/batch.js";
import { hashRows } from "../../data/hash.js";
import type { EncodedRows } from "./encoded-rows.js";
import { firstOfKey } from "./first-of-key.js";
import { PREFETCH_ROWS } from "./key-index.js";
import type { KeyTable } from "./key-table.js";

/** With fewer rows, finding the repeats costs more than it saves. */
const MIN_ROWS = 32;
const EMPTY = new Int32Array(0);

/**
 * Gives the rows of one batch their entries in a key table, and looks a key that recurs up only once. It holds until the
 * table's next batch.
 */
export class BatchKeys {
  private readonly hashes: Int32Array;
  private readonly firsts: Int32Array;
  /** By a key's first row: its entry, and the table's `removals` plus one when that was found, or 0. */
  private readonly known: Int32Array;
  /** Only if many of the keys differ. */
  private readonly encoded: EncodedRows | null;
  private prefetchedUpTo = 0;

  constructor(
    private readonly table: KeyTable,
    private readonly columns: readonly Column[],
    length: number,
  ) {
    const isShort = length < MIN_ROWS;
    this.hashes = isShort ? EMPTY : hashRows(columns, table.types, length);
    this.firsts = isShort ? EMPTY : firstOfKey(columns, this.hashes);
    this.known = isShort ? EMPTY : new Int32Array(2 * length);
    this.encoded = 4 * countFirsts(this.firsts) > length ? table.codec.encodeAll(columns, length) : null;
  }

  /** Makes the entry if there is none. */
  entryOf(row: number): number {
    const { table, firsts, known } = this;
    if (firsts.length === 0) return table.add(table.codec.encode(this.columns, row));
    const at = 2 * firsts[row];
    // An entry that was removed may have another key by now.
    if (known[at + 1] === table.removals + 1) return known[at];
    known[at + 1] = table.removals + 1;
    return (known[at] = this.lookUp(row));
  }

  private lookUp(row: number): number {
    const { table, encoded, hashes } = this;
    if (encoded === null) return table.add(table.codec.encode(this.columns, row), undefined, hashes[row]);
    if (row >= this.prefetchedUpTo) {
      this.prefetchedUpTo = Math.min(row + PREFETCH_ROWS, hashes.length);
      table.prefetch(encoded.folds, row, this.prefetchedUpTo);
    }
    return table.add(encoded.at(row), encoded.folds[row], hashes[row]);
  }
}

function countFirsts(firsts: Int32Array): number {
  let count = 0;
  for (let row = 0; row < firsts.length; row++) count += Number(firsts[row] === row);
  return count;
}
