/** Positions in the array that a test shares with the scripted connector. */
export const COUNTER = { batchesRead: 0, batchesWritten: 1, misdeeds: 2, aborts: 3, gate: 4 };
