import { randomUUID } from "node:crypto";
import { JobError } from "../../common/errors.js";
import { parseObject, tooNew } from "../../common/stored-json.js";
import { alreadyRunning, type Holder, type Leadership, LostLockError, stillHolds, thisHolder } from "./holder.js";
import { letGo } from "./interruption.js";
import { childOf } from "./location.js";
import type { S3Objects, Version } from "./s3-objects.js";
import type { Lock } from "./storage.js";

const LOCK_FILE = "_lock";
const HEARTBEAT_MS = 3000;
const FORMAT = 1;

interface Claim {
  /** Absent means 1. */
  readonly format?: number;
  /** `null` once it has let go. The object stays, since not every server can delete on a condition. */
  readonly holder: Holder | null;
  readonly token: string;
  readonly beat: number;
}

/** One object, taken and renewed by conditional writes. Each write in the folder is conditional too. */
export class S3Lock implements Lock {
  private readonly token = randomUUID();
  private readonly versions = new Map<string, Version>();
  private beats = 0;
  private heartbeat: NodeJS.Timeout | undefined;
  private renewal: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly objects: S3Objects,
    private readonly path: string,
    readonly mayBeOvertaken: boolean,
  ) {}

  static async acquire(objects: S3Objects, folder: string, job: string, leadership?: Leadership): Promise<S3Lock> {
    const path = childOf(folder, LOCK_FILE);
    const self = thisHolder(leadership);
    const lastSign = async (): Promise<Version> => {
      const { claim, version } = await readClaim(objects, path);
      return claim?.holder ? version : null;
    };
    for (;;) {
      const { claim, version } = await readClaim(objects, path);
      const rival = claim?.holder ?? null;
      if (rival !== null && (await stillHolds(rival, self, lastSign))) throw alreadyRunning(job, folder, rival);
      const lock = new S3Lock(objects, path, rival !== null);
      try {
        if ((await objects.swap(path, version, lock.claimFor(self))) !== null) return await lock.hold(self);
      } catch (error) {
        await lock.release();
        throw error;
      }
    }
  }

  async read(path: string): Promise<Buffer | null> {
    const object = await this.objects.read(path);
    this.versions.set(path, object?.version ?? null);
    return object?.bytes ?? null;
  }

  async replace(path: string, bytes: Uint8Array): Promise<void> {
    const isTracked = this.versions.has(path);
    for (let expected = this.versions.get(path) ?? null; ;) {
      await this.check();
      const version = await this.objects.swap(path, expected, bytes);
      if (version !== null) return void (isTracked && this.versions.set(path, version));
      if (isTracked) throw new LostLockError(this.path);
      expected = (await this.objects.read(path))?.version ?? null;
    }
  }

  async check(): Promise<void> {
    await this.ownVersion();
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await letGo(() => this.renew(null));
  }

  private async hold(self: Holder): Promise<this> {
    const wrongWrites = [null, '"0"'].map((expected) => this.objects.swap(this.path, expected, this.claimFor(self)));
    if ((await Promise.all(wrongWrites)).some((version) => version !== null)) {
      throw new JobError(`The server of ${this.path} ignores conditional writes, so it cannot keep checkpoints safe.`);
    }
    // A failure is left for the next write to find.
    this.heartbeat = setInterval(() => void this.renew(self).catch(() => undefined), HEARTBEAT_MS).unref();
    return this;
  }

  private renew(holder: Holder | null): Promise<unknown> {
    const write = async (): Promise<Version> =>
      this.objects.swap(this.path, await this.ownVersion(), this.claimFor(holder));
    return (this.renewal = this.renewal.then(write, write));
  }

  private async ownVersion(): Promise<Version> {
    const { claim, version } = await readClaim(this.objects, this.path);
    if (claim?.token !== this.token || claim.holder === null) throw new LostLockError(this.path);
    return version;
  }

  private claimFor(holder: Holder | null): Buffer {
    const claim: Claim = { format: FORMAT, holder, token: this.token, beat: this.beats++ };
    return Buffer.from(JSON.stringify(claim));
  }
}

async function readClaim(objects: S3Objects, path: string): Promise<{ claim: Claim | null; version: Version }> {
  const object = await objects.read(path);
  if (object === null) return { claim: null, version: null };
  return { claim: decodeClaim(object.bytes, path), version: object.version };
}

export function decodeClaim(bytes: Buffer, path: string): Claim {
  const claim = parseObject(bytes.toString());
  const { format = 1 } = claim;
  if (typeof format === "number" && format > FORMAT) throw new JobError(tooNew(path, format, FORMAT));
  if (format === FORMAT && typeof claim.holder === "object") return claim as unknown as Claim;
  throw new JobError(`${path} is not one of Weir's locks. Delete it if no job runs there.`);
}
