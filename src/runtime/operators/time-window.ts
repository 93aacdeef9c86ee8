import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { NumberBuilder } from "../../data/builders.js";
import { gatherBatch } from "../../data/gather.js";
import { readValue } from "../../data/read.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { TimeWindowOperator } from "../../planner/operators.js";
import type { WindowShape } from "../../sql/logical-plan.js";
import { ascending, comparator } from "../codegen/comparator.js";
import type { Operator, OperatorContext } from "./operator.js";
import { RowBuffer, runsOf } from "./row-buffer.js";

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

  const buffer = new RowBuffer(columns, context.memory);
  const keys = window.partitionBy.map(ascending);
  const placeInSessions = function* (rows: Batch): Iterable<Placement> {
    for (const [start, end] of runsOf(comparator(keys, columns, rows), 0, rows.length)) {
      for (let first = start, last = start; first < end; first = ++last) {
        const startMs = timeOf(rows, first);
        if (startMs === null) continue;
        while (last + 1 < end && timeOf(rows, last + 1)! - timeOf(rows, last)! <= window.gapMs) last++;
        for (let row = first; row <= last; row++) yield [row, startMs, timeOf(rows, last)! + window.gapMs];
      }
    }
  };
  return {
    process(batch) {
      buffer.add(batch);
      return [];
    },
    finish() {
      const rows = buffer.takeInOrder([...keys, ascending(time)]);
      return placed(rows, placeInSessions(rows));
    },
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
