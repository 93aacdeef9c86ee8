import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../common/errors.js";
import { startTimer } from "../../common/timer.js";
import type { Leadership } from "./leadership.js";

export interface Lease {
  /** Missing after a resignation. */
  readonly holder?: string;
  readonly epoch: number;
  /** How long the holder asks others to wait. */
  readonly durationMs: number;
  /** Set once the cluster's one job is over. */
  readonly exitCode?: number;
}

export interface StoredLease extends Lease {
  /** Differs after each renewal. */
  readonly renewal: string;
}

export interface LeaseStore {
  read(): Promise<StoredLease>;
  /** Replaces the lease that was last read. Gives false if it has changed since. */
  replace(lease: Lease): Promise<boolean>;
}

export interface Election {
  readonly store: LeaseStore;
  /** Of this process, not of its host: a restarted job manager must win the lease anew. */
  readonly identity: string;
  readonly leaseDurationMs: number;
  readonly renewDeadlineMs: number;
  readonly retryPeriodMs: number;
  readonly log: (line: string) => void;
  /** Ends the process. `reason` completes "No longer the leader, because …". */
  readonly onLost: (reason: string) => void;
}

/**
 * Waits until this process leads, or gives the exit code of a job that another has seen to its end.
 *
 * No two clocks are compared. A standby counts from when it saw the last renewal, and the leader from before it sent
 * that renewal, so the leader's shorter deadline always passes first.
 */
export async function winLease(election: Election): Promise<Leadership | number> {
  const { store, identity, leaseDurationMs, retryPeriodMs, log } = election;
  let seen: { renewal: string; atMs: number } | undefined;
  let lastNote: string | undefined;
  const note = (line: string): void => {
    if (line !== lastNote) log((lastNote = line));
  };
  for (; ; await sleep(retryPeriodMs)) {
    try {
      const lease = await store.read();
      if (lease.exitCode !== undefined) return lease.exitCode;
      const nowMs = performance.now();
      if (seen?.renewal !== lease.renewal) seen = { renewal: lease.renewal, atMs: nowMs };
      // It is ours already if the answer to an earlier try was lost.
      if (lease.holder !== undefined && lease.holder !== identity && nowMs - seen.atMs < lease.durationMs) {
        note(`Standing by, while ${lease.holder} leads`);
        continue;
      }
      const won = { holder: identity, epoch: lease.epoch + 1, durationMs: leaseDurationMs };
      if (await store.replace(won)) return new HeldLease(election, won, nowMs);
    } catch (error) {
      note(messageOf(error));
    }
  }
}

class HeldLease implements Leadership {
  readonly epoch: number;
  private readonly ended = new AbortController();
  private readonly renewing: Promise<void>;
  private deadlineMs = 0;
  private watchdog: NodeJS.Timeout | undefined;
  private problem: string | undefined;

  constructor(
    private readonly election: Election,
    private readonly lease: Lease,
    wonAtMs: number,
  ) {
    this.epoch = lease.epoch;
    this.extendFrom(wonAtMs);
    this.verify();
    this.renewing = this.keepRenewing();
  }

  verify(): void {
    if (performance.now() >= this.deadlineMs) this.expire();
  }

  async resign(exitCode?: number): Promise<void> {
    if (this.ended.signal.aborted) return;
    this.end();
    await this.renewing;
    // An exit code that is not recorded would have a standby run the job again.
    do {
      if ((await this.tryToWrite({ ...this.lease, holder: undefined, exitCode })) !== "failed") return;
      await sleep(this.election.retryPeriodMs / 4);
    } while (performance.now() < this.deadlineMs);
    this.election.log(`Could not give up the Lease. ${this.problem ?? ""}`.trimEnd());
  }

  private async keepRenewing(): Promise<void> {
    const { signal } = this.ended;
    for (;;) {
      await sleep(this.election.retryPeriodMs, undefined, { signal, ref: false }).catch(() => undefined);
      this.verify();
      if (signal.aborted) return;
      const startMs = performance.now();
      const outcome = await this.tryToWrite(this.lease);
      this.verify();
      if (outcome === "taken") this.lose("the Lease is no longer its own");
      else if (outcome === "written" && !signal.aborted) this.extendFrom(startMs);
    }
  }

  private async tryToWrite(lease: Lease): Promise<"written" | "taken" | "failed"> {
    const { store, identity } = this.election;
    this.problem = undefined;
    try {
      if ((await store.read()).holder !== identity) return "taken";
      return (await store.replace(lease)) ? "written" : "failed";
    } catch (error) {
      this.problem = messageOf(error);
      return "failed";
    }
  }

  private extendFrom(startMs: number): void {
    this.deadlineMs = startMs + this.election.renewDeadlineMs;
    clearTimeout(this.watchdog);
    // Also the first thing to run when a process that was stopped for too long is continued.
    this.watchdog = startTimer(this.deadlineMs - performance.now(), () => this.expire()).unref();
  }

  private expire(): void {
    this.lose(`it did not renew the Lease in time${this.problem === undefined ? "" : ` (${this.problem})`}`);
  }

  private lose(reason: string): void {
    if (this.ended.signal.aborted) return;
    this.end();
    this.election.onLost(reason);
  }

  private end(): void {
    this.ended.abort();
    clearTimeout(this.watchdog);
  }
}
