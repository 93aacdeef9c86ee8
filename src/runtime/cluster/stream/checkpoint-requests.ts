import { JobError, messageOf, SqlError } from "../../../common/errors.js";
import { asSentence } from "../../../common/sentences.js";
import { checkpointing } from "../../../options/runtime-options.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import { newSavepointPath, removeSavepoint, writeSavepoint } from "../../checkpoint/checkpoint-files.js";
import type { StoredCheckpoint } from "../../checkpoint/stored-state.js";
import { childOf } from "../../storage/location.js";
import { storageFor } from "../../storage/storage.js";
import type { CheckpointReport } from "../report.js";

/** Someone who waits for a checkpoint. */
export interface CheckpointRequest {
  resolve(report: CheckpointReport): void;
  reject(error: Error): void;
}

/** Someone who waits for a savepoint. */
export class SavepointRequest {
  readonly path: string;
  readonly result: Promise<string>;
  private settle!: { resolve(path: string): void; reject(error: Error): void };

  constructor(
    private readonly graph: StreamJobGraph,
    directory: string | undefined,
  ) {
    const { key } = checkpointing.savepointDirectory;
    const location = directory ?? checkpointing.savepointDirectory.read(graph.settings);
    if (location === undefined) throw new SqlError(`A savepoint needs a folder. Name one, or set '${key}'.`);
    this.path = newSavepointPath(location, graph.name);
    this.result = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
  }

  /** Rejects unless the folder can be written. */
  async tryFolder(): Promise<void> {
    try {
      const storage = await storageFor(this.path, this.graph.settings);
      await storage.replace(childOf(this.path, "_trial"), new Uint8Array());
      await storage.remove(this.path);
    } catch (error) {
      throw savepointError(messageOf(error));
    }
  }

  /** `record` learns how it went before the one who waits does. */
  async write(checkpoint: StoredCheckpoint, record?: (failure: string | null) => void): Promise<void> {
    const failure = await writeSavepoint(checkpoint, this.path, this.graph.settings).then(() => null, messageOf);
    record?.(failure);
    if (failure === null) this.settle.resolve(this.path);
    else await this.fail(failure);
  }

  async fail(reason: string): Promise<void> {
    await removeSavepoint(this.path, this.graph.settings).catch(() => undefined);
    this.settle.reject(savepointError(reason));
  }
}

export function savepointError(reason: string): JobError {
  return new JobError(`The savepoint failed: ${asSentence(reason)}`);
}

export function checkpointError(reason: string): JobError {
  return new JobError(`The checkpoint failed: ${asSentence(reason)}`);
}
