import { setTimeout as delay } from "node:timers/promises";
import { required } from "../../common/assert.js";
import { DataError, JobError, messageOf } from "../../common/errors.js";
import type { PastWriter, StreamSink } from "../../connectors/stream-connector.js";
import { OUTAGE_MS, outageDelayMs } from "../scheduler/restart-strategy.js";
import type { CheckpointStore } from "./checkpoint-store.js";
import { type PreparedValue, type SinkSubtask, withChange, withPrepared, withWriters } from "./sink-ledger.js";
import type { Ledger } from "./stored-state.js";

/** Carries out the coordinator's half of two-phase commit, and keeps its ledger durable. Calls must not overlap. */
export class Committer {
  private deadlineMs = Infinity;
  private pause = new AbortController();

  constructor(
    public ledger: Ledger,
    /** By uid. */
    private readonly sinks: ReadonlyMap<string, StreamSink>,
    private readonly store: CheckpointStore | null,
    private readonly warn: (message: string) => void,
  ) {}

  /** The job is ending, so a sink that fails is tried for no longer than this. */
  hurry(withinMs: number): void {
    this.deadlineMs = Math.min(this.deadlineMs, performance.now() + withinMs);
    this.pause.abort();
    this.pause = new AbortController();
  }

  /** Discards the former writers of these subtasks, and records new ones. Gives their attempt. */
  async replaceWriters(subtasks: readonly SinkSubtask[]): Promise<number> {
    const replaced = new Set(subtasks.map(({ uid, subtask }) => `${subtask} ${uid}`));
    await this.discard((uid, { subtask }) => replaced.has(`${subtask} ${uid}`));
    const attempt = this.ledger.nextAttempt;
    await this.record(withWriters(this.ledger, subtasks));
    return attempt;
  }

  hold(values: readonly PreparedValue[]): void {
    this.ledger = withPrepared(this.ledger, values);
  }

  /** `onLoss` may excuse output that can no longer be committed. */
  async commit(onLoss?: (error: DataError) => void): Promise<void> {
    for (const { uid, prepared } of this.ledger.sinks) {
      if (prepared.length === 0) continue;
      try {
        await this.persevere(`Committing to '${uid}'`, () => required(this.sinks, uid).commit(prepared));
      } catch (error) {
        if (onLoss === undefined || !(error instanceof DataError)) throw error;
        onLoss(error);
      }
      await this.record(withChange(this.ledger, uid, { prepared: [] }));
    }
  }

  /** Commits first, since a discard must never meet output that a checkpoint holds. */
  async discard(isDead: (uid: string, writer: PastWriter) => boolean = () => true): Promise<void> {
    await this.commit();
    for (const { uid, writers } of this.ledger.sinks) {
      const dead = writers.filter((writer) => isDead(uid, writer));
      if (dead.length === 0) continue;
      await this.persevere(`Dropping uncommitted output of '${uid}'`, () => required(this.sinks, uid).discard(dead));
      await this.record(withChange(this.ledger, uid, { writers: writers.filter((writer) => !isDead(uid, writer)) }));
    }
  }

  private async record(ledger: Ledger): Promise<void> {
    await this.store?.record(ledger);
    this.ledger = ledger;
  }

  private async persevere(what: string, action: () => Promise<void>): Promise<void> {
    const endMs = performance.now() + OUTAGE_MS;
    for (let failures = 0; ; failures++) {
      try {
        return await action();
      } catch (error) {
        if (error instanceof DataError) throw error;
        const problem = `${what} failed: ${messageOf(error).replace(/\.?$/, ".")}`;
        const leftMs = Math.min(endMs, this.deadlineMs) - performance.now();
        if (leftMs <= 0) {
          const remedy = this.store?.directory ? " The job's next run will try again." : "";
          throw new JobError(problem + remedy, { cause: error });
        }
        this.warn(`${problem} Trying again.`);
        const { signal } = this.pause;
        await delay(Math.min(leftMs, outageDelayMs(failures)), undefined, { signal }).catch(() => undefined);
      }
    }
  }
}
