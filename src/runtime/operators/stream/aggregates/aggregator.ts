import type { Value } from "../../../../data/value.js";
import type { Encoded } from "../../../state/bytes.js";

/** The running value of one aggregate for every entry of a table, in parts of that table. */
export interface Aggregator {
  /** Takes in one row's arguments or, with a `sign` of -1, takes them back. */
  add(entry: number, args: Encoded, sign: number): void;
  /** Takes in the rows of `source`, as if they came after its own. */
  merge(entry: number, source: number): void;
  result(entry: number): Value;
}
