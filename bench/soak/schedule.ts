/** From one share of the run to another. */
export type Stretch = readonly [from: number, to: number];

/** Any process but the first task manager is killed. */
export const FIRST_STORM: Stretch = [0, 0.4];
/** The job manager is spared too, since a leak needs a long life to show. */
export const SECOND_STORM: Stretch = [0.55, 0.85];

/**
 * The ends of the calms that follow the storms. Growth is judged between them: while a job catches up, it holds more
 * windows open, and that cannot be told from a leak.
 */
export const BEFORE: Stretch = [0.5, 0.55];
export const AFTER: Stretch = [0.95, 1];
