/** Positions in the shared array through which a test steers its connectors and watches them. */
export const CONTROL = {
  batchesRead: 0,
  /** Writers wait while this is not 0. */
  isSinkStalled: 1,
  /** How many more times the reader of split 0 throws. */
  faults: 2,
  openReaders: 3,
  openWriters: 4,
  /** The sum of the positions that readers were last told a checkpoint holds. */
  checkpointed: 5,
  /** From here on, for each split: how many of its rows exist so far. */
  available: 8,
};
