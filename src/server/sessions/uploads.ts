import { Readable } from "node:stream";
import { decodeMessages } from "../../client/remote/frames.js";
import { MAX_UPLOAD_BYTES, type UploadPiece, uploadTooLarge } from "../../client/remote/upload.js";
import { storedFields, type TableData } from "../../client/tables/table-data.js";
import { messageOf } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { HttpError } from "../http-error.js";

/** The tables that are on their way to one session. */
export class Uploads {
  private readonly pieces = new Map<string, Buffer[]>();

  /** Gives the table once its last piece has come. */
  async receive({ upload, base64, table }: UploadPiece): Promise<TableData | undefined> {
    const pieces = [...(this.pieces.get(upload) ?? []), Buffer.from(base64, "base64")];
    this.pieces.set(upload, pieces);
    const bytes = [...this.pieces.values()].flat().reduce((total, piece) => total + piece.length, 0);
    if (table !== undefined || bytes > MAX_UPLOAD_BYTES) this.pieces.delete(upload);
    if (bytes > MAX_UPLOAD_BYTES) throw uploadTooLarge();
    return table && { ...table, batches: await batchesIn(pieces, storedFields(table.columns).length) };
  }
}

async function batchesIn(pieces: readonly Buffer[], columnCount: number): Promise<Batch[]> {
  const batches: Batch[] = [];
  try {
    for await (const message of decodeMessages(Readable.from(pieces))) {
      if (message.kind !== "batch" || message.batch.columns.length !== columnCount) throw new Error("Wrong columns.");
      batches.push(message.batch);
    }
  } catch (error) {
    throw new HttpError(400, `The upload is malformed: ${messageOf(error)}`);
  }
  return batches;
}
