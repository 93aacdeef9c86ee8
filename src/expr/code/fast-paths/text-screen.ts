import type { BytesColumn } from "../../../data/batch.js";
import { TRAY_BYTES, TRAYS, workbench } from "../../../data/workbench.js";

const MAX_NEEDLES = 2;
const ROWS_PER_BLOCK = 1024;

/** Searches a whole column at once with SIMD, to rule out the rows that lack one of some needles. */
export class TextScreen {
  /** What a row that may hold every needle is marked with. */
  readonly allMarks: number;
  private readonly needles: readonly Uint8Array[];
  private column: BytesColumn | undefined;
  private marks = new Uint8Array(0);

  constructor(needles: readonly Uint8Array[]) {
    this.needles = needles.toSorted((a, b) => b.length - a.length).slice(0, MAX_NEEDLES);
    this.allMarks = 2 ** this.needles.length - 1;
  }

  /** For each row, a bit for each needle that it may hold. Called by generated code. */
  marksOf(column: BytesColumn): Uint8Array {
    if (column === this.column) return this.marks;
    const rows = column.offsets.length - 1;
    [this.column, this.marks] = [column, new Uint8Array(rows)];
    for (let row = 0; row < rows; row += ROWS_PER_BLOCK) this.mark(column, row, Math.min(row + ROWS_PER_BLOCK, rows));
    return this.marks;
  }

  private mark({ offsets, bytes }: BytesColumn, start: number, end: number): void {
    if (offsets[end] - offsets[start] > TRAY_BYTES) return void this.marks.fill(this.allMarks, start, end);
    const bench = workbench();
    const rows = end - start;
    const text = bench.put(TRAYS.left, bytes, offsets[start], offsets[end]) - offsets[start];
    const bounds = bench.put(TRAYS.right, offsets, start, end + 1);
    const marks = bench.bytes.subarray(TRAYS.result, TRAYS.result + rows).fill(0);
    this.needles.forEach((needle, index) => {
      const { length } = needle;
      const [first, middle, last] = [needle[0], needle[length >> 1], needle[length - 1]];
      bench.kernels.markHolders(text, bounds, rows, length, first, middle, last, TRAYS.result, 1 << index);
    });
    this.marks.set(marks, start);
  }
}
