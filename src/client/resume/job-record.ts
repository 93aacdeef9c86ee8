import { createHash } from "node:crypto";
import { JobError } from "../../common/errors.js";
import { parseObject, tooNew } from "../../common/stored-json.js";

const VERSION = 1;

export const RECORD_FILE = "statements.json";

/** Which statements have run under one job name. It lies beside that job's checkpoints, under their lock. */
export interface JobRecord {
  readonly finished: readonly string[];
  /** The statement that the checkpoints belong to. They tell whether it has finished. */
  readonly stream: string | null;
}

export const EMPTY_RECORD: JobRecord = { finished: [], stream: null };

/** An empty record has no file. */
export function decodeRecord(bytes: Buffer | null, folder: string): JobRecord {
  if (bytes === null) return EMPTY_RECORD;
  const path = `${folder}/${RECORD_FILE}`;
  const { version, finished, stream, checksum } = parseObject(bytes.toString());
  if (typeof version === "number" && version > VERSION) throw new JobError(tooNew(path, version, VERSION));
  const record = { finished, stream } as JobRecord;
  if (version === VERSION && checksum === checksumOf(record)) return record;
  throw new JobError(`${path} is corrupt, so it is unknown which INSERTs have finished. Use --fresh to start over.`);
}

export function encodeRecord({ finished, stream }: JobRecord): Buffer | null {
  if (finished.length === 0 && stream === null) return null;
  const stored = { version: VERSION, finished, stream, checksum: checksumOf({ finished, stream }) };
  return Buffer.from(`${JSON.stringify(stored, null, 2)}\n`);
}

/** The name of a file that exists while a batch statement publishes its rows. */
export function commitMarker(statement: string): string {
  return `committing-${statement}`;
}

function checksumOf({ finished, stream }: JobRecord): string {
  return createHash("sha256")
    .update(JSON.stringify([finished, stream]))
    .digest("hex");
}
