import type { Batch } from "../../../data/batch.js";
import { concatBatches } from "../../../data/concat.js";
import { gatherBatch } from "../../../data/gather.js";
import { sliceBatch } from "../../../data/slice.js";
import { typesOf } from "../../../data/types.js";
import { type Comparator, comparator, type Ordering } from "../../codegen/comparator.js";
import type { SpilledRows } from "./spilled-rows.js";

interface Cursor {
  readonly frames: Iterator<Batch, void>;
  /** Read, and not yet merged. */
  rows: Batch[];
  held: number;
  unread: number;
  frameRows: number;
}

/**
 * Merges sorted runs. Of rows that tie, those of the earlier run come first. Each round puts a frame or two of every
 * run into one batch, so that one generated comparator serves them all, and merges until a run has to be read again.
 */
export function* mergeRuns(runs: readonly SpilledRows[], { keys, columns }: Ordering): Iterable<Batch> {
  const types = typesOf(columns);
  let cursors = runs.map((run): Cursor => ({
    frames: run.batches(),
    rows: [],
    held: 0,
    unread: run.length,
    frameRows: 1,
  }));
  while ((cursors = cursors.filter(({ held, unread }) => held + unread > 0)).length > 0) {
    cursors.forEach(topUp);
    const rows = concatBatches(
      cursors.flatMap((cursor) => cursor.rows),
      types,
    );
    let total = 0;
    const ends = Int32Array.from(cursors, ({ held }) => (total += held));
    const next = ends.map((end, run) => end - cursors[run].held);
    const hasMore = cursors.map(({ unread }) => unread > 0);
    const order = mergePositions(comparator(keys, columns, rows), next, ends, hasMore);
    cursors.forEach((cursor, run) => {
      cursor.held = ends[run] - next[run];
      cursor.rows = [sliceBatch(rows, next[run], ends[run])];
    });
    const step = Math.max(...cursors.map(({ frameRows }) => frameRows));
    for (let start = 0; start < order.length; start += step) {
      yield gatherBatch(rows, order.subarray(start, start + step));
    }
  }
}

function topUp(cursor: Cursor): void {
  if (cursor.unread === 0 || cursor.held >= cursor.frameRows) return;
  const frame = cursor.frames.next().value!;
  cursor.rows.push(frame);
  cursor.held += frame.length;
  cursor.unread -= frame.length;
  cursor.frameRows = frame.length;
}

/** Advances `next`, the position of each run's first row that is not yet merged. */
function mergePositions(compare: Comparator, next: Int32Array, ends: Int32Array, hasMore: boolean[]): Int32Array {
  const order = new Int32Array(ends[ends.length - 1]);
  const compareRuns = (a: number, b: number): number => compare(next[a], next[b]) || a - b;
  // A sorted array is a heap.
  const heap = next.map((_, run) => run).sort(compareRuns);
  let [count, size] = [0, heap.length];
  while (size > 0) {
    let run = heap[0];
    order[count++] = next[run]++;
    if (next[run] === ends[run]) {
      if (hasMore[run] || --size === 0) break;
      run = heap[size];
    }
    let at = 0;
    for (let child = 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && compareRuns(heap[child + 1], heap[child]) < 0) child++;
      if (compareRuns(run, heap[child]) < 0) break;
      heap[at] = heap[child];
    }
    heap[at] = run;
  }
  return order.subarray(0, count);
}
