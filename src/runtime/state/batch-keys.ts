import type { Column } from "../../data/batch.js";
import { firstOfKey } from "./first-of-key.js";
import type { KeyTable } from "./key-table.js";

/** With fewer rows, finding the repeats costs more than it saves. */
const MIN_ROWS = 32;

/** Gives the rows of one batch their entries in a key table, and looks a key that recurs up only once. */
export class BatchKeys {
  private readonly firsts: Int32Array | null;
  /** By a key's first row: its entry, and the table's `removals` plus one when that was found, or 0. */
  private readonly known: Int32Array;

  constructor(
    private readonly table: KeyTable,
    private readonly columns: readonly Column[],
    length: number,
  ) {
    this.firsts = length < MIN_ROWS ? null : firstOfKey(columns, table.types, length);
    this.known = new Int32Array(length < MIN_ROWS ? 0 : 2 * length);
  }

  /** Makes the entry if there is none. */
  entryOf(row: number): number {
    const { table, firsts, known } = this;
    const at = firsts === null ? -1 : 2 * firsts[row];
    // An entry that was removed may have another key by now.
    if (at >= 0 && known[at + 1] === table.removals + 1) return known[at];
    const entry = table.add(table.codec.encode(this.columns, row));
    if (at < 0) return entry;
    known[at + 1] = table.removals + 1;
    return (known[at] = entry);
  }
}
