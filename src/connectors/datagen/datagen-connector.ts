import type { Json } from "../../common/json.js";
import type { Batch } from "../../data/batch.js";
import type { Connector, ConnectorTable, ScanRequest, SlotContext } from "../connector.js";
import type { ReaderContext, SourceEvent, StreamConnector } from "../stream-connector.js";
import { NUMBER_OF_ROWS, optionsOfField, ROWS_PER_SECOND } from "./field-options.js";
import { Pace } from "./pace.js";
import { RowMaker } from "./row-maker.js";

interface Spec {
  readonly table: ConnectorTable;
  readonly columns: readonly number[];
}

type RowRange = readonly [start: number, end: number];

const MIN_TASK_ROWS = 100_000;
const TASK_ROWS_PER_SECOND = 1_000_000;

/** Flink's table of random values and sequences. */
export const connector: Connector & StreamConnector = {
  options: ({ columns, options }) => [
    ...[ROWS_PER_SECOND, NUMBER_OF_ROWS],
    ...columns.flatMap((column) => optionsOfField(column, options)),
  ],

  source(table, { timeZone }) {
    const { total } = new RowMaker(table, timeZone);
    return Promise.resolve({
      statistics: { rows: total, columns: table.columns.map(() => ({})) },
      scan(request) {
        const count = isPaced(table)
          ? 1
          : Math.max(1, Math.min(request.wantedSplits, Math.floor(total / MIN_TASK_ROWS)));
        const edge = (index: number): number => (index === count ? total : Math.floor(total / count) * index);
        const splits = Array.from({ length: count }, (_, index): RowRange => [edge(index), edge(index + 1)]);
        return { connector: "datagen", spec: specOf(table, request), splits };
      },
    });
  },

  read: (spec, splits, context) => readRanges(spec as unknown as Spec, splits as RowRange[], context),

  streamNeed: (table) =>
    new RowMaker(table, "UTC").total < Infinity
      ? undefined
      : { reason: "it has no end", remedy: `set '${NUMBER_OF_ROWS.key}'` },

  streamSource(table, { timeZone }) {
    const { total } = new RowMaker(table, timeZone);
    const readers = Math.min(ROWS_PER_SECOND.read(table.options) / TASK_ROWS_PER_SECOND, total / MIN_TASK_ROWS);
    const starts = Object.entries(table.options).filter(([key]) => key.endsWith(".start"));
    return Promise.resolve({
      bounded: total < Infinity,
      changelog: "insert-only",
      identity: Object.fromEntries(starts),
      scan: (request) => ({
        connector: "datagen",
        spec: specOf(table, request),
        usefulReaders: Math.max(1, Math.ceil(readers)),
        replayable: true,
      }),
    });
  },

  readStream: (spec, context) => ({ events: readLanes(spec as unknown as Spec, context) }),
};

function specOf(table: ConnectorTable, request: Pick<ScanRequest, "columns">): Json {
  return { table, columns: request.columns.map(({ index }) => index) } satisfies Spec as unknown as Json;
}

/** A batch is only held to a rate that was asked for. */
function isPaced({ options }: ConnectorTable): boolean {
  return Object.hasOwn(options, ROWS_PER_SECOND.key);
}

async function* readRanges({ table, columns }: Spec, ranges: RowRange[], context: SlotContext): AsyncGenerator<Batch> {
  const maker = new RowMaker(table, context.timeZone);
  const pace = isPaced(table) ? new Pace(ROWS_PER_SECOND.read(table.options)) : undefined;
  for (const [start, end] of ranges) {
    for (let row = start; row < end;) {
      const wanted = Math.min(maker.batchRows, end - row);
      const length = pace?.take(wanted) ?? wanted;
      if (length > 0) yield maker.batch(columns, row, 1, length);
      row += length;
      if (length < wanted) await pace?.wait();
    }
  }
}

/**
 * The splits are lanes, one for each reader of the first start and as many ever after. Of `n` lanes, lane `k` makes the
 * rows `k`, `k + n` and so on, and its position is the number of its next row.
 */
async function* readLanes({ table, columns }: Spec, context: ReaderContext): AsyncGenerator<SourceEvent> {
  const { restored, subtask, parallelism, signal } = context;
  const maker = new RowMaker(table, context.timeZone);
  const [someId] = restored?.keys() ?? [];
  const step = someId === undefined ? parallelism : Number(someId.split(" of ")[1]);
  const lanes = Array.from({ length: step }, (_, first) => ({ split: `generator ${first + 1} of ${step}`, first }))
    .filter(({ first }) => first % parallelism === subtask)
    .map(({ split, first }) => ({ split, next: (restored?.get(split) ?? first) as number }));
  yield { kind: "assigned", positions: new Map(lanes.map(({ split, next }) => [split, next])) };
  const pace = new Pace((ROWS_PER_SECOND.read(table.options) * lanes.length) / step);
  for (let lane = lanes.shift(); lane !== undefined; lane = lanes.shift()) {
    const { split } = lane;
    if (lane.next >= maker.total) {
      yield { kind: "finished", split, position: lane.next };
      continue;
    }
    const wanted = Math.min(maker.batchRows, Math.ceil((maker.total - lane.next) / step));
    const length = pace.take(wanted);
    if (length > 0) {
      const batch = maker.batch(columns, lane.next, step, length);
      yield { kind: "rows", split, batch, position: (lane.next += length * step) };
    }
    if (length > 0) lanes.push(lane);
    else lanes.unshift(lane);
    if (length === wanted) continue;
    yield { kind: "caught-up", split };
    await pace.wait(signal);
  }
}
