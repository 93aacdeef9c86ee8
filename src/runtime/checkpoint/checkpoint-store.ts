import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { JobError, messageOf, SqlError, WeirError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import { checkpointing, stateRecovery } from "../../options/runtime-options.js";
import { folderNameOf, localPath, METADATA_FILE, readCheckpoint, writeCheckpoint } from "./checkpoint-files.js";
import { makeFolder, readSealed, writeSealed } from "./durable-files.js";
import { JobLock } from "./job-lock.js";
import { emptyLedger } from "./sink-ledger.js";
import type { Journal, Ledger, StoredCheckpoint } from "./stored-state.js";

const JOURNAL_FILE = "_job";

/** What a job would start from. */
export interface StartingPoint {
  readonly kind: "checkpoint" | "savepoint";
  readonly id: number;
  readonly path: string;
}

/** One job's folder of checkpoints, locked until `close`. It serves one submission. */
export class CheckpointStore {
  /** What the job starts from. */
  restored: StoredCheckpoint | null = null;
  /** What the user should hear when the job starts. */
  readonly warnings: string[] = [];
  private journal: Journal = { ...emptyLedger(), checkpoints: [], origin: null };
  private lock: JobLock | null = null;

  private constructor(
    /** The job's own folder, or `null` if it only starts from a savepoint. Files of other names are left alone. */
    readonly directory: string | null,
    readonly isFresh: boolean,
    private readonly retained: number,
  ) {}

  /**
   * Gives `null` unless `execution.checkpointing.dir` or `execution.state-recovery.path` is set. Rejects if another live
   * job holds the folder or the latest checkpoint is corrupt. With `fresh`, earlier checkpoints are ignored, and deleted
   * once the job starts. Opening and closing changes no checkpoint, so it is also a way to look.
   */
  static async open(name: string, settings: Settings, { fresh = false } = {}): Promise<CheckpointStore | null> {
    const [root, savepoint] = [checkpointing.directory, stateRecovery.path].map((option) => {
      const location = option.read(settings);
      return location === undefined ? null : localPath(location, `Option '${option.key}'`);
    });
    if (root === null && savepoint === null) return null;
    const store = new CheckpointStore(
      root && join(root, folderNameOf(name)),
      fresh,
      checkpointing.retained.read(settings),
    );
    try {
      await store.load(name);
      // Until its first checkpoint, a job that started from a savepoint still stands there.
      const start = savepoint ?? (store.restored === null ? store.journal.origin?.path : undefined);
      if (start !== undefined) await store.consider(basename(start) === METADATA_FILE ? dirname(start) : start);
      return store;
    } catch (error) {
      await store.close();
      throw error instanceof WeirError
        ? error
        : new JobError(`Checkpoints cannot be kept in ${root}: ${messageOf(error)}`);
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

  pathOf(checkpoint: number): string {
    return join(this.directory!, `chk-${checkpoint}`);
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
    await writeCheckpoint(checkpoint);
    const checkpoints = [...this.journal.checkpoints, checkpoint.metadata.id].slice(-this.retained);
    await this.write({ ...this.journal, ...ledger, checkpoints });
  }

  /** Deletes the checkpoints up to this one that are incomplete or no longer kept. What it misses goes the next time. */
  async prune(last: number): Promise<void> {
    const { checkpoints, origin } = this.journal;
    for (const id of await this.checkpointsOnDisk().catch(() => [])) {
      const isNeeded = checkpoints.length === 0 ? this.pathOf(id) === origin?.path : checkpoints.includes(id);
      if (id <= last && !isNeeded) await rm(this.pathOf(id), { recursive: true, force: true }).catch(() => undefined);
    }
  }

  async close(): Promise<void> {
    await this.lock?.release();
  }

  private async load(name: string): Promise<void> {
    const { directory } = this;
    if (directory === null) return;
    await makeFolder(directory);
    this.lock = await JobLock.acquire(directory, name);
    const path = join(directory, JOURNAL_FILE);
    if (!existsSync(path) && (await this.checkpointsOnDisk()).length === 0) return;
    try {
      this.journal = await readSealed<Journal>(path, "job");
    } catch (error) {
      if (!this.isFresh) throw error;
      this.warnings.push(`${path} cannot be read, so output that earlier runs left uncommitted is not cleaned up.`);
    }
    if (this.isFresh) this.journal = { ...this.journal, checkpoints: [], origin: null };
    const latest = this.journal.checkpoints.at(-1);
    if (latest !== undefined) this.restored = await readCheckpoint(this.pathOf(latest));
  }

  /** Going back to a savepoint repeats the output since, so it is never done unasked. */
  private async consider(path: string): Promise<void> {
    const { origin, checkpoints } = this.journal;
    const latest = checkpoints.length > 0 ? this.restored : null;
    const isThere = existsSync(join(path, METADATA_FILE));
    if (!isThere && (latest === null || origin?.path !== path)) {
      throw new SqlError(`There is no savepoint or checkpoint at ${path}: it has no file ${METADATA_FILE}.`);
    }
    const savepoint = isThere ? await readCheckpoint(path) : null;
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
    await this.lock!.check();
    await writeSealed(join(this.directory, JOURNAL_FILE), "job", journal);
    this.journal = journal;
  }

  private async checkpointsOnDisk(): Promise<number[]> {
    const names = this.directory === null ? [] : await readdir(this.directory);
    return names.filter((name) => /^chk-\d+$/.test(name)).map((name) => Number(name.slice("chk-".length)));
  }
}
