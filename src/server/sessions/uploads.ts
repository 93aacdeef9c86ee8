import { Readable } from "node:stream";
import { decodeMessages } from "../../client/remote/frames.js";
import { MAX_UPLOAD_BYTES, type UploadPiece, uploadTooLarge } from "../../client/remote/upload.js";
import { storedFields, type TableData } from "../../client/tables/table-data.js";
import { messageOf } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { checkBatch } from "../../data/check-batch.js";
import type { Field } from "../../data/types.js";
import { HttpError } from "../http-error.js";

/** What a piece counts for at least, so that empty ones cannot pile up. */
const MIN_PIECE_BYTES = 1024;

interface Upload {
  readonly pieces: Buffer[];
  countedBytes: number;
}

/** The tables that are on their way to one session. */
export class Uploads {
  private readonly uploads = new Map<string, Upload>();
  private countedBytes = 0;

  /** Gives the table once its last piece has come. */
  async receive({ upload: id, base64, table }: UploadPiece): Promise<TableData | undefined> {
    const upload = this.uploads.get(id) ?? { pieces: [], countedBytes: 0 };
    const piece = Buffer.from(base64, "base64");
    const counted = table === undefined ? Math.max(MIN_PIECE_BYTES, piece.length) : piece.length;
    upload.pieces.push(piece);
    upload.countedBytes += counted;
    this.uploads.set(id, upload);
    const isTooLarge = (this.countedBytes += counted) > MAX_UPLOAD_BYTES;
    if (table !== undefined || isTooLarge) {
      this.uploads.delete(id);
      this.countedBytes -= upload.countedBytes;
    }
    if (isTooLarge) throw uploadTooLarge();
    return table && { ...table, batches: await batchesIn(upload.pieces, storedFields(table.columns)) };
  }
}

async function batchesIn(pieces: readonly Buffer[], fields: readonly Field[]): Promise<Batch[]> {
  const batches: Batch[] = [];
  const totalBytes = pieces.reduce((total, piece) => total + piece.length, 0);
  try {
    for await (const message of decodeMessages(Readable.from(pieces), totalBytes)) {
      if (message.kind !== "batch") throw new Error("It holds more than rows.");
      checkBatch(message.batch, fields);
      batches.push(message.batch);
    }
  } catch (error) {
    throw new HttpError(400, `The upload is malformed: ${messageOf(error)}`);
  }
  return batches;
}
