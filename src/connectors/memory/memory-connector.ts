import { SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import type { Batch } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import { RowBuffer } from "../columns/row-buffer.js";
import type { Connector, ConnectorTable, PlanningContext, ScanPlan, ScanRequest, SinkWriter } from "../connector.js";
import { skippingTest } from "../skipping.js";
import type { StreamConnector } from "../stream-connector.js";
import { type Chunk, CHUNK_ROWS } from "./chunk.js";
import { append, type Contents, contentsOf, EMPTY } from "./contents.js";
import type * as MemoryStreams from "./memory-streams.js";
import { MemoryTable } from "./memory-table.js";
import { evenRanges, readRange, type RowRange } from "./row-ranges.js";

const streams = (): Promise<typeof MemoryStreams> => import("./memory-streams.js");

/** Tables that belong to the connection and are shared with its threads. */
export const connector: Connector & StreamConnector = {
  source(table, context) {
    const { contents, statistics } = memoryTable(table, context);
    return Promise.resolve({ statistics, scan: (request) => planScan(contents.chunks, request) });
  },

  *read(handle, splits, context) {
    const batches = context.handle(handle as string) as readonly Batch[];
    for (const split of splits) yield* readRange(batches, split as RowRange);
  },

  sink(table, context, overwrite) {
    const target = memoryTable(table, context);
    return Promise.resolve({
      connector: "memory",
      spec: target.types as unknown as Json,
      commit(prepared) {
        target.replace((prepared as Contents[]).reduce(append, overwrite === null ? target.contents : EMPTY));
        return Promise.resolve();
      },
      cleanUp: () => Promise.resolve(),
    });
  },

  write: (types, { memory }) => Promise.resolve(chunkWriter(types as unknown as SqlType[], memory)),

  streamSource: async (table, context) => (await streams()).memorySource(table, memoryTable(table, context)),
  readStream: (spec, context) => ({
    events: (async function* () {
      yield* (await streams()).readMemory(spec as string, context);
    })(),
  }),
  streamSink: async (table, context) => (await streams()).memorySink(memoryTable(table, context)),
  writeStream: async (types) => (await streams()).memoryWriter(types as unknown as SqlType[]),

  drop(table, context) {
    tablesOf(context).get(table.name)?.drop();
    tablesOf(context).delete(table.name);
  },
};

function tablesOf(context: PlanningContext): Map<string, MemoryTable> {
  return context.connectionState("memory-tables", () => new Map<string, MemoryTable>());
}

function memoryTable({ name, columns, partitionKeys }: ConnectorTable, context: PlanningContext): MemoryTable {
  if (partitionKeys.length > 0) throw new SqlError(`Table ${name} is held in memory, so it cannot be partitioned.`);
  if (columns.some((column) => column.metadataKey !== undefined)) {
    throw new SqlError(`Table ${name} is held in memory, so it cannot have METADATA columns.`);
  }
  const tables = tablesOf(context);
  const types = columns.map((column) => column.type);
  if (!tables.has(name)) tables.set(name, new MemoryTable(types, context.memory?.lease()));
  return tables.get(name)!;
}

let plannedScans = 0;

function planScan(chunks: readonly Chunk[], request: ScanRequest): ScanPlan {
  const mayMatch = skippingTest(request);
  const batches: Batch[] = chunks
    .filter(({ bounds }) => mayMatch((index) => bounds[index]))
    .map(({ length, columns }) => ({ length, columns: request.columns.map(({ index }) => columns[index]) }));
  const handle = `memory-scan-${plannedScans++}`;
  return {
    connector: "memory",
    spec: handle,
    splits: evenRanges(batches, request.wantedSplits),
    handles: { [handle]: batches },
  };
}

function chunkWriter(types: readonly SqlType[], memory: Lease | undefined): SinkWriter {
  const buffer = new RowBuffer(types, CHUNK_ROWS);
  let written = EMPTY;
  const pack = (groups: Iterable<Batch>): void => {
    for (const group of groups) {
      const contents = contentsOf(group, types);
      for (const chunk of contents.chunks) memory?.hold(chunk.byteLength);
      written = append(written, contents);
    }
  };
  return {
    write: (batch) => pack(buffer.add(batch)),
    prepare() {
      pack(buffer.flush());
      return Promise.resolve(written);
    },
    abort: () => undefined,
  };
}
