import { setTimeout as delay } from "node:timers/promises";
import { required } from "../../common/assert.js";
import { DataError, JobError, messageOf } from "../../common/errors.js";
import { asSentence } from "../../common/sentences.js";
import type { PastWriter, StreamSink } from "../../connectors/stream-connector.js";
import { OUTAGE_MS, outageDelayMs } from "../scheduler/restart-strategy.js";
import { isSuperseded } from "../storage/interruption.js";
import type { CheckpointStore } from "./checkpoint-store.js";
import type { FailureTolerance } from "./failure-tolerance.js";
import { type PreparedValue, type SinkSubtask, withChange, withPrepared, withWriters } from "./sink-ledger.js";
import type { Ledger, StoredCheckpoint } from "./stored-state.js";

/** Carries out the coordinator's half of two-phase commit, and keeps its ledger durable. Calls must not overlap. */
export class Committer {
  private deadlineMs = Infinity;
  private pause = new AbortController();

  constructor(
    public ledger: Ledger,
    /** By uid. */
    private readonly sinks: ReadonlyMap<string, StreamSink>,
    private readonly store: CheckpointStore | null,
    private readonly tolerance: FailureTolerance,
    private readonly warn: (message: string) => void,
  ) {}

  /** The job is ending, so a sink or a store that fails is tried for no longer than this. */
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

  /** A write that failed may have landed, so the checkpoint cannot be given up. The same write is tried again instead. */
  async storeCheckpoint(checkpoint: StoredCheckpoint): Promise<void> {
    await this.write(`Storing checkpoint ${checkpoint.metadata.id}`, (store) =>
      store.complete(checkpoint, this.ledger),
    );
    this.tolerance.checkpointStored();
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
    await this.write("Recording the job's output", (store) => store.record(ledger));
    this.ledger = ledger;
  }

  /** A write that has to wait counts as one failed checkpoint, however often it is tried. */
  private async write(what: string, action: (store: CheckpointStore) => Promise<void>): Promise<void> {
    const { store, tolerance } = this;
    if (store === null) return;
    let tries = 0;
    const verdictOn = (problem: string, cause: unknown): JobError | undefined =>
      (++tries === 1 ? tolerance.checkpointFailed(problem, cause) : undefined) ??
      tolerance.storageFailed(problem, cause);
    await this.persevere(what, () => action(store), verdictOn);
    tolerance.storageWorked();
  }

  private async persevere(
    what: string,
    action: () => Promise<void>,
    verdictOn?: (problem: string, cause: unknown) => JobError | undefined,
  ): Promise<void> {
    const endMs = performance.now() + OUTAGE_MS;
    for (let failures = 0; ; failures++) {
      try {
        return await action();
      } catch (error) {
        if (error instanceof DataError || isSuperseded(error)) throw error;
        const problem = `${what} failed: ${asSentence(messageOf(error))}`;
        const verdict = verdictOn?.(problem, error);
        if (verdict !== undefined) throw verdict;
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
