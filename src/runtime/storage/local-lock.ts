import { randomBytes } from "node:crypto";
import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { JobError } from "../../common/errors.js";
import {
  makeFolder,
  readIfThere,
  renameSynced,
  unlessMissing,
  withoutDraft,
  withPath,
  writeSynced,
} from "../../common/local-files.js";
import { tooNew } from "../../common/stored-json.js";
import { alreadyRunning, type Holder, type Leadership, LostLockError, stillHolds, thisHolder } from "./holder.js";
import { letGo } from "./interruption.js";
import type { Lock } from "./storage.js";

const HEARTBEAT_MS = 1000;
const MAX_ROUNDS = 100;
const CLAIM = /^_lock-(\w+)-(\d+)-(\w+)-\w+(?:-(\w+)-(\d+))?$/;
/** A claim is of version 1. A later one must begin with its version, as `_lock2-` does. */
const LATER_CLAIM = /^_lock(\d+)-/;
const DRAFT = /^_lock-[\w-]+\.\d+$/;

interface Claim extends Holder {
  readonly path: string;
}

/**
 * Each contender makes a file named after its process, and then looks for others. Of two that do so at once, at least
 * one sees the other, withdraws and tries again. No name is ever used twice, so removing a dead process's file cannot
 * hit a live one's.
 *
 * A holder writes a draft, checks its claim, and renames the draft. Its successor removes the claim and then all drafts,
 * so a rename that comes late finds nothing to rename.
 */
export class LocalLock implements Lock {
  readonly mayBeOvertaken = false;
  readonly read = readIfThere;
  private readonly heartbeat: NodeJS.Timeout;
  private drafts = 0;
  /** Drafts of failed writes. The fault that failed a write may also keep its draft from being removed for a while. */
  private readonly stranded = new Set<string>();

  private constructor(private readonly path: string) {
    const touch = (): void => void utimes(path, new Date(), new Date()).catch(() => undefined);
    this.heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  }

  static async acquire(folder: string, job: string, leadership?: Leadership): Promise<LocalLock> {
    const self = thisHolder(leadership);
    for (let round = 1; ; round++) {
      const lock = new LocalLock(join(folder, claimName(self)));
      let rivals: Claim[];
      try {
        await writeFile(lock.path, "", { flag: "wx" });
        rivals = await liveClaims(folder, lock.path, self);
        if (rivals.length === 0) return await lock.hold(folder);
      } catch (error) {
        await lock.release();
        throw withPath(error, lock.path);
      }
      await lock.release();
      for (const rival of rivals) {
        const isHeld = Boolean((await unlessMissing(stat(rival.path)))?.size);
        if (round === MAX_ROUNDS || isHeld) throw alreadyRunning(job, folder, rival);
      }
      await delay(Math.random() * 10 * Math.min(round, 10));
    }
  }

  async replace(path: string, bytes: Uint8Array): Promise<void> {
    const draft = `${this.path}.${this.drafts++}`;
    try {
      await writeSynced(draft, [bytes]);
      await this.check();
      await makeFolder(dirname(path));
      await renameSynced(draft, path);
    } catch (error) {
      this.stranded.add(draft);
      await this.check();
      throw withoutDraft(error, draft, path);
    } finally {
      await this.removeStranded();
    }
  }

  async check(): Promise<void> {
    if ((await unlessMissing(stat(this.path))) === null) throw new LostLockError(this.path);
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await letGo(() => rm(this.path, { force: true }).then(() => this.removeStranded()));
  }

  private async removeStranded(): Promise<void> {
    try {
      for (const draft of this.stranded) {
        await rm(draft, { force: true });
        this.stranded.delete(draft);
      }
    } catch {
      // Left for the next write, or the next holder.
    }
  }

  private async hold(folder: string): Promise<this> {
    const drafts = (await readdir(folder)).filter((name) => DRAFT.test(name));
    // After the listing, so that a successor's drafts are never among them.
    await writeFile(this.path, "held\n", { flag: "r+" });
    for (const name of drafts) await rm(join(folder, name), { force: true });
    return this;
  }
}

function claimName({ machine, pid, birth, leadership }: Holder): string {
  const term = leadership === undefined ? "" : `-${leadership.cluster}-${leadership.term}`;
  return `_lock-${machine}-${pid}-${birth}-${randomBytes(6).toString("hex")}${term}`;
}

async function liveClaims(folder: string, own: string, self: Holder): Promise<Claim[]> {
  const live: Claim[] = [];
  for (const name of await readdir(folder)) {
    const [, machine, pid, birth, cluster, term] = CLAIM.exec(name) ?? [];
    const path = join(folder, name);
    const [, version] = LATER_CLAIM.exec(name) ?? [];
    if (version !== undefined) throw new JobError(tooNew(path, Number(version), 1));
    if (machine === undefined || path === own) continue;
    const leadership = cluster === undefined ? undefined : { cluster, term: Number(term) };
    const claim = { path, machine, pid: Number(pid), birth, leadership };
    const lastTouch = async (): Promise<number | null> => (await unlessMissing(stat(path)))?.mtimeMs ?? null;
    if (await stillHolds(claim, self, lastTouch)) live.push(claim);
    else await rm(path, { force: true });
  }
  return live;
}
