import type { Column } from "../../../../data/batch.js";
import { hashRows } from "../../../../data/hash.js";
import { INT, type SqlType } from "../../../../data/types.js";
import type { EncodedRows } from "../../../state/encoded-rows.js";
import { firstOfKey } from "../../../state/first-of-key.js";
import type { RowCodec } from "../../../state/row-codec.js";

export interface Recurrence {
  readonly args: readonly Column[];
  /** For each row, an earlier one with the same entry and arguments, or else the row itself. */
  readonly firsts: Int32Array;
  readonly encoded: EncodedRows;
}

/** Where arguments recur within the entries of one batch. DISTINCT calls on the same columns share the search. */
export class Recurrences {
  private readonly known: Recurrence[] = [];

  constructor(private readonly entries: Int32Array) {}

  of(args: readonly Column[], types: readonly SqlType[], codec: RowCodec): Recurrence {
    const { entries, known } = this;
    const found = known.find(
      (each) => each.args.length === args.length && each.args.every((column, at) => column === args[at]),
    );
    if (found !== undefined) return found;
    const columns: Column[] = [{ encoding: "number", validity: null, values: entries }, ...args];
    const firsts = firstOfKey(columns, hashRows(columns, [INT, ...types], entries.length));
    known.push({ args, firsts, encoded: codec.encodeAll(args, entries.length) });
    return known[known.length - 1];
  }
}
