import { randomUUID } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import type { Json } from "../../common/json.js";
import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { sliceBatch } from "../../data/slice.js";
import type { SqlType } from "../../data/types.js";
import { RowBuffer } from "../columns/row-buffer.js";
import type { ConnectorTable } from "../connector.js";
import type { ReaderContext, SourceEvent, StreamSink, StreamSource, StreamWriter } from "../stream-connector.js";
import { CHUNK_ROWS } from "./chunk.js";
import { append, contentsOf } from "./contents.js";
import type { MemoryTable } from "./memory-table.js";

const SPLIT = "the table";

/** One split, read in the order of insertion, so that which rows are late does not depend on how they are stored. */
export function memorySource({ name }: ConnectorTable, { contents }: MemoryTable): StreamSource {
  return {
    bounded: true,
    changelog: "insert-only",
    identity: { table: name },
    scan(request) {
      const handle = `memory-stream-${randomUUID()}`;
      const batches: Batch[] = contents.chunks.map(({ length, columns }) => ({
        length,
        columns: request.columns.map(({ index }) => columns[index]),
      }));
      return { connector: "memory", spec: handle, handles: { [handle]: batches }, usefulReaders: 1, replayable: true };
    },
  };
}

/** The position is the number of rows read. */
export function* readMemory(handle: string, context: ReaderContext): Generator<SourceEvent, void, void> {
  if (context.subtask > 0) return yield { kind: "assigned", positions: new Map() };
  let position = (context.restored?.get(SPLIT) ?? 0) as number;
  yield { kind: "assigned", positions: new Map([[SPLIT, position]]) };
  let chunkStart = 0;
  for (const chunk of context.handle(handle) as readonly Batch[]) {
    while (position < chunkStart + chunk.length) {
      const start = position - chunkStart;
      const batch = sliceBatch(chunk, start, Math.min(chunk.length, start + BATCH_ROWS));
      position += batch.length;
      yield { kind: "rows", split: SPLIT, batch, position };
    }
    chunkStart += chunk.length;
  }
  yield { kind: "finished", split: SPLIT, position };
}

/** The rows themselves, as Base64, since whatever awaits its commit may be stored in a checkpoint. */
type Prepared = { readonly id: string; readonly groups: readonly string[] };

export function memorySink(target: MemoryTable): StreamSink {
  const committed = new Set<string>();
  return {
    connector: "memory",
    spec: target.types as unknown as Json,
    accepts: "insert-only",
    guarantee: "exactly-once",
    canCommitAtEnd: true,
    commit(prepared) {
      const fresh = (prepared as Prepared[]).filter(({ id }) => !committed.has(id));
      const added = fresh
        .flatMap(({ groups }) => groups)
        .map((group) => contentsOf(deserialize(Buffer.from(group, "base64")) as Batch, target.types));
      if (added.length > 0) target.replace(added.reduce(append, target.contents));
      for (const { id, groups } of fresh) if (groups.length > 0) committed.add(id);
      return Promise.resolve();
    },
    discard: () => Promise.resolve(),
    close: () => Promise.resolve(),
  };
}

export function memoryWriter(types: readonly SqlType[]): StreamWriter {
  const buffer = new RowBuffer(types, CHUNK_ROWS);
  const groups: string[] = [];
  const pack = (batches: Iterable<Batch>): void => {
    for (const batch of batches) groups.push(serialize(batch).toString("base64"));
  };
  return {
    write: (batch) => pack(buffer.add(batch)),
    prepare() {
      pack(buffer.flush());
      return Promise.resolve({ id: randomUUID(), groups: groups.splice(0) } satisfies Prepared);
    },
    close: () => Promise.resolve(),
  };
}
