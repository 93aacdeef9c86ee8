import { FIRST_FREE_ADDRESS, loadKernels } from "../common/kernels.js";
import type { NumberArray } from "./batch.js";

/** A position in the workbench's memory. */
export type Address = number;

/** What kernels/rows.ts exports. Each function is described where it is defined. */
interface RowKernels {
  keepRange(bitmap: Address, words: number, values: Address, width: number, min: number, span: number): void;
  keepLess(bitmap: Address, words: number, left: Address, right: Address, width: number, inverted: boolean): void;
  keepMembers(
    bitmap: Address,
    words: number,
    values: Address,
    width: number,
    min: number,
    set: Address,
    size: number,
  ): void;
  keepHashed(
    bitmap: Address,
    words: number,
    values: Address,
    width: number,
    factor: number,
    set: Address,
    shift: number,
  ): void;
  countRows(bitmap: Address, words: number): number;
  listRows(bitmap: Address, words: number, positions: Address): number;
  markHolders(
    text: Address,
    offsets: Address,
    rows: number,
    length: number,
    first: number,
    middle: number,
    last: number,
    marks: Address,
    mark: number,
  ): void;
}

export const TRAY_BYTES = 2 ** 19;
/** Kernels read and write whole vectors, and so a little past the end of their data. */
const SLACK_BYTES = 64;
const trayAt = (index: number): Address => FIRST_FREE_ADDRESS + index * (TRAY_BYTES + SLACK_BYTES);

/** Places for one step's data. All of a thread's tasks use them, so nothing may stay there across a `yield`. */
export const TRAYS = { left: trayAt(0), right: trayAt(1), result: trayAt(2) } as const;
/** The rows that sieves have left. It is apart, since a sieve's test may itself use the trays. */
export const SIEVE_BITMAP = trayAt(3);
const SHELF = trayAt(4);
const SHELF_BYTES = 2 ** 25;
export const MAX_SHELVED_BYTES = SHELF_BYTES / 4;

/** The SIMD kernels that filter rows, and the only memory that they can see. */
export class Workbench {
  readonly kernels: RowKernels;
  readonly bytes: Buffer;
  private shelved = new WeakMap<ArrayBufferView, Address>();
  private shelfEnd = SHELF;

  constructor() {
    const { kernels, memory } = loadKernels<RowKernels>("rows", SHELF + SHELF_BYTES);
    this.kernels = kernels;
    this.bytes = Buffer.from(memory);
  }

  /** Copies the entries of an array from `start` up to `end`, or as many as there are, and says where they begin. */
  put(tray: Address, array: NumberArray, start: number, end: number): Address {
    const size = array.BYTES_PER_ELEMENT;
    const byteLength = (Math.min(end, array.length) - start) * size;
    // `set` and `copy` read shared memory a word at a time, and take twice as long.
    this.bytes.fill(new Uint8Array(array.buffer, array.byteOffset + start * size, byteLength), tray, tray + byteLength);
    return tray;
  }

  /** Where a copy of an array that never changes lies, followed by zeros. It stays until the shelf is full. */
  shelve(array: Int32Array): Address {
    const known = this.shelved.get(array);
    if (known !== undefined) return known;
    const size = SLACK_BYTES * Math.ceil(array.byteLength / SLACK_BYTES + 1);
    if (this.shelfEnd + size > this.bytes.length) [this.shelved, this.shelfEnd] = [new WeakMap(), SHELF];
    const address = this.put(this.shelfEnd, array, 0, array.length);
    this.bytes.fill(0, address + array.byteLength, (this.shelfEnd += size));
    this.shelved.set(array, address);
    return address;
  }
}

let ofThisThread: Workbench | undefined;

export function workbench(): Workbench {
  return (ofThisThread ??= new Workbench());
}
