import { FIRST_FREE_ADDRESS, loadKernels } from "../common/kernels.js";
import type { BytesColumn, NumberArray } from "./batch.js";

type Address = number;

/** What kernels/copies.ts exports. Each function is described where it is defined. */
interface CopyKernels {
  gatherTexts(
    bytes: Address,
    offsets: Address,
    rows: Address,
    count: number,
    ends: Address,
    target: Address,
    room: number,
  ): number;
  encodeRows(sources: Address, width: number, rows: number, ends: Address, target: Address, room: number): number;
  foldRows(bytes: Address, ends: Address, rows: number, folds: Address): void;
}

/** The most that one piece of work may put on the bench. Its result has at least as much room again. */
export const MAX_PUT_BYTES = 4 * 2 ** 20;
/** Kernels read and write whole vectors, and so a little past the end of their data. */
const SLACK_BYTES = 64;
const END = FIRST_FREE_ADDRESS + 3 * MAX_PUT_BYTES;

/**
 * The memory of the kernels that copy short runs of bytes, which they do several times faster than JavaScript. That
 * pays for copying whole columns in and out.
 */
export class CopyBench {
  readonly kernels: CopyKernels;
  readonly memory: ArrayBuffer;
  /** The first free address. What a kernel makes goes here. */
  top: Address = FIRST_FREE_ADDRESS;
  private readonly bytes: Uint8Array;

  constructor() {
    const { kernels, memory } = loadKernels<CopyKernels>("copies", END + SLACK_BYTES);
    [this.kernels, this.memory, this.bytes] = [kernels, memory, new Uint8Array(memory)];
  }

  get room(): number {
    return END - this.top;
  }

  allocate(byteLength: number): Address {
    const address = this.top;
    this.top += (byteLength + 15) & ~15;
    return address;
  }

  put({ buffer, byteOffset, byteLength }: NumberArray): Address {
    // V8 copies shared memory byte by byte unless both sides are aligned alike.
    const skew = byteOffset & 7;
    const address = this.allocate(skew + byteLength);
    this.bytes.set(new Uint8Array(buffer, byteOffset - skew, skew + byteLength), address);
    return address + skew;
  }

  /** Puts only the bytes that the rows use, and gives the address from which their offsets count. */
  putBytes({ bytes, offsets }: BytesColumn): Address {
    return this.put(bytes.subarray(offsets[0], offsets[offsets.length - 1])) - offsets[0];
  }

  /** A copy in a buffer of its own. */
  take(address: Address, byteLength: number): Uint8Array {
    const copy = new Uint8Array(Buffer.allocUnsafeSlow(byteLength).buffer, 0, byteLength);
    copy.set(new Uint8Array(this.memory, address, byteLength));
    return copy;
  }
}

/** What `put` and `putBytes` take for a column. */
export function bytesToPut({ offsets }: BytesColumn): number {
  return offsets.byteLength + offsets[offsets.length - 1] - offsets[0];
}

let ofThisThread: CopyBench | undefined;

/** The thread's bench, empty. All its tasks use it, so nothing may stay there across a `yield`. */
export function copyBench(): CopyBench {
  ofThisThread ??= new CopyBench();
  ofThisThread.top = FIRST_FREE_ADDRESS;
  return ofThisThread;
}
