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
  areAllSet(bitmap: Address, byteLength: number): number;
  packDoubles(values: Address, count: number): number;
  measureTexts(cells: Address): number;
  copyTexts(cells: Address, row: number, offsets: Address, bytes: Address): number;
  writeRows(table: Address, row: number, ends: Address, target: Address, limit: Address): number;

  foldCrc32c(message: Address, size: number, rest: Address): number;
  decompressSnappy(input: Address, inputSize: number, output: Address, size: number): number;
  decodeHybrid(input: Address, inputSize: number, width: number, target: Address, count: number): number;
  decodeDeltas(input: Address, inputSize: number, count: number, size: number, target: Address): Address;
  markLevel(levels: Address, count: number, level: number, bitmap: Address): number;
  countValidBefore(validity: Address, rows: number, most: number, counts: Address): void;
  bigEndiansToLongs(source: Address, width: number, count: number, longs: Address): number;
  splitByteArrays(page: Address, size: number, count: number, offsets: Address, bytes: Address): number;
  joinByteArrays(lengths: Address, count: number, bytes: Address, end: Address, page: Address): number;
  greatestWord(words: Address, count: number): number;
  packWords(words: Address, count: number, size: number): void;
  longsToWords(longs: Address, count: number, words: Address): number;
  longsToDoubles(longs: Address, count: number, doubles: Address): number;
  lookUp(values: Address, size: number, codes: Address, count: number, target: Address): void;
}
