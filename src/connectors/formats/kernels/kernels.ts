/** A position in the kernels' memory. */
export type Address = number;

/** Adds rows of `width` cells, at most `room` of them, for the records from `from` on. Returns how many. */
export type Scan = (
  plan: Address,
  text: Address,
  from: number,
  to: number,
  cells: Address,
  width: number,
  room: number,
) => number;

/** What kernels/formats.ts exports. Each function is described where it is defined. A boolean comes back as 0 or 1. */
export interface Kernels {
  readonly scanCsv: Scan;
  readonly scanJson: Scan;
  scanStop(): number;
  joinMessages(bytes: Address, starts: Address, ends: Address, count: number, lines: Address, offsets: Address): number;
  parseNumbers(cells: Address, row: number, syntax: Address, values: Address): number;
  packDoubles(values: Address, count: number): number;
  measureTexts(cells: Address): number;
  copyTexts(cells: Address, row: number, offsets: Address, bytes: Address): number;
}
