import { randomUUID } from "node:crypto";
import { DataError, JobError, messageOf, SqlError, WeirError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import { checkpointing, stateRecovery } from "../../options/runtime-options.js";
import { type Leadership, LostLockError } from "../storage/holder.js";
import { childOf, nameOf, parentOf, parseLocation } from "../storage/location.js";
import { type Lock, type Storage, storageFor } from "../storage/storage.js";
import { folderNameOf, METADATA_FILE, readCheckpoint } from "./checkpoint-files.js";
import { seal, unreadable, unseal } from "./sealed-files.js";
import { SharedFiles } from "./shared-files.js";
import { emptyLedger } from "./sink-ledger.js";
import type { Journal, Ledger, StoredCheckpoint } from "./stored-state.js";

const JOURNAL_FILE = "_job";

/** What a job would start from. */
export interface StartingPoint {
  readonly kind: "checkpoint" | "savepoint";
  readonly id: number;
  readonly path: string;
}

export interface StoreOptions {
  /** Earlier checkpoints are ignored, and deleted once the job starts. */
  readonly fresh?: boolean;
  /** Where relative paths start. */
  readonly directory?: string;
  readonly leadership?: Leadership;
}

/** Weir's own errors already say what they are about. */
export function cannotKeepCheckpoints(folder: string | null, cause: unknown): WeirError {
  if (cause instanceof WeirError) return cause;
  return new JobError(`Checkpoints cannot be kept in ${folder}: ${messageOf(cause)}`, { cause });
}

/** One job's folder of checkpoints, locked until `close`. It serves one submission. */
export class CheckpointStore {
  /** What the job starts from. */
  restored: StoredCheckpoint | null = null;
  /** What the user should hear when the job starts. */
  readonly warnings: string[] = [];
  private journal: Journal = { ...emptyLedger(), checkpoints: [], origin: null };
  private readonly run = randomUUID();
  private held: { readonly storage: Storage; readonly lock: Lock; readonly shared: SharedFiles } | null = null;
  private lastWrite: Promise<unknown> = Promise.resolve();

  private constructor(
    /** The job's own folder, or `null` if it only starts from a savepoint. Files of other names are left alone. */
    readonly directory: string | null,
    readonly isFresh: boolean,
    private readonly settings: Settings,
  ) {}

  /**
   * Gives `null` unless `execution.checkpointing.dir` or `execution.state-recovery.path` is set. Rejects if another live
   * job holds the folder or the latest checkpoint is corrupt. Opening and closing changes no checkpoint, so it is also a
   * way to look.
   */
  static async open(name: string, settings: Settings, options: StoreOptions = {}): Promise<CheckpointStore | null> {
    const [root, savepoint] = [checkpointing.directory, stateRecovery.path].map((option) => {
      const location = option.read(settings);
      return location === undefined ? null : parseLocation(location, `Option '${option.key}'`, options.directory);
    });
    if (root === null && savepoint === null) return null;
    const store = new CheckpointStore(root && childOf(root, folderNameOf(name)), options.fresh ?? false, settings);
    try {
      await store.load(name, options.leadership);
      // Until its first checkpoint, a job that started from a savepoint still stands there.
      const start = savepoint ?? (store.restored === null ? store.journal.origin?.path : undefined);
      if (start !== undefined) await store.consider(nameOf(start) === METADATA_FILE ? parentOf(start) : start);
      return store;
    } catch (error) {
      await store.close();
      throw cannotKeepCheckpoints(root, error);
    }
  }

  get resumesFrom(): StartingPoint | null {
    if (this.restored === null) return null;
    const { path, metadata } = this.restored;
    return { kind: this.journal.checkpoints.length > 0 ? "checkpoint" : "savepoint", id: metadata.id, path };
  }

  /** The job read its input to the end and committed everything. Submitting it again would end at once. */
  get isFinished(): boolean {
    const isSettled = this.journal.sinks.every(({ prepared, writers }) => prepared.length + writers.length === 0);
    return this.restored?.metadata.isFinished === true && this.resumesFrom?.kind === "checkpoint" && isSettled;
  }

  get ledger(): Ledger {
    return this.journal;
  }

  /** The number of this run's first checkpoint. */
  get firstId(): number {
    return Math.max(this.restored?.metadata.id ?? 0, this.journal.usedUpTo ?? 0) + 1;
  }

  pathOf(checkpoint: number): string {
    return childOf(this.directory!, `chk-${checkpoint}`);
  }

  /** Makes the choice of a starting point durable, and deletes what does not belong to it. */
  async begin(ledger: Ledger): Promise<void> {
    await this.record(ledger);
    await this.prune(Infinity);
  }

  record(ledger: Ledger): Promise<void> {
    return this.write({ ...this.journal, ...ledger });
  }

  /** Once this resolves, the checkpoint counts. If it rejects, it may or may not. */
  async complete(checkpoint: StoredCheckpoint, ledger: Ledger): Promise<void> {
    await this.replace(childOf(checkpoint.path, METADATA_FILE), seal("checkpoint", checkpoint.metadata));
    this.held!.shared.note(checkpoint);
    const retained = checkpointing.retained.read(this.settings);
    const checkpoints = [...this.journal.checkpoints, checkpoint.metadata.id].slice(-retained);
    await this.write({ ...this.journal, ...ledger, checkpoints });
  }

  /** Deletes the checkpoints up to this one that are incomplete or no longer kept. What it misses goes the next time. */
  async prune(last: number): Promise<void> {
    if (this.held === null) return;
    const { checkpoints, origin } = this.journal;
    const isNeeded = (id: number): boolean =>
      checkpoints.length === 0 ? this.pathOf(id) === origin?.path : checkpoints.includes(id);
    try {
      const ids = await this.storedIds();
      const folders = ids.filter((id) => id <= last && !isNeeded(id)).map((id) => this.pathOf(id));
      const files = await this.held.shared
        .unneeded(
          ids.filter(isNeeded).map((id) => this.pathOf(id)),
          last,
        )
        .catch(() => []);
      // After the listings, so that a successor's files are never among them.
      if (folders.length + files.length > 0) await this.held.lock.check();
      for (const path of [...folders, ...files]) await this.held.storage.remove(path).catch(() => undefined);
    } catch {
      // Nothing depends on it.
    }
  }

  /** A file of the caller's own in the job's folder. */
  readBeside(name: string): Promise<Buffer | null> {
    return this.held?.lock.read(childOf(this.directory!, name)) ?? Promise.resolve(null);
  }

  /** Replaces or removes such a file, before anything that is recorded later. */
  async writeBeside(name: string, bytes: Uint8Array | null): Promise<void> {
    if (this.held === null) return;
    const { storage, lock } = this.held;
    const path = childOf(this.directory!, name);
    if (bytes !== null) return this.replace(path, bytes);
    return this.inTurn(async () => {
      await lock.check();
      await storage.remove(path);
      await lock.read(path);
    });
  }

  async close(): Promise<void> {
    await this.lastWrite;
    await this.held?.lock.release();
  }

  private async load(name: string, leadership: Leadership | undefined): Promise<void> {
    const { directory } = this;
    if (directory === null) return;
    const storage = await storageFor(directory, this.settings);
    const lock = await storage.lock(directory, name, leadership);
    this.held = { storage, lock, shared: new SharedFiles(storage, directory) };
    await this.loadJournal(lock).catch((error: Error) =>
      error instanceof LostLockError ? this.loadJournal(lock) : Promise.reject(error),
    );
    const usedUpTo = this.isFresh ? 0 : Math.max(this.journal.usedUpTo ?? 0, ...(await this.storedIds()));
    this.journal = { ...this.journal, usedUpTo, ...(this.isFresh && { checkpoints: [], origin: null }) };
    const latest = this.journal.checkpoints.at(-1);
    if (latest !== undefined) this.restored = await readCheckpoint(this.pathOf(latest), this.settings);
  }

  /** Rejects with a `LostLockError` if a former holder's last write lands meanwhile. */
  private async loadJournal(lock: Lock): Promise<void> {
    const path = childOf(this.directory!, JOURNAL_FILE);
    const bytes = await lock.read(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
    const isNew = bytes === null && (await this.storedIds()).length === 0;
    try {
      if (!isNew) this.journal = unseal<Journal>(bytes, path, "job");
    } catch (error) {
      if (!(this.isFresh && error instanceof DataError)) throw error;
      this.warnings.push(`${path} cannot be read, so output that earlier runs left uncommitted is not cleaned up.`);
      return;
    }
    if (lock.mayBeOvertaken) await this.write(this.journal);
  }

  /** Going back to a savepoint repeats the output since, so it is never done unasked. */
  private async consider(path: string): Promise<void> {
    const { origin, checkpoints } = this.journal;
    const latest = checkpoints.length > 0 ? this.restored : null;
    const isThere = (await (await storageFor(path, this.settings)).read(childOf(path, METADATA_FILE))) !== null;
    if (!isThere && (latest === null || origin?.path !== path)) {
      throw new SqlError(`There is no savepoint or checkpoint at ${path}: it has no file ${METADATA_FILE}.`);
    }
    const savepoint = isThere ? await readCheckpoint(path, this.settings) : null;
    const token = savepoint?.metadata.token ?? origin!.token;
    if (latest === null || token === latest.metadata.token) {
      this.restored = latest ?? savepoint;
      if (this.directory === null) {
        this.warnings.push(
          `Without '${checkpointing.directory.key}', each run starts from ${path} and repeats the output.`,
        );
      }
      this.journal = { ...this.journal, origin: { path, token } };
    } else if (token === origin?.token) {
      this.warnings.push(
        `The job has already started from ${path}, so it resumes from its newer checkpoint ${latest.metadata.id}. ` +
          `To go back to the savepoint, run it with --fresh.`,
      );
    } else {
      throw new SqlError(
        `The job already has the checkpoint ${latest.path}, so starting from ${path} could ` +
          `repeat output. Remove '${stateRecovery.path.key}' to resume from the checkpoint, or run with ` +
          `--fresh to start from the savepoint.`,
      );
    }
  }

  private async write(journal: Journal): Promise<void> {
    if (this.directory === null) return;
    await this.replace(childOf(this.directory, JOURNAL_FILE), seal("job", { ...journal, run: this.run }));
    this.journal = journal;
  }

  private replace(path: string, bytes: Uint8Array): Promise<void> {
    return this.inTurn(() => this.held!.lock.replace(path, bytes));
  }

  private inTurn(write: () => Promise<void>): Promise<void> {
    const written = this.lastWrite.then(write);
    this.lastWrite = written.catch(() => undefined);
    return written;
  }

  private async storedIds(): Promise<number[]> {
    const names = await this.held!.storage.list(this.directory!);
    return names.filter((name) => /^chk-\d+$/.test(name)).map((name) => Number(name.slice("chk-".length)));
  }
}
