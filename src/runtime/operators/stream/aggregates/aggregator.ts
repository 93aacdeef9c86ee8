import type { Column } from "../../../../data/batch.js";
import type { Value } from "../../../../data/value.js";
import type { Encoded } from "../../../state/bytes.js";
import type { Recurrences } from "./recurrences.js";

/** For each row of a batch, its entry and its sign. A row whose sign is 0 is left out. */
export interface TakenRows {
  readonly entries: Int32Array;
  readonly signs: Int8Array;
  readonly recurrences: Recurrences;
}

/** The running value of one aggregate for every entry of a table, in parts of that table. */
export interface Aggregator {
  /** Takes in one row's arguments or, with a `sign` of -1, takes them back. */
  add(entry: number, args: Encoded, sign: number): void;
  /**
   * Does what `add` would for each row of a batch, straight from the arguments' columns. Returns false, having done
   * nothing, for encodings that it does not cover.
   */
  addColumns?(rows: TakenRows, args: readonly Column[]): boolean;
  /** Takes in the rows of `source`, as if they came after its own. */
  merge(entry: number, source: number): void;
  result(entry: number): Value;
}
