import * as arrow from "apache-arrow";
import type { Batch } from "../../../data/batch.js";
import type { FileRange, FileSchema, Warnings } from "../format.js";
import { type InputFile, streamFile } from "../input-file.js";
import { decompressLz4Frame } from "../lz4.js";
import { bindColumns, type StoredColumn, unreadable } from "../stored-columns.js";
import { decompressZstd, loadZstd } from "../zstd.js";
import { arrowDecoder } from "./from-arrow.js";
import { checkedStream } from "./ipc-messages.js";

/** Gives the record batches that start in a range of bytes. */
export async function openArrow(input: InputFile, start = 0, end = 0): Promise<arrow.AsyncRecordBatchStreamReader> {
  await loadZstd();
  registerCodecs();
  const reader = await (await arrow.RecordBatchReader.from(checkedStream(input, start, end))).open();
  if (!reader.schema) throw new Error("it has no schema.");
  return reader;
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
      const opened = await openArrow(input, start, end);
      const bound = bindColumns(file.path, storedColumnsOf(opened.schema), wanted, context);
      const decoders = opened.schema.fields.map(({ type }) => arrowDecoder(type as arrow.DataType));
      for await (const { numRows: length, data } of opened) {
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
  const codecs = [
    [CompressionType.LZ4_FRAME, decompressLz4Frame],
    [CompressionType.ZSTD, decompressZstd],
  ] as const;
  for (const [type, decompress] of codecs) {
    if (registry.get(type) === null) registry.set(type, { decode: (data) => decompress(data, declaredSize(data)) });
  }
}

/** The library hands a codec a view of the body, and not the size that stands before it there. */
function declaredSize({ buffer, byteOffset }: Uint8Array): number {
  return Math.max(0, Number(new DataView(buffer).getBigInt64(byteOffset - 8, true)));
}
