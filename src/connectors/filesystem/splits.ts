import type { FileRange } from "../formats/format.js";
import type { ListedFile } from "./list-files.js";

export interface ListedRange extends FileRange {
  readonly file: ListedFile;
}

/** A run of the table's bytes: part of a large file, or many small ones. */
export type FileSplit = readonly ListedRange[];

const MIN_SPLIT_BYTES = 256 * 1024;
/** Opening a file takes about as long as reading this much. */
const OPEN_COST_BYTES = 16 * 1024;

export function planSplits(files: readonly ListedFile[], wanted: number): FileSplit[] {
  const total = files.reduce((sum, file) => sum + file.size + OPEN_COST_BYTES, 0);
  const count = Math.max(1, Math.min(wanted, Math.floor(total / MIN_SPLIT_BYTES)));
  const splitBytes = Math.ceil(total / count);
  const splits = Array.from({ length: count }, (): ListedRange[] => []);
  let position = 0;
  for (const file of files) {
    for (let start = 0; start < file.size;) {
      const index = Math.floor((position + start) / splitBytes);
      const cut = (index + 1) * splitBytes - position;
      const end = file.size - cut < OPEN_COST_BYTES ? file.size : cut;
      splits[index].push({ file, start, end });
      start = end;
    }
    position += file.size + OPEN_COST_BYTES;
  }
  return splits.filter((split) => split.length > 0);
}

/** The ranges of some splits, with neighbours in one file joined. */
export function joinSplits(splits: readonly FileSplit[]): ListedRange[] {
  const ranges: ListedRange[] = [];
  for (const range of splits.flat()) {
    const last = ranges.at(-1);
    if (last?.file.path === range.file.path && last.end === range.start)
      ranges[ranges.length - 1] = { ...last, end: range.end };
    else ranges.push(range);
  }
  return ranges;
}
