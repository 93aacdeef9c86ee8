import { createHash } from "node:crypto";
import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { JobError } from "../../common/errors.js";

const VERSION = 1;

/** Which statements have run under one job name. It lies beside that job's checkpoints, under their lock. */
export interface JobRecord {
  readonly finished: readonly string[];
  /** The statement that the checkpoints belong to. They tell whether it has finished. */
  readonly stream: string | null;
}

export const EMPTY_RECORD: JobRecord = { finished: [], stream: null };

export function readRecord(directory: string): JobRecord {
  const path = recordPath(directory);
  const text = readIfThere(path);
  if (text === null) return EMPTY_RECORD;
  const { version, finished, stream, checksum } = parse(text);
  if (typeof version === "number" && version > VERSION) {
    throw new JobError(`${path} has version ${version}, and this Weir reads up to ${VERSION}. Upgrade Weir.`);
  }
  const record = { finished, stream } as JobRecord;
  if (version === VERSION && checksum === checksumOf(record)) return record;
  throw new JobError(`${path} is corrupt, so it is unknown which INSERTs have finished. Use --fresh to start over.`);
}

/** Synchronous, so that nothing else in the process can get ahead of it. */
export function writeRecord(directory: string, { finished, stream }: JobRecord): void {
  const path = recordPath(directory);
  if (finished.length === 0 && stream === null) return rmSync(path, { force: true });
  const stored = { version: VERSION, finished, stream, checksum: checksumOf({ finished, stream }) };
  writeDurably(path, `${JSON.stringify(stored, null, 2)}\n`);
}

/** A file that exists while a batch statement publishes its rows. */
export function commitMarker(directory: string, statement: string): string {
  return join(directory, `committing-${statement}`);
}

export function writeDurably(path: string, text: string): void {
  const draft = `${path}.draft`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { flush: true });
  renameSync(draft, path);
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const folder = openSync(dirname(path), "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

function recordPath(directory: string): string {
  return join(directory, "statements.json");
}

function readIfThere(path: string): string | null {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw error;
  }
}

function parse(text: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

function checksumOf({ finished, stream }: JobRecord): string {
  return createHash("sha256")
    .update(JSON.stringify([finished, stream]))
    .digest("hex");
}
