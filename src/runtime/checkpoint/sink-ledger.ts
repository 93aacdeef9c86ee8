import { createHash, randomBytes } from "node:crypto";
import type { Json } from "../../common/json.js";
import type { WriterId } from "../../connectors/stream-connector.js";
import type { Ledger, SinkRecord } from "./stored-state.js";

/** The steps of two-phase commit, each as a function from one ledger to the next. Sinks go by their uids. */

export interface SinkSubtask {
  readonly uid: string;
  readonly subtask: number;
}

export interface PreparedValue {
  readonly uid: string;
  readonly writer: WriterId;
  readonly value: Json;
}

export function emptyLedger(): Ledger {
  return { writerJob: randomBytes(6).toString("hex"), nextAttempt: 0, sinks: [] };
}

/** Each sink has a name of its own, since two of them may write to the same place. */
export function writerJobOf({ writerJob }: Ledger, uid: string): string {
  return createHash("sha256").update(`${writerJob} ${uid}`).digest("hex").slice(0, 12);
}

/** The writers get the attempt `ledger.nextAttempt`. */
export function withWriters(ledger: Ledger, writers: readonly SinkSubtask[]): Ledger {
  const attempt = ledger.nextAttempt;
  const added = (sink: SinkRecord): SinkRecord["writers"] => {
    const job = writerJobOf(ledger, sink.uid);
    return writers
      .filter(({ uid }) => uid === sink.uid)
      .map(({ subtask }) => ({ attempt, lastPrepared: null, job, subtask }));
  };
  const sinks = ledger.sinks.map((sink) => ({ ...sink, writers: [...sink.writers, ...added(sink)] }));
  return { ...ledger, nextAttempt: ledger.nextAttempt + 1, sinks };
}

/** A checkpoint holds these values, which come oldest first. */
export function withPrepared(ledger: Ledger, values: readonly PreparedValue[]): Ledger {
  const sinks = ledger.sinks.map((sink) => {
    const own = values.filter(({ uid }) => uid === sink.uid);
    const latest = new Map(own.map((each) => [`${each.writer.subtask} ${each.writer.attempt}`, each]));
    const writers = sink.writers.map((past) => {
      const last = latest.get(`${past.subtask} ${past.attempt}`);
      return last === undefined ? past : { ...past, lastPrepared: last.value };
    });
    return { ...sink, prepared: [...sink.prepared, ...own.map(({ value }) => value)], writers };
  });
  return { ...ledger, sinks };
}

export function withChange(ledger: Ledger, uid: string, change: Partial<SinkRecord>): Ledger {
  return { ...ledger, sinks: ledger.sinks.map((sink) => (sink.uid === uid ? { ...sink, ...change } : sink)) };
}
