import { ABSENT } from "../kernels/constants.js";
import type { Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";

export { ABSENT, ENCODED, PLAIN, SPLIT } from "../kernels/constants.js";

const MAX_ROWS = 16_384;
const MAX_CELLS = 2 ** 18;

/** A cell is three words: its kind, its start and its end. */
export const CELL_BYTES = 12;

/**
 * A kernel that finds the fields of a format's usual records. It stops at any other, well-formed or not, so that only
 * the plain decoder ever reports an error. Each line that it takes gives exactly one row.
 */
export interface Scanner {
  readonly kernel: "scanCsv" | "scanJson";
  /** What the kernel needs to know of the table. */
  readonly plan: Uint8Array;
}

/**
 * Where the wanted fields of some records lie in a buffer. Finding fields first and parsing them afterwards, a column
 * at a time, keeps both loops simple, and lets a malformed record be dropped before it has left any trace.
 *
 * The cells are numbered `row * width + column`. They lie in a heap, so they last only as long as its loan.
 */
export class Spans {
  rows = 0;
  /** How many malformed records have been dropped. */
  skipped = 0;
  heap!: Heap;
  bytes!: Buffer;
  validUtf8 = false;
  /** Where `bytes` would start in the heap. Only the part that may be scanned is there. */
  text: Address = 0;
  cells: Address = 0;
  readonly batchRows: number;
  private capacity = 0;
  private scanner: Scanner | undefined;
  private plan: Address = 0;

  constructor(readonly width: number) {
    this.batchRows = Math.min(MAX_ROWS, Math.ceil(MAX_CELLS / width));
  }

  /** Starts a batch of the records from `start` on. */
  open(heap: Heap, bytes: Buffer, start: number, validUtf8: boolean, scanner: Scanner | undefined): void {
    this.heap = heap;
    this.bytes = bytes;
    this.validUtf8 = validUtf8;
    this.scanner = validUtf8 ? scanner : undefined;
    this.plan = scanner ? heap.place(scanner.plan) : 0;
    this.text = heap.place(bytes.subarray(start)) - start;
    this.rows = this.skipped = this.capacity = 0;
    this.makeRoom(this.batchRows);
  }

  /** Lets the scanner add records between two positions, up to a total of `maxRows`. Returns where it stopped. */
  addUsualRecords(start: number, end: number, maxRows: number): number {
    if (this.scanner === undefined) return start;
    this.makeRoom(maxRows);
    const { heap, width, rows } = this;
    const free = this.cells + rows * width * CELL_BYTES;
    this.rows += heap.kernels[this.scanner.kernel](this.plan, this.text, start, end, free, width, maxRows - rows);
    return heap.kernels.scanStop();
  }

  /** Clears the row after the last and returns its first cell. It counts once `rows` is raised. */
  beginRow(): number {
    this.makeRoom(this.rows + 1);
    const first = this.rows * this.width;
    for (let cell = first; cell < first + this.width; cell++) this.heap.words[this.wordOf(cell)] = ABSENT;
    return first;
  }

  set(cell: number, kind: number, start: number, end: number): void {
    const { words } = this.heap;
    const word = this.wordOf(cell);
    words[word] = kind;
    words[word + 1] = start;
    words[word + 2] = end;
  }

  kindOf(cell: number): number {
    return this.heap.words[this.wordOf(cell)];
  }

  startOf(cell: number): number {
    return this.heap.words[this.wordOf(cell) + 1];
  }

  endOf(cell: number): number {
    return this.heap.words[this.wordOf(cell) + 2];
  }

  private wordOf(cell: number): number {
    return (this.cells + cell * CELL_BYTES) >> 2;
  }

  private makeRoom(rows: number): void {
    if (rows <= this.capacity) return;
    const { heap, cells, width } = this;
    this.capacity = Math.max(rows, 2 * this.capacity);
    this.cells = heap.allocate(this.capacity * width * CELL_BYTES);
    heap.bytes.copyWithin(this.cells, cells, cells + this.rows * width * CELL_BYTES);
  }
}
