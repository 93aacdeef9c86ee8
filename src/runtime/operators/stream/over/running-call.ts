import type { Value } from "../../../../data/value.js";
import type { Encoded } from "../../../state/bytes.js";

/** Where a row is in its partition. */
export interface Place {
  time: number;
  /** These count from 1. */
  rowNumber: number;
  rank: number;
  denseRank: number;
}

/** One call of an OVER window, which sees each key's rows in order. Arguments are null where its filter says no. */
export interface RunningCall {
  /** Sees all the rows of one time before `result` sees the first of them. */
  meetPeer?(key: number, args: Encoded | null, time: number): void;
  /** `reachMs` is the length of the row's frame, if that is a bounded RANGE. */
  result(key: number, args: Encoded | null, place: Place, reachMs: number): Value;
}
