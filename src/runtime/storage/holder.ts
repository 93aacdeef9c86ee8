import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { JobError } from "../../common/errors.js";
import { isAlive, machineTag } from "../exchange/result-directory.js";

/** A holder whose process cannot be looked up is dead once it has given no sign for this long. */
const SILENCE_MS = 15_000;
const WATCH_MS = 250;
const UNKNOWN = "0";

/** An elected job manager takes over the locks of its cluster's earlier leaders, dead or not. */
export interface Leadership {
  readonly cluster: string;
  /** Grows with each change of leader. */
  readonly term: number;
}

/** The process behind a lock. Its texts are word characters, so that they fit a file's name. */
export interface Holder {
  readonly machine: string;
  readonly pid: number;
  readonly birth: string;
  readonly leadership?: Leadership;
}

export async function thisHolder(leadership: Leadership | undefined): Promise<Holder> {
  return {
    machine: machineTag(),
    pid: process.pid,
    birth: await birthOf(process.pid),
    leadership: leadership && { cluster: crc32(leadership.cluster).toString(36), term: leadership.term },
  };
}

/** `lastSign` gives something that changes with each of the rival's heartbeats, or `null` once it has let go. */
export async function stillHolds(rival: Holder, self: Holder, lastSign: () => Promise<unknown>): Promise<boolean> {
  const [theirs, ours] = [rival.leadership, self.leadership];
  // A higher term proves no life, since terms start again when the cluster is made anew.
  if (theirs !== undefined && theirs.cluster === ours?.cluster && theirs.term < ours.term) return false;
  if (rival.machine === self.machine) {
    if (!isAlive(rival.pid)) return false;
    const actual = await birthOf(rival.pid);
    if (rival.birth !== UNKNOWN && actual !== UNKNOWN) return actual === rival.birth;
  }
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
  const where = machine === machineTag() ? "" : " of another machine or container";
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

/** Tells a process from others that had or will have its id, where the system allows that. */
async function birthOf(pid: number): Promise<string> {
  try {
    const status = await readFile(`/proc/${pid}/stat`, "latin1");
    const [state, ...fields] = status.slice(status.lastIndexOf(")") + 2).split(" ");
    if (state === "Z" || state === "X") return "dead";
    const boot = await readFile("/proc/sys/kernel/random/boot_id", "latin1").catch(() => "");
    return `${crc32(boot).toString(36)}t${fields[18]}`;
  } catch {
    return UNKNOWN;
  }
}
