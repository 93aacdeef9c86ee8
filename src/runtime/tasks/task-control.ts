import { CancelledError } from "../../common/errors.js";
import { ensureHeapRoom } from "../../data/heap.js";
import type { AttemptId } from "../scheduler/events.js";
import { SIGNAL, type TaskEnd } from "./protocol.js";
import { describeError, InjectedFault, SLOT_HEAP_ADVICE } from "./task-error.js";

const TIME_SLICE_MS = 4;

/** Sends all of a thread's tasks back to the event loop together, so that messages and I/O get through. */
export class TimeSlice {
  private startMs = 0;
  private next: Promise<void> | undefined;

  begin(): void {
    this.startMs = performance.now();
  }

  /** The start of the next slice, if this one is used up. */
  whenOver(): Promise<void> | undefined {
    if (performance.now() - this.startMs < TIME_SLICE_MS) return undefined;
    return (this.next ??= new Promise((resolve) => {
      setImmediate(() => {
        this.next = undefined;
        this.begin();
        resolve();
      });
    }));
  }
}

/** The places where a task gives way, waits, or is stopped. */
export class TaskControl {
  readonly waitedMs = { input: 0, credit: 0 };
  private sleepers: (() => void)[] = [];
  private failure: Error | undefined;

  constructor(
    private readonly attempt: AttemptId,
    private readonly signals: Int32Array,
    private readonly timeSlice: TimeSlice,
  ) {}

  get isCancelled(): boolean {
    return Atomics.load(this.signals, SIGNAL.cancelled) !== 0;
  }

  /** Await this after each step of work. That alone lets the slot's other tasks take their turn. */
  giveWay(): Promise<void> | undefined {
    this.stopIfDue();
    if (Atomics.load(this.signals, SIGNAL.faultyAttempt) === this.attempt) throw new InjectedFault();
    const nextSlice = this.timeSlice.whenOver();
    if (nextSlice !== undefined) ensureHeapRoom(SLOT_HEAP_ADVICE);
    return nextSlice;
  }

  /** Until the next `wake`, which may be for another reason. */
  async sleep(awaited: "input" | "credit"): Promise<void> {
    this.stopIfDue();
    const startMs = performance.now();
    const isFirstSleeper = this.sleepers.length === 0;
    await new Promise<void>((resolve) => this.sleepers.push(resolve));
    if (isFirstSleeper) this.waitedMs[awaited] += performance.now() - startMs;
    this.stopIfDue();
  }

  /** Waits for something outside the engine, but no longer than until the task is cancelled. */
  async waitFor<T>(awaited: "input" | "credit", promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
      this.wake();
    };
    promise.then(settle, settle);
    while (!isSettled) await this.sleep(awaited);
    return promise;
  }

  /** The task throws this when it next gives way or waits. */
  fail(error: Error): void {
    this.failure ??= error;
    this.wake();
  }

  /** How a task that has thrown ends. */
  endFor(error: unknown): TaskEnd {
    return this.isCancelled ? { kind: "cancelled" } : { kind: "failed", error: describeError(error) };
  }

  readonly wake = (): void => {
    if (this.sleepers.length === 0) return;
    for (const resolve of this.sleepers) resolve();
    this.sleepers = [];
  };

  private stopIfDue(): void {
    if (this.isCancelled) throw new CancelledError();
    if (this.failure !== undefined) throw this.failure;
  }
}
