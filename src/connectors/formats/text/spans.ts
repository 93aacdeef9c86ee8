import { grown } from "../../../data/arrays.js";

/** The field is NULL or missing. */
export const ABSENT = 0;
/** The bytes are the field's text. */
export const PLAIN = 1;
/** The format has to decode the bytes first: they hold escapes or a nested value. */
export const ENCODED = 2;

const MAX_ROWS = 16_384;
const MAX_CELLS = 2 ** 18;

/**
 * Where the wanted fields of some records lie in a buffer. Finding fields first and parsing them afterwards, a column
 * at a time, keeps both loops simple, and lets a malformed record be dropped before it has left any trace.
 */
export class Spans {
  rows = 0;
  /** How many malformed records have been dropped. */
  skipped = 0;
  /** Set by a caller that bounds the input itself, so that the spans are never full. */
  unbounded = false;
  /** By cell, that is, `row * width + column`. */
  kinds = new Uint8Array(0);
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  private readonly batchRows: number;

  constructor(readonly width: number) {
    this.batchRows = Math.min(MAX_ROWS, Math.ceil(MAX_CELLS / width));
  }

  get full(): boolean {
    return this.rows >= this.batchRows && !this.unbounded;
  }

  /** Clears the row after the last and returns its first cell. It counts once `rows` is raised. */
  beginRow(): number {
    const first = this.rows * this.width;
    const end = first + this.width;
    if (end > this.kinds.length) {
      this.kinds = grown(this.kinds, end);
      this.starts = grown(this.starts, end);
      this.ends = grown(this.ends, end);
    }
    for (let cell = first; cell < end; cell++) this.kinds[cell] = ABSENT;
    return first;
  }

  set(cell: number, kind: number, start: number, end: number): void {
    this.kinds[cell] = kind;
    this.starts[cell] = start;
    this.ends[cell] = end;
  }
}
