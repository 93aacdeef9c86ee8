/** EX_TEMPFAIL: starting a job manager again is right. */
export const EXIT_TRY_AGAIN = 75;

/** The right to act as a cluster's job manager. Losing it ends the process. */
export interface Leadership {
  /** Grows with each new leader. */
  readonly epoch: number;
  /** Ends the process unless it still leads. Call it just before an act that only the leader may do. */
  verify(): void;
  /** Lets a standby take over at once. With an exit code, the cluster's one job is over, and standbys exit with it. */
  resign(exitCode?: number): Promise<void>;
}
