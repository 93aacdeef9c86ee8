import { randomBytes } from "node:crypto";
import { readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { JobError } from "../../common/errors.js";
import { isAlive, machineTag } from "../exchange/result-directory.js";
import { isMissing } from "./durable-files.js";

const HEARTBEAT_MS = 1000;
/** A claim whose process cannot be looked up is dead once it has not been touched for this long. */
const SILENCE_MS = 15_000;
const MAX_ROUNDS = 100;
const UNKNOWN = "0";

interface Claim {
  readonly path: string;
  readonly machine: string;
  readonly pid: number;
  readonly birth: string;
}

/**
 * Keeps a folder to one live job. Each contender makes a file named after its process, and then looks for others. Of two
 * that do so at once, at least one sees the other, withdraws and tries again. No name is ever used twice, so removing a
 * dead process's file cannot hit a live one's.
 */
export class JobLock {
  private readonly heartbeat: NodeJS.Timeout;

  private constructor(private readonly path: string) {
    const touch = (): void => void utimes(path, new Date(), new Date()).catch(() => undefined);
    this.heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  }

  static async acquire(directory: string, job: string): Promise<JobLock> {
    const prefix = `_lock-${machineTag()}-${process.pid}-${await birthOf(process.pid)}`;
    for (let round = 1; ; round++) {
      const lock = new JobLock(join(directory, `${prefix}-${randomBytes(6).toString("hex")}`));
      let rivals: Claim[];
      try {
        await writeFile(lock.path, "", { flag: "wx" });
        rivals = await liveClaims(directory, lock.path);
        if (rivals.length === 0) return await writeFile(lock.path, "held\n", { flag: "r+" }).then(() => lock);
      } catch (error) {
        await lock.release();
        throw error;
      }
      await lock.release();
      for (const rival of rivals) {
        if (round === MAX_ROUNDS || (await statOf(rival.path))?.size) throw alreadyRunning(job, directory, rival);
      }
      await delay(Math.random() * 10 * Math.min(round, 10));
    }
  }

  /** A process on another machine takes the lock over if this one falls silent. */
  async check(): Promise<void> {
    if ((await statOf(this.path)) !== null) return;
    throw new JobError(`The job has lost its lock ${this.path}, so another copy of it may be running.`);
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await rm(this.path, { force: true }).catch(() => undefined);
  }
}

async function liveClaims(directory: string, own: string): Promise<Claim[]> {
  const live: Claim[] = [];
  for (const name of await readdir(directory)) {
    const parts = /^_lock-(\w+)-(\d+)-(\w+)-\w+$/.exec(name);
    const path = join(directory, name);
    if (parts === null || path === own) continue;
    const claim = { path, machine: parts[1], pid: Number(parts[2]), birth: parts[3] };
    if (await isLive(claim)) live.push(claim);
    else await rm(path, { force: true });
  }
  return live;
}

async function isLive({ path, machine, pid, birth }: Claim): Promise<boolean> {
  if (machine === machineTag()) {
    if (!isAlive(pid)) return false;
    const actual = await birthOf(pid);
    if (birth !== UNKNOWN && actual !== UNKNOWN) return actual === birth;
  }
  // Clocks differ between machines, so the file is watched instead of its time being judged.
  const first = await statOf(path);
  for (const endMs = performance.now() + SILENCE_MS; first !== null && performance.now() < endMs;) {
    await delay(HEARTBEAT_MS / 4);
    const latest = await statOf(path);
    if (latest?.mtimeMs !== first.mtimeMs) return latest !== null;
  }
  return false;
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

function statOf(path: string): Promise<{ size: number; mtimeMs: number } | null> {
  return stat(path).catch((error: Error) => (isMissing(error) ? null : Promise.reject(error)));
}

function alreadyRunning(job: string, directory: string, { machine, pid }: Claim): JobError {
  const where = machine === machineTag() ? "" : " of another machine or container";
  return new JobError(
    `The job '${job}' is already running in process ${pid}${where}, which holds ${directory}. ` +
      `Stop it, or give this job another 'pipeline.name'.`,
  );
}
