/** Where a field lies, counted from the start of the text. See `Spans`. */
@unmanaged
export class Cell {
  kind: i32;
  start: u32;
  end: u32;
}

export const CELL_BYTES = <i32>offsetof<Cell>();

export function setCell(row: usize, column: i32, kind: i32, start: usize, end: usize): void {
  const cell = changetype<Cell>(row + column * CELL_BYTES);
  cell.kind = kind;
  cell.start = <u32>start;
  cell.end = <u32>end;
}

let stop: usize = 0;

/** A scan has two results: the rows that it returns, and this position. */
export function scanStop(): usize {
  return stop;
}

export function stopAt(position: usize): void {
  stop = position;
}
