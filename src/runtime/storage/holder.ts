import { setTimeout as delay } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { JobError } from "../../common/errors.js";
import { fateOf, type ProcessId, thisProcess } from "../../common/processes.js";

/** A holder whose process cannot be looked up is dead once it has given no sign for this long. */
const SILENCE_MS = 15_000;
const WATCH_MS = 250;

/** An elected job manager takes over the locks of its cluster's earlier leaders, dead or not. */
export interface Leadership {
  readonly cluster: string;
  /** Grows with each change of leader. */
  readonly term: number;
}

/** The process behind a lock. */
export interface Holder extends ProcessId {
  readonly leadership?: Leadership;
}

export function thisHolder(leadership: Leadership | undefined): Holder {
  return {
    ...thisProcess(),
    leadership: leadership && { cluster: crc32(leadership.cluster).toString(36), term: leadership.term },
  };
}

/** `lastSign` gives something that changes with each of the rival's heartbeats, or `null` once it has let go. */
export async function stillHolds(rival: Holder, self: Holder, lastSign: () => Promise<unknown>): Promise<boolean> {
  const [theirs, ours] = [rival.leadership, self.leadership];
  // A higher term proves no life, since terms start again when the cluster is made anew.
  if (theirs !== undefined && theirs.cluster === ours?.cluster && theirs.term < ours.term) return false;
  const fate = fateOf(rival);
  if (fate !== "unknown") return fate === "alive";
  // Clocks differ between machines, so the lock is watched instead of its time being judged.
  const first = await lastSign();
  for (const endMs = performance.now() + SILENCE_MS; first !== null && performance.now() < endMs;) {
    await delay(WATCH_MS);
    const latest = await lastSign();
    if (latest !== first) return latest !== null;
  }
  return false;
}

export function alreadyRunning(job: string, folder: string, { machine, pid }: Holder): JobError {
  const where = machine === thisProcess().machine ? "" : " of another machine or container";
  return new JobError(
    `The job '${job}' is already running in process ${pid}${where}, which holds ${folder}. ` +
      `Stop it, or give this job another 'pipeline.name'.`,
  );
}

export class LostLockError extends JobError {
  constructor(path: string) {
    super(`The job has lost its lock ${path}, so another copy of it may be running.`);
  }
}
