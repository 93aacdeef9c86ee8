import type { MemoryPool } from "../data/memory.js";
import type { Variables } from "../options/variables.js";
import type { Cluster } from "../runtime/cluster/cluster.js";
import type { Leadership } from "../runtime/storage/holder.js";
import type { InsertContext } from "./insert.js";
import type { Cores } from "./job.js";
import type { Outcome } from "./outcome.js";
import type { ScriptStatement } from "./resume/statement-ids.js";
import type { ExecuteOptions, PreparedStatement } from "./target.js";

/** What passes between a session and a job manager that hosts it. */

export interface SharedCluster {
  readonly cluster: Cluster;
  readonly memory: MemoryPool;
  /** Set if the job manager was elected, and may take over the checkpoints of a former leader. */
  readonly leadership?: Leadership;
  /** The environment variables that its sessions may use. */
  readonly variables: Variables;
  /** How many tasks a job should plan for, unless its options say. */
  cores(): Cores;
}

/** What the host of a session may add to a user's options. */
export interface HostOptions extends ExecuteOptions, Pick<InsertContext, "replay" | "onEffect"> {
  /** Stands in for the session's cluster, to watch what the statement submits. */
  readonly cluster?: Cluster;
}

export interface LocalStatement extends PreparedStatement {
  readonly source: ScriptStatement;
  /** Whether it is an INSERT that should return once its job has started, if it ran now. */
  runsInBackground(): boolean;
  execute(options: HostOptions): Promise<Outcome>;
  /** No more of the script will run, so its locks go as soon as its running statements have ended. */
  abandonScript(): Promise<void>;
}
