/** How to start one task manager. */
export interface TaskManagerLaunch {
  /** Unique for ever, and valid as a host name. The task manager registers under it. */
  readonly id: string;
  /** The arguments of the `weir` command, beginning with `taskmanager`. They hold no secrets. */
  readonly args: readonly string[];
  /** Environment variables to add. They hold the cluster's token, if it has one. */
  readonly env: Readonly<Record<string, string>>;
  readonly slots: number;
}

/**
 * Supplies task managers from a cluster manager. The job manager decides when, and tries a call again if it throws.
 * A module named by `resourcemanager.provider.module` has a default export that takes the options and returns one.
 */
export interface ResourceProvider {
  /** Resolves once the cluster manager has accepted the request, and `list` would include it. */
  start(launch: TaskManagerLaunch): Promise<void> | void;
  /** Ends a task manager and removes what is left of it. It may be gone already. */
  stop(id: string): Promise<void> | void;
  /** This cluster's task managers, including those that an earlier job manager started. */
  list(): Promise<readonly ProvidedTaskManager[]> | readonly ProvidedTaskManager[];
}

export interface ProvidedTaskManager {
  readonly id: string;
  /** It has ended or cannot start. */
  readonly ended?: boolean;
  /** Why it has ended or is not yet running, for the log. */
  readonly detail?: string;
}
