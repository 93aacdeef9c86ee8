import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { NumberBuilder } from "../../data/builders.js";
import { gatherBatch } from "../../data/gather.js";
import { readValue } from "../../data/read.js";
import type { Value } from "../../data/value.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { TimeWindowOperator } from "../../planner/operators.js";
import type { WindowShape } from "../../sql/logical-plan.js";
import { ascending, comparator } from "../codegen/comparator.js";
import type { Operator, OperatorContext } from "./operator.js";
import { runsOf } from "./row-buffer.js";
import { Sorter } from "./spill/sorter.js";
import { spilledColumn } from "./spill/spilled-column.js";
import { SpilledRows } from "./spill/spilled-rows.js";
import { wholePartitions } from "./spill/whole-partitions.js";

type Window = readonly [start: number, end: number];
type Placement = readonly [row: number, ...Window];

/** Gives its input's columns, then the start and the end of each window that holds the row. */
export function timeWindow(
  { time, window }: TimeWindowOperator,
  columns: readonly ColumnRef[],
  context: OperatorContext,
): Operator {
  const timeIndex = columns.findIndex((column) => column.id === time.id);
  const timeOf = (batch: Batch, row: number): number | null =>
    readValue(batch.columns[timeIndex], time.type, row) as number | null;

  if (window.kind !== "session") {
    const place = function* (batch: Batch): Iterable<Placement> {
      for (let row = 0; row < batch.length; row++) {
        const timeMs = timeOf(batch, row);
        if (timeMs !== null) for (const [start, end] of windowsAt(timeMs, window)) yield [row, start, end];
      }
    };
    return { process: (batch) => placed(batch, place(batch)), finish: () => [] };
  }

  const keys = window.partitionBy.map(ascending);
  const sorter = new Sorter({ keys: [...keys, ascending(time)], columns }, context);
  const placeInMemory = function* (rows: Batch): Iterable<Placement> {
    for (const [start, end] of runsOf(comparator(keys, columns, rows), 0, rows.length)) {
      const sessionOf = sessions((row) => timeOf(rows, row), end, window.gapMs);
      for (let row = start; row < end; row++) if (timeOf(rows, row) !== null) yield [row, ...sessionOf(row)];
    }
  };
  const fromDisk = function* (rows: SpilledRows): Iterable<Batch> {
    const sessionOf = sessions(spilledColumn(rows, timeIndex, time.type), rows.length, window.gapMs);
    let first = 0;
    for (const batch of rows.batches()) {
      const timed = Array.from({ length: batch.length }, (_, row) => row).filter((row) => timeOf(batch, row) !== null);
      yield* placed(
        batch,
        timed.map((row) => [row, ...sessionOf(first + row)]),
      );
      first += batch.length;
    }
  };
  return {
    process: (batch) => sorter.add(batch),
    *finish(): Iterable<Batch> {
      for (const rows of wholePartitions(sorter, keys, context)) {
        if (rows instanceof SpilledRows) yield* fromDisk(rows);
        else yield* rows.length === 0 ? [rows] : placed(rows, placeInMemory(rows));
      }
    },
  };
}

/** The session of each of one key's rows, which end at `end`. It is asked about those that have a time, in order. */
function sessions(timeOf: (row: number) => Value, end: number, gapMs: number): (row: number) => Window {
  const timeMs = timeOf as (row: number) => number;
  let session: Window = [0, 0];
  let last = -1;
  return (row) => {
    if (row <= last) return session;
    const startMs = timeMs((last = row));
    while (last + 1 < end && timeMs(last + 1) - timeMs(last) <= gapMs) last++;
    return (session = [startMs, timeMs(last) + gapMs]);
  };
}

function* windowsAt(timeMs: number, shape: Exclude<WindowShape, { kind: "session" }>): Iterable<Window> {
  const alignedTo = (periodMs: number): number =>
    Math.floor((timeMs - shape.offsetMs) / periodMs) * periodMs + shape.offsetMs;
  const { sizeMs } = shape;
  if (shape.kind === "cumulate") {
    const start = alignedTo(sizeMs);
    for (let end = alignedTo(shape.stepMs) + shape.stepMs; end <= start + sizeMs; end += shape.stepMs)
      yield [start, end];
  } else {
    const slideMs = shape.kind === "hop" ? shape.slideMs : sizeMs;
    for (let start = alignedTo(slideMs); start + sizeMs > timeMs; start -= slideMs) yield [start, start + sizeMs];
  }
}

function* placed(batch: Batch, placements: Iterable<Placement>): Iterable<Batch> {
  const rows: number[] = [];
  const [starts, ends] = [new NumberBuilder(false), new NumberBuilder(false)];
  const take = (): Batch => {
    const { length, columns } = gatherBatch(batch, Int32Array.from(rows.splice(0)));
    return { length, columns: [...columns, starts.finish(), ends.finish()] };
  };
  for (const [row, start, end] of placements) {
    rows.push(row);
    starts.appendNumber(start);
    ends.appendNumber(end);
    if (rows.length === BATCH_ROWS) yield take();
  }
  yield take();
}
