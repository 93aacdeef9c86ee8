import type { Literal } from "../expr/expr.js";
import type { Settings } from "../options/option.js";
import type { JobObserver } from "./job.js";
import type { Outcome } from "./outcome.js";
import type { IterableTable } from "./register-iterable.js";
import type { Script } from "./script.js";
import type { TableData } from "./tables/table-data.js";

/** Where the API, the command line and the shell run statements: in this process, on a cluster, or on Flink. */
export interface Target {
  /** Checks the whole script, so that none of it runs if any of it is malformed. Each `?` takes the next parameter. */
  prepare(
    script: Script,
    parameters?: readonly Literal[],
  ): readonly PreparedStatement[] | Promise<readonly PreparedStatement[]>;
  registerIterable(table: IterableTable): Promise<void>;
  registerTable(table: TableData): Promise<void>;
  /**
   * Waits for the background jobs that would end with this process, and throws if one failed. The signal stops streams in
   * good order, and cancels batches.
   */
  endJobs?(signal: AbortSignal): Promise<void>;
  /** Cancels the running statements, and waits until they have cleaned up. May be called again. */
  close(): Promise<void>;
}

/** A script's statements are executed in order, each at most once, and none after one that failed. */
export interface PreparedStatement {
  /** An error that has a place in the script shows it, as `locateError` does. */
  execute(options: ExecuteOptions): Promise<Outcome>;
}

export interface ExecuteOptions {
  /** Cancels the statement. A stream that writes a table is stopped in good order. */
  readonly signal?: AbortSignal;
  readonly observer?: JobObserver;
  /** Returns once a stream that writes a table has started, and leaves it running on the cluster. */
  readonly detached?: boolean;
}

/** How a client proves itself to a server, and the server to it. */
export interface Credentials {
  /** Sent as a bearer token. */
  readonly token?: string;
  /** The certificates to trust instead of the system's, as PEM text. */
  readonly ca?: string;
}

export interface RemoteOptions extends Credentials {
  /** An `http:` or `https:` address, without the `flink+` that a user may have put before it. */
  readonly url: URL;
  /** The options to start with, to which RESET returns. Not yet checked. */
  readonly settings: Settings;
}
