import { JobError } from "../../common/errors.js";
import { MemoryPool } from "../../data/memory.js";
import type { Cluster, RunningJob } from "./cluster.js";

export interface EmbeddedOptions {
  /** The most slots that all jobs together may use. Without it, there are about as many as cores. */
  readonly slots?: number;
}

/** A job manager and a task manager in this process. */
export class EmbeddedCluster implements Cluster {
  readonly memory = new MemoryPool();

  constructor(readonly options: EmbeddedOptions = {}) {}

  /** Starts the first slot's thread now, so that it loads while a statement is planned. */
  warmUp(): void {}

  submit: Cluster["submit"] = (): RunningJob => {
    throw new JobError("Jobs cannot run yet.");
  };

  async close(): Promise<void> {}
}
