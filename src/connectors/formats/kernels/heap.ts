import { DataError } from "../../../common/errors.js";
import { FIRST_FREE_ADDRESS, loadKernels } from "../../../common/kernels.js";
import { classOf } from "../../../data/arrays.js";
import type { NumberArray } from "../../../data/batch.js";
import { SLACK_BYTES } from "./constants.js";
import type { Address, Kernels } from "./kernels.js";

const USUAL_BYTES = 32 * 2 ** 20;
/** Memory that has been touched is never given back, so a larger heap serves only once. */
const MAX_KEPT_BYTES = 256 * 2 ** 20;
const MAX_BYTES = 2 ** 31;

/** How much of a text file is read at a time. */
export const WINDOW_BYTES = 2 ** 20;
/** A thread that reads more files at once copies the text of the others in. */
const WINDOWS = 4;
const WINDOW_STRIDE = WINDOW_BYTES + 2 * SLACK_BYTES;

export interface ArrayClass<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** The arrays of exact numbers, by the size of an element. */
export const EXACT_ARRAYS: Readonly<Record<number, ArrayClass<NumberArray>>> = {
  1: Uint8Array,
  2: Int16Array,
  4: Int32Array,
  8: Float64Array,
};

class HeapTooSmall extends Error {
  constructor(readonly wanted: number) {
    super();
  }
}

/** The memory that the formats' kernels work in. Input is copied in, and results are copied out. */
export class Heap {
  readonly kernels: Kernels;
  readonly bytes: Buffer<ArrayBuffer>;
  readonly words: Int32Array;
  readonly doubles: Float64Array;
  /** The first free address. Lowering it frees what lies above. */
  top = FIRST_FREE_ADDRESS;
  /** Buffers beyond what `allocate` gives out, which keep their contents between loans. A reader takes one and returns it. */
  readonly windows: Buffer[];

  constructor(readonly byteLength: number) {
    const windows = byteLength === USUAL_BYTES ? WINDOWS : 0;
    const { kernels, memory } = loadKernels<Kernels>("formats", byteLength + windows * WINDOW_STRIDE);
    this.windows = Array.from({ length: windows }, (_, at) =>
      Buffer.from(memory, byteLength + at * WINDOW_STRIDE, WINDOW_BYTES + 1),
    );
    this.kernels = kernels;
    this.bytes = Buffer.from(memory);
    this.words = new Int32Array(memory);
    this.doubles = new Float64Array(memory);
  }

  /** The region is aligned, has slack after it, and holds whatever was there before. */
  allocate(byteLength: number): Address {
    if (!(byteLength >= 0)) throw new RangeError("a size is negative");
    const address = this.top;
    const end = address + 16 * Math.ceil(byteLength / 16) + SLACK_BYTES;
    if (end > this.byteLength) throw new HeapTooSmall(end);
    this.top = end;
    return address;
  }

  /** Where the contents of a view lie. They are copied in unless they are here already. */
  place({ buffer, byteOffset, byteLength }: ArrayBufferView): Address {
    if (buffer === this.bytes.buffer) return byteOffset;
    const address = this.allocate(byteLength);
    this.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address);
    return address;
  }

  view(address: Address, byteLength: number): Uint8Array {
    return new Uint8Array(this.bytes.buffer, address, byteLength);
  }

  /** A copy in a buffer of its own. */
  take<T extends NumberArray | BigInt64Array>(kind: ArrayClass<T>, address: Address, length: number): T {
    const copy = Buffer.allocUnsafeSlow(length * kind.BYTES_PER_ELEMENT);
    copy.set(this.view(address, copy.length));
    return new kind(copy.buffer, 0, length);
  }

  /** The values at the positions that some words give, which must all be in range. The words are used up. */
  lookUp<T extends NumberArray>(values: T, positions: Address, count: number): T {
    const size = values.BYTES_PER_ELEMENT;
    const target = size > 4 ? this.allocate(size * count) : positions;
    this.kernels.lookUp(this.place(values), size, positions, count, target);
    return this.take(classOf(values) as unknown as ArrayClass<T>, target, count);
  }
}

let idle: Heap | undefined;

/**
 * Lends the thread's heap, empty, to work that does not wait. If the heap proves too small, the work starts again in
 * a larger one, so it must let unknown errors through and have no effect that is wrong to repeat.
 */
export function withHeap<T>(work: (heap: Heap) => T): T {
  let heap = idle ?? new Heap(USUAL_BYTES);
  for (;;) {
    idle = undefined;
    heap.top = FIRST_FREE_ADDRESS;
    let wanted: number;
    try {
      return work(heap);
    } catch (error) {
      if (!(error instanceof HeapTooSmall)) throw error;
      wanted = error.wanted;
    } finally {
      if (heap.bytes.length <= MAX_KEPT_BYTES) idle = heap;
    }
    if (wanted > MAX_BYTES) throw new DataError("more than 2 GB would have to be handled at once.");
    heap = new Heap(Math.min(2 * wanted, MAX_BYTES));
  }
}
