import { JobError } from "../../common/errors.js";
import { asSentence } from "../../common/sentences.js";
import { checkpointing } from "../../options/runtime-options.js";

/**
 * How long a job waits for the storage of its checkpoints. Kafka aborts a transaction after 15 minutes by default, and a
 * checkpoint that was stored later than that would hold output that can no longer be committed.
 */
export const STORAGE_OUTAGE_MS = 10 * 60_000;

/** Decides when checkpoints have failed for too long. Each method gives the error that ends the job, if it is to end. */
export class FailureTolerance {
  private failures = 0;
  private outageSinceMs: number | undefined;

  constructor(
    /** How many may fail in a row. */
    private readonly tolerable: number,
    private readonly nowMs: () => number,
  ) {}

  checkpointFailed(problem: string, cause?: unknown): JobError | undefined {
    if (++this.failures <= this.tolerable) return undefined;
    const why = `'${checkpointing.tolerableFailures.key}' is ${this.tolerable}`;
    return gaveUp(problem, why, cause);
  }

  storageFailed(problem: string, cause?: unknown): JobError | undefined {
    this.outageSinceMs ??= this.nowMs();
    if (this.nowMs() - this.outageSinceMs < STORAGE_OUTAGE_MS) return undefined;
    return gaveUp(problem, `it could store no checkpoint for ${STORAGE_OUTAGE_MS / 60_000} minutes`, cause);
  }

  storageWorked(): void {
    this.outageSinceMs = undefined;
  }

  checkpointStored(): void {
    this.failures = 0;
    this.storageWorked();
  }
}

function gaveUp(problem: string, why: string, cause: unknown): JobError {
  return new JobError(`${asSentence(problem)} The job gave up because ${why}.`, { cause });
}
