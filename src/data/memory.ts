import { classOf, type TypedArray, type TypedArrayClass } from "./arrays.js";

const MAX_THREADS = 4096;

/**
 * Counts the memory that a process holds in hash tables, buffered rows and in-memory tables. Each thread writes only
 * its own counter, so no lock is needed, and a dead thread's share can be struck off.
 */
export class MemoryPool {
  private readonly leasedByThread: BigInt64Array;

  /** Other threads join the pool by passing its `counters`. The main thread is number 0. */
  constructor(
    readonly counters: SharedArrayBuffer = new SharedArrayBuffer(8 * MAX_THREADS),
    private readonly thread = 0,
  ) {
    this.leasedByThread = new BigInt64Array(counters);
  }

  get leasedBytes(): number {
    return Number(this.leasedByThread.reduce((total, bytes) => total + bytes, 0n));
  }

  lease(): Lease {
    return new Lease((bytes) => Atomics.add(this.leasedByThread, this.thread, BigInt(bytes)));
  }

  reclaim(deadThread: number): void {
    Atomics.store(this.leasedByThread, deadThread, 0n);
  }
}

/** The memory of one owner, such as a task or a table, which is returned all at once. */
export class Lease {
  private heldBytes = 0;
  peakBytes = 0;

  constructor(private readonly count: (bytes: number) => void) {}

  allocate<T extends TypedArray>(arrayClass: TypedArrayClass<T>, length: number): T {
    this.hold(length * arrayClass.BYTES_PER_ELEMENT);
    return new arrayClass(length);
  }

  /** Replaces a leased array by a longer copy. */
  resize<T extends TypedArray>(array: T, length: number): T {
    const larger = this.allocate(classOf(array), length);
    larger.set(array as never);
    this.hold(-array.byteLength);
    return larger;
  }

  /** Counts memory that was allocated elsewhere and is now kept by this owner, or (if negative) let go. */
  hold(bytes: number): void {
    this.count(bytes);
    this.heldBytes += bytes;
    this.peakBytes = Math.max(this.peakBytes, this.heldBytes);
  }

  release(): void {
    this.hold(-this.heldBytes);
  }
}
