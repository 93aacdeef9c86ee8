import * as arrow from "apache-arrow";
import { decompressZstd } from "hyparquet-compressors";
import type { Batch } from "../../../data/batch.js";
import type { FileRange, FileSchema, Warnings } from "../format.js";
import { blocksOf, type InputFile, streamFile } from "../input-file.js";
import { bindColumns, type StoredColumn, unreadable } from "../stored-columns.js";
import { arrowDecoder } from "./from-arrow.js";
import { decompressLz4Frame } from "./lz4-frame.js";

const FILE_MAGIC = "ARROW1";

export interface ArrowInput {
  readonly schema: arrow.Schema;
  /** The record batches that start in a range of bytes. A stream has no index, so all of its batches start at 0. */
  batches(start: number, end: number): AsyncIterable<arrow.RecordBatch>;
}

export async function openArrow(input: InputFile): Promise<ArrowInput> {
  registerCodecs();
  const head = await input.read(0, Math.min(input.size, 8));
  if (head.toString("latin1").startsWith(FILE_MAGIC)) return openFile(input);
  // Streams from before Arrow 0.15 lack this marker, but without it any file would pass for a huge message.
  if (head.length < 8 || head.readInt32LE(0) !== -1)
    throw new Error("it starts like neither an IPC file nor an IPC stream.");
  const reader = await (await arrow.RecordBatchReader.from(blocksOf(input))).open();
  if (!reader.schema) throw new Error("it has no schema.");
  return {
    schema: reader.schema,
    async *batches(start) {
      if (start === 0) yield* reader;
    },
  };
}

async function openFile(input: InputFile): Promise<ArrowInput> {
  const tail = await input.read(input.size - FILE_MAGIC.length, FILE_MAGIC.length);
  if (tail.toString("latin1") !== FILE_MAGIC) throw new Error("its footer is missing.");
  const reader = await (await arrow.RecordBatchReader.from(input.handle)).open();
  if (!(reader instanceof arrow.AsyncRecordBatchFileReader)) throw new Error("it is too short.");
  return {
    schema: reader.schema,
    async *batches(start, end) {
      for (let index = 0; index < reader.numRecordBatches; index++) {
        const { offset } = reader.footer!.getRecordBatch(index)!;
        if (offset < start || (offset >= end && end < input.size)) continue;
        const batch = await reader.readRecordBatch(index);
        if (batch === null) throw new Error(`record batch ${index} is missing.`);
        yield batch;
      }
    },
  };
}

export function storedColumnsOf(schema: arrow.Schema): StoredColumn[] {
  return schema.fields.map(({ name, type }) => ({ name, type: arrowDecoder(type as arrow.DataType)?.type }));
}

export function readArrow(
  { file, start, end }: FileRange,
  wanted: FileSchema,
  context: Warnings,
): AsyncIterable<Batch> {
  return streamFile(file, async function* (input) {
    try {
      const opened = await openArrow(input);
      const bound = bindColumns(file.path, storedColumnsOf(opened.schema), wanted, context);
      const decoders = opened.schema.fields.map(({ type }) => arrowDecoder(type as arrow.DataType));
      for await (const { numRows: length, data } of opened.batches(start, end)) {
        if (length === 0) continue;
        const columns = bound.map((column) =>
          column.read(length, () => decoders[column.source]!.decode(data.children[column.source])),
        );
        yield { length, columns };
      }
    } catch (error) {
      throw unreadable(file.path, "Arrow", error);
    }
  });
}

/** The registry belongs to the whole process, so codecs that the application has set are left alone. */
function registerCodecs(): void {
  const { compressionRegistry: registry, CompressionType } = arrow;
  // Zstandard's output is copied because it may be a view that is not aligned.
  const codecs = [
    [CompressionType.LZ4_FRAME, decompressLz4Frame],
    [CompressionType.ZSTD, (data: Uint8Array) => decompressZstd(data).slice()],
  ] as const;
  for (const [type, decode] of codecs) if (registry.get(type) === null) registry.set(type, { decode });
}
