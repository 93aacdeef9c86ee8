import * as arrow from "apache-arrow";
import type { Batch } from "../../../data/batch.js";
import { RowBuffer } from "../../columns/row-buffer.js";
import type { FileEncoder, FileFormat, FileSchema } from "../format.js";
import { withFile } from "../input-file.js";
import { extrapolate, sampleRanges, totalSize } from "../sample.js";
import { fieldsOf, unreadable } from "../stored-columns.js";
import { openArrow, readArrow, storedColumnsOf } from "./arrow-reader.js";
import { toArrowSchema, toRecordBatch } from "./to-arrow.js";

const RECORD_BATCH_ROWS = 64 * 1024;

/** Reads Arrow's IPC file and stream forms, and writes the file form. */
export const format: FileFormat = {
  options: [],
  columnar: true,
  check: () => undefined,
  async infer([file]) {
    try {
      return { fields: fieldsOf(file.path, storedColumnsOf((await withFile(file, openArrow)).schema)), options: {} };
    } catch (error) {
      throw unreadable(file.path, "Arrow", error);
    }
  },
  async estimate(files, schema) {
    const samples = await sampleRanges(format, schema, [{ file: files[0], start: 0, end: files[0].size }]);
    if (samples.length === 0) return extrapolate(samples, schema.fields, 0);
    const stored = toRecordBatch(toArrowSchema(schema.fields), samples[0]).data.byteLength;
    const rows = Math.round(samples[0].length * Math.max(1, totalSize(files) / Math.max(1, stored)));
    return extrapolate(samples, schema.fields, rows);
  },
  reader(schema, { columns }, context) {
    const wanted = { ...schema, fields: columns.map(({ index }) => schema.fields[index]) };
    return (range) => readArrow(range, wanted, context);
  },
  encoder: arrowEncoder,
};

/** Catches what a writer writes, so that it can be handed on at once. */
class Pieces extends arrow.AsyncByteQueue {
  private pieces: Uint8Array[] = [];

  override write(piece: Uint8Array): void {
    this.pieces.push(piece);
  }

  take(): Uint8Array {
    return Buffer.concat(this.pieces.splice(0));
  }
}

function arrowEncoder({ fields }: FileSchema): FileEncoder {
  const schema = toArrowSchema(fields);
  const buffer = new RowBuffer(
    fields.map(({ type }) => type),
    RECORD_BATCH_ROWS,
  );
  const pieces = new Pieces();
  const writer = new arrow.RecordBatchFileWriter().reset(pieces, schema);
  function* write(groups: Iterable<Batch>): Generator<Uint8Array> {
    for (const group of groups) {
      writer.write(toRecordBatch(schema, group));
      yield pieces.take();
    }
  }
  return {
    encode: (batch) => write(buffer.add(batch)),
    *finish() {
      yield* write(buffer.flush());
      writer.finish();
      yield pieces.take();
    },
  };
}
