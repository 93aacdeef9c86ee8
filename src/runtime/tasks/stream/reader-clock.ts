/** Tasks that take turns are awake at once. What they seem to have worked beyond the thread's time is owed up to this. */
const MAX_DEBT_MS = 200;

export interface Waker {
  readonly isSource: boolean;
  /** For how long it has not been waiting. */
  awakeMs(): number;
}

/** The stream tasks of this thread. */
export const wakers = new Set<Waker>();

/**
 * A reader fetches and decodes while its task waits for it, so a source that fills a core could seem idle. This finds
 * that work as the time in which the thread was active and none of its tasks was awake.
 */
export class ReaderClock {
  private unclaimedMs: number | undefined;
  private debtMs = 0;
  private workedMs = 0;
  private waitedMs = 0;

  /** How much of the time that the task has waited for input was such work. */
  workedWithin(waitedMs: number): number {
    const tasks = [...wakers];
    const unclaimedMs = tasks.reduce((ms, task) => ms - task.awakeMs(), performance.eventLoopUtilization().active);
    const newMs = unclaimedMs - (this.unclaimedMs ?? unclaimedMs) - this.debtMs;
    this.unclaimedMs = unclaimedMs;
    this.debtMs = Math.min(Math.max(0, -newMs), MAX_DEBT_MS);
    const sources = Math.max(1, tasks.filter(({ isSource }) => isSource).length);
    this.workedMs += Math.min(Math.max(0, newMs) / sources, waitedMs - this.waitedMs);
    this.waitedMs = waitedMs;
    return this.workedMs;
  }
}
