import type { Settings } from "../../options/option.js";

/** What a job would start from. */
export interface StartingPoint {
  readonly kind: "checkpoint" | "savepoint";
  readonly id: number;
  readonly path: string;
}

/** One job's folder of checkpoints, locked until `close`. */
export declare class CheckpointStore {
  /**
   * Gives `null` unless `execution.checkpointing.dir` or `execution.state-recovery.path` is set. Rejects if another live
   * job holds the folder or the latest checkpoint is corrupt. With `fresh`, earlier checkpoints are ignored, and deleted
   * once the job starts. Opening and closing changes nothing, so it is also a way to look.
   */
  static open(name: string, settings: Settings, options?: { fresh?: boolean }): Promise<CheckpointStore | null>;
  /** The job's own folder, or `null` if it only starts from a savepoint. Files of other names are left alone. */
  readonly directory: string | null;
  readonly resumesFrom: StartingPoint | null;
  /** The job read its input to the end and committed everything. Submitting it again would end at once. */
  readonly isFinished: boolean;
  close(): Promise<void>;
}
