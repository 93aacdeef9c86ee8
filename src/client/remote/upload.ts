import { randomUUID } from "node:crypto";
import { SqlError } from "../../common/errors.js";
import type { TableData } from "../tables/table-data.js";
import { encodeMessage } from "./frames.js";

/** A job manager holds an upload in memory, beside the table that it becomes. */
export const MAX_UPLOAD_BYTES = 256 * 2 ** 20;
/** Well below the largest request that a job manager takes by default. */
const PIECE_BYTES = 2 ** 20;

/** A table's batches go as frames, cut into pieces that are sent in order. */
export interface UploadPiece {
  readonly upload: string;
  readonly base64: string;
  /** Comes with the last piece. */
  readonly table?: Pick<TableData, "name" | "columns">;
}

export function* piecesOf({ name, columns, batches }: TableData): Generator<UploadPiece> {
  const bytes = Buffer.concat(batches.flatMap((batch) => encodeMessage({ kind: "batch", batch })));
  if (bytes.length > MAX_UPLOAD_BYTES) throw uploadTooLarge();
  const upload = randomUUID();
  for (let start = 0; start <= bytes.length; start += PIECE_BYTES) {
    const base64 = bytes.toString("base64", start, start + PIECE_BYTES);
    yield { upload, base64, table: start + PIECE_BYTES > bytes.length ? { name, columns } : undefined };
  }
}

export function uploadTooLarge(): SqlError {
  return new SqlError(
    `At most ${MAX_UPLOAD_BYTES / 2 ** 20} MB can be uploaded at once. Use a file for larger tables.`,
  );
}
