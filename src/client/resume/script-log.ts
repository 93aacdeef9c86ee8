import { unescape } from "node:querystring";
import { assert } from "../../common/assert.js";
import { JobError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import { PIPELINE_NAME } from "../../options/planner-options.js";
import { checkpointing } from "../../options/runtime-options.js";
import { folderNameOf } from "../../runtime/checkpoint/checkpoint-files.js";
import { CheckpointStore } from "../../runtime/checkpoint/checkpoint-store.js";
import type { Leadership } from "../../runtime/storage/holder.js";
import { childOf, nameOf, parentOf, parseLocation } from "../../runtime/storage/location.js";
import { storageFor } from "../../runtime/storage/storage.js";
import type { Statement } from "../../sql/ast.js";
import { PartlyCommittedError } from "../job.js";
import type { Checkpoints } from "../stream-job.js";
import { commitMarker, decodeRecord, EMPTY_RECORD, encodeRecord, type JobRecord, RECORD_FILE } from "./job-record.js";
import { type ScriptStatement, statementIds } from "./statement-ids.js";

export interface NamedJob {
  readonly name: string;
  readonly settings: Settings;
  /** Where relative paths start. */
  readonly directory: string;
  readonly leadership?: Leadership;
}

type Done = "ran" | "skipped";

/** Runs one statement's job, unless it finished in an earlier run. */
export interface StatementLog {
  batch(
    job: NamedJob,
    isRepeatable: boolean,
    run: (beforeCommit?: () => Promise<void>) => Promise<void>,
  ): Promise<Done>;
  stream(job: NamedJob, run: (checkpoints: Checkpoints) => Promise<void>): Promise<Done>;
}

/** A job name's folder, which stays locked until the script ends. */
class Folder {
  record: JobRecord = EMPTY_RECORD;
  /** Whether a job has run from `store`, which then no longer tells what is on disk. */
  isStale = false;
  /** A script may go on while one of its streams runs, if that was detached. */
  isRunning = false;

  constructor(public store: CheckpointStore) {}

  update(change: Partial<JobRecord>): Promise<void> {
    this.record = { ...this.record, ...change };
    return this.store.writeBeside(RECORD_FILE, encodeRecord(this.record));
  }

  get finished(): string[] {
    const { finished, stream } = this.record;
    const others = finished.filter((id) => id !== stream);
    return stream !== null && this.store.isFinished ? [...others, stream] : others;
  }
}

/** One run of a script that can resume. It skips what earlier runs finished, and keeps a second copy out. */
export class ScriptLog {
  private readonly ids: readonly string[];
  private readonly folders = new Map<string, Folder>();
  private hasStream = false;

  /** `known` holds the statements of the connection's scripts, to which this one's are added. */
  constructor(
    private readonly statements: readonly ScriptStatement[],
    private readonly known: Set<string>,
    private readonly fresh: boolean,
  ) {
    this.ids = statementIds(statements);
    for (const id of this.ids) known.add(id);
  }

  statement(index: number): StatementLog {
    return {
      batch: async (job, isRepeatable, run) => {
        const mayPrecedeStream = this.statements.slice(index + 1).some(({ parsed }) => writes(parsed.statement));
        const isLogged =
          this.hasStream || mayPrecedeStream || (!this.fresh && (await streamOf(job)) === this.ids[index]);
        if (isLogged) return this.batch(this.ids[index], job, isRepeatable, run);
        await run();
        return "ran";
      },
      stream: (job, run) => this.stream(this.ids[index], job, run),
    };
  }

  /** A script of batches that reached its end has nothing to resume, and runs in full the next time. */
  async close(reachedEnd: boolean): Promise<void> {
    const folders = [...this.folders.values()];
    this.folders.clear();
    try {
      for (const folder of reachedEnd && !this.hasStream ? folders : []) {
        await folder.update({ finished: folder.record.finished.filter((id) => !this.ids.includes(id)) });
      }
    } finally {
      await Promise.all(folders.map(({ store }) => store.close()));
    }
  }

  private async batch(
    id: string,
    job: NamedJob,
    isRepeatable: boolean,
    run: (beforeCommit: () => Promise<void>) => Promise<void>,
  ): Promise<Done> {
    const folder = await this.folderOf(job);
    if (folder.finished.includes(id)) return "skipped";
    if (folder.record.stream === id && folder.store.resumesFrom !== null) {
      throw new JobError(
        `This INSERT has checkpoints as the stream '${job.name}', but would now run as a batch and write its rows ` +
          "again. SET 'execution.runtime-mode' = 'streaming' to resume it, or use --fresh to start over.",
      );
    }
    this.refuseIfEdited(folder, job);
    const { store } = folder;
    const marker = commitMarker(id);
    if (!isRepeatable && !this.fresh && (await store.readBeside(marker)) !== null) {
      throw new JobError(
        "An earlier run was killed or failed while this INSERT published its rows, so some or all of them may be in the table. " +
          `If all are, remove the statement from the script. Otherwise remove those that are, and delete ` +
          childOf(store.directory!, marker),
      );
    }
    try {
      await run(() => store.writeBeside(marker, Buffer.alloc(0)));
    } catch (error) {
      if (!(error instanceof PartlyCommittedError)) await store.writeBeside(marker, null);
      throw error;
    }
    await folder.update({ finished: [...folder.record.finished, id] });
    await store.writeBeside(marker, null);
    return "ran";
  }

  private async stream(id: string, job: NamedJob, run: (checkpoints: Checkpoints) => Promise<void>): Promise<Done> {
    this.hasStream = true;
    const folder = await this.folderOf(job);
    const { finished, record, store } = folder;
    if (finished.includes(id)) return "skipped";
    if (store.resumesFrom === null && record.stream === null) await this.refuseIfRenamed(folder, job);
    if (store.resumesFrom === null || store.isFinished) {
      if (record.stream !== id) this.refuseIfEdited(folder, job);
    } else if (record.stream !== null && record.stream !== id && this.ids.includes(record.stream)) {
      throw new JobError(
        `The checkpoints of '${job.name}' belong to a later statement of the script, so this one is new or was ` +
          "edited after it finished. Undo that, give it a 'pipeline.name' of its own, or use --fresh to start over.",
      );
    }
    if (store.isFinished) {
      // The checkpoints are about to be replaced, and with them the proof that their statement finished.
      await folder.update({ finished, stream: null });
      await store.close();
      folder.store = await openStore(job, true);
      await folder.store.begin(folder.store.ledger);
    }
    folder.isStale = true;
    folder.isRunning = true;
    try {
      await run({ store: folder.store, started: () => folder.update({ stream: id }) });
    } catch (error) {
      // Another of the script's streams may run on, and must not keep this one from being started again.
      await folder.store.close();
      throw error;
    } finally {
      folder.isRunning = false;
    }
    return "ran";
  }

  private refuseIfEdited({ finished }: Folder, { name }: NamedJob): void {
    if (finished.every((id) => this.known.has(id))) return;
    throw new JobError(
      `An INSERT of '${name}' finished in an earlier run and is no longer in the script. If this is an edit of it, ` +
        "it would write its rows again. Undo the edit, remove the statement, give it a 'pipeline.name' of its own, " +
        "or use --fresh to start over.",
    );
  }

  /** A job is named after its sinks by default, so with one more or one fewer it would write the others again. */
  private async refuseIfRenamed({ store: { directory } }: Folder, { name, settings }: NamedJob): Promise<void> {
    if (this.fresh || directory === null || PIPELINE_NAME.read(settings) !== undefined) return;
    const sinks = nameOf(directory).split(",");
    for (const other of await (await storageFor(directory, settings)).list(parentOf(directory))) {
      if (!other.split(",").some((sink) => sinks.includes(sink))) continue;
      const { stream } = await peekAtRecord(childOf(parentOf(directory), other), settings);
      if (stream === null || this.known.has(stream)) continue;
      throw new JobError(
        `The job '${name}' has no checkpoints, but '${unescape(other)}' has, and wrote some of the same tables. If this ` +
          `is an edit of that job, SET 'pipeline.name' = '${unescape(other)}' to resume it. Otherwise give this ` +
          "job a 'pipeline.name' of its own, or use --fresh to start over.",
      );
    }
  }

  private async folderOf(job: NamedJob): Promise<Folder> {
    const key = JSON.stringify([checkpointing.directory.read(job.settings), job.name]);
    let folder = this.folders.get(key);
    if (folder === undefined) {
      this.folders.set(key, (folder = new Folder(await openStore(job, this.fresh))));
      const { store } = folder;
      if (!this.fresh) folder.record = decodeRecord(await store.readBeside(RECORD_FILE), store.directory!);
    } else if (folder.isRunning) {
      throw new JobError(`The job '${job.name}' is already running. Give this one another 'pipeline.name'.`);
    } else if (folder.isStale) {
      await folder.store.close();
      folder.store = await openStore(job, false);
      folder.isStale = false;
    }
    return folder;
  }
}

/** The statement that a job's checkpoints belong to. */
async function streamOf({ name, settings, directory }: NamedJob): Promise<string | null> {
  const option = checkpointing.directory;
  const root = parseLocation(option.read(settings)!, `Option '${option.key}'`, directory);
  return (await peekAtRecord(childOf(root, folderNameOf(name)), settings)).stream;
}

/** Without taking the folder's lock. */
async function peekAtRecord(folder: string, settings: Settings): Promise<JobRecord> {
  return decodeRecord(await (await storageFor(folder, settings)).read(childOf(folder, RECORD_FILE)), folder);
}

async function openStore({ name, settings, ...place }: NamedJob, fresh: boolean): Promise<CheckpointStore> {
  const store = await CheckpointStore.open(name, settings, { ...place, fresh });
  assert(store !== null, "a job that can resume has a place to resume from");
  return store;
}

function writes(statement: Statement): boolean {
  const { kind } = statement;
  return kind === "insert" || kind === "statement-set" || (kind === "create-table" && statement.query !== null);
}
