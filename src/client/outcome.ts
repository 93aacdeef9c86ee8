import type { Batch } from "../data/batch.js";
import { batchOf } from "../data/builders.js";
import type { Field } from "../data/types.js";
import type { Value } from "../data/value.js";

/** What a statement gives: rows, or `null` if it only has an effect. */
export type Outcome = ResultSet | null;

export interface ResultSet {
  readonly columns: readonly Field[];
  /** The zone in which the statement ran. */
  readonly timeZone: string;
  /** Set if the only value is text whose lines are meant to be read as they are, such as a plan. */
  readonly preformatted?: boolean;
  /** Set if the rows come from a job that runs while they are read. */
  readonly stream?: StreamTraits;
  /** Can be read once. */
  readonly batches: AsyncIterable<Batch> | Iterable<Batch>;
  /** Deletes or cancels what the batches are read from. Must be called, whether or not they were read. */
  release(): void;
}

export interface ResultOrder {
  readonly position: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface StreamTraits {
  /** Each batch then ends with a column of row kinds, which `columns` does not list. */
  readonly updating: boolean;
  /** How the table that the updates build is sorted. */
  readonly order: readonly ResultOrder[];
  /** Whether the job ends by itself. */
  readonly bounded: boolean;
  /** Resolves when the job has ended, however it did. */
  readonly ended: Promise<void>;
}

/** A result that needs no job. */
export function resultOfRows(columns: readonly Field[], rows: readonly (readonly Value[])[]): ResultSet {
  const types = columns.map(({ type }) => type);
  return { columns, timeZone: "UTC", batches: rows.length === 0 ? [] : [batchOf(types, rows)], release() {} };
}
