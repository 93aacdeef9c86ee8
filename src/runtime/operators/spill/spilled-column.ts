import type { Column } from "../../../data/batch.js";
import { readValue } from "../../../data/read.js";
import type { SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { SpilledRows } from "./spilled-rows.js";

/** A window function reads at the current row, at both ends of its frame, and at one more place at most. */
const KEPT_FRAMES = 4;

interface Frame {
  readonly column: Column;
  readonly start: number;
  readonly end: number;
}

/** Reads one column of rows on disk by position. Quick while the positions move on from a few places. */
export function spilledColumn(spilled: SpilledRows, index: number, type: SqlType): (row: number) => Value {
  /** The one used last comes first. */
  const frames: Frame[] = [];
  const fetch = (row: number): Frame => {
    const at = frames.findIndex(({ start, end }) => row >= start && row < end);
    if (at >= 0) return frames.splice(at, 1)[0];
    if (frames.length === KEPT_FRAMES) frames.pop();
    const { rows, start } = spilled.frameAt(row);
    return { column: rows.columns[index], start, end: start + rows.length };
  };
  return (row) => {
    if (frames.length === 0 || row < frames[0].start || row >= frames[0].end) frames.unshift(fetch(row));
    return readValue(frames[0].column, type, row - frames[0].start);
  };
}
