import { JobError } from "../common/errors.js";
import { classOf, type TypedArray, type TypedArrayClass } from "./arrays.js";

const MAX_THREADS = 4096;

/** A stream's state is counted apart from the rest, because it cannot go to disk. */
const ACCOUNT = { other: 0, state: 1 } as const;
const ACCOUNTS = 2;

/** Something that cannot go to disk has outgrown its memory. It would again, so the job is not restarted. */
export class MemoryError extends JobError {}

/** A pool's bytes by their use. */
export interface Holdings {
  readonly tables: number;
  readonly state: number;
  readonly operators: number;
}

/**
 * Counts the memory that a process holds in hash tables, buffered rows, stream state and in-memory tables. Each thread
 * writes only its own counters, so no lock is needed, and a dead thread's share can be struck off.
 */
export class MemoryPool {
  private readonly leased: BigInt64Array;
  /** The highest number that a thread has had. */
  private readonly lastThread: Int32Array;
  private readonly liveThreads = new Set<number>();

  /** Other threads join the pool by passing its `counters`. The main thread is number 0. */
  constructor(
    readonly counters: SharedArrayBuffer = new SharedArrayBuffer(8 * (1 + ACCOUNTS * MAX_THREADS)),
    private readonly thread = 0,
  ) {
    this.lastThread = new Int32Array(counters, 0, 1);
    this.leased = new BigInt64Array(counters, 8);
  }

  get leasedBytes(): number {
    return this.total(ACCOUNT.other) + this.stateBytes;
  }

  get stateBytes(): number {
    return this.total(ACCOUNT.state);
  }

  /** What the main thread holds, which is in-memory tables. */
  get tableBytes(): number {
    return Number(Atomics.load(this.leased, ACCOUNT.other));
  }

  get holdings(): Holdings {
    const { tableBytes: tables, stateBytes: state } = this;
    return { tables, state, operators: this.total(ACCOUNT.other) - tables };
  }

  lease(account: keyof typeof ACCOUNT = "other"): Lease {
    const counter = ACCOUNTS * this.thread + ACCOUNT[account];
    return new Lease((bytes) => Atomics.add(this.leased, counter, BigInt(bytes)));
  }

  /** The main thread numbers each thread that it starts. */
  numberThread(): number {
    let thread = 1;
    while (this.liveThreads.has(thread)) thread++;
    this.liveThreads.add(thread);
    Atomics.store(this.lastThread, 0, Math.max(thread, this.lastThread[0]));
    return thread;
  }

  reclaim(deadThread: number): void {
    for (const account of Object.values(ACCOUNT)) Atomics.store(this.leased, ACCOUNTS * deadThread + account, 0n);
    this.liveThreads.delete(deadThread);
  }

  private total(account: number): number {
    let bytes = 0;
    for (let thread = Atomics.load(this.lastThread, 0); thread >= 0; thread--) {
      bytes += Number(Atomics.load(this.leased, ACCOUNTS * thread + account));
    }
    return bytes;
  }
}

let ofProcess: MemoryPool | undefined;

/** The pool that all connections and task managers of this process share. Only for the main thread. */
export function processMemory(): MemoryPool {
  return (ofProcess ??= new MemoryPool());
}

/** The memory of one owner, such as a task or a table, which is returned all at once. */
export class Lease {
  heldBytes = 0;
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

  holdInAll(bytes: number): void {
    if (bytes !== this.heldBytes) this.hold(bytes - this.heldBytes);
  }

  /** A lease within this one, which can be returned sooner. */
  part(): Lease {
    return new Lease((bytes) => this.hold(bytes));
  }

  release(): void {
    this.hold(-this.heldBytes);
  }
}
