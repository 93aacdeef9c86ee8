import { crc32 } from "node:zlib";
import { DataError, JobError, messageOf } from "../../common/errors.js";
import { isMissing } from "../../common/local-files.js";
import { isOutage } from "../storage/interruption.js";
import type { Storage } from "../storage/storage.js";
import { FORMAT_VERSION } from "./stored-state.js";

/** Stored state cannot be used. Trying again cannot help. */
export class CorruptCheckpointError extends DataError {
  constructor(path: string, problem: string) {
    super(
      `The checkpoint file ${path} is corrupt: ${problem}. Restore it from a backup, or start over with --fresh, ` +
        `and with 'execution.state-recovery.path' if there is an older checkpoint or a savepoint. Output may then repeat.`,
    );
  }
}

export function unreadable(path: string, error: unknown): Error {
  if (isMissing(error)) return new CorruptCheckpointError(path, "it is missing");
  // An S3 server that does not answer is worth another try.
  if (error instanceof JobError) return error;
  const message = `The checkpoint file ${path} cannot be read: ${messageOf(error)}`;
  return isOutage(error) ? new JobError(message, { cause: error }) : new DataError(message);
}

/** A line `weir-<kind> <version> <CRC-32>`, and then JSON. */
export function seal(kind: string, contents: unknown): Buffer {
  const body = Buffer.from(`${JSON.stringify(contents)}\n`);
  return Buffer.concat([Buffer.from(`weir-${kind} ${FORMAT_VERSION} ${crc32(body)}\n`), body]);
}

export async function readSealed<Contents>(from: Storage, path: string, kind: string): Promise<Contents> {
  const bytes = await from.read(path).catch((error) => Promise.reject(unreadable(path, error)));
  return unseal(bytes, path, kind);
}

export function unseal<Contents>(bytes: Buffer | null, path: string, kind: string): Contents {
  if (bytes === null) throw new CorruptCheckpointError(path, "it is missing");
  const bodyStart = bytes.indexOf("\n") + 1;
  const header = /^weir-(\w+) (\d+) (\d+)\n$/.exec(bytes.toString("latin1", 0, Math.min(bodyStart, 100)));
  if (header?.[1] !== kind) throw new CorruptCheckpointError(path, "it does not begin as Weir's files do");
  if (Number(header[2]) !== FORMAT_VERSION) {
    throw new DataError(
      `The checkpoint file ${path} has format version ${header[2]}, but this Weir reads version ${FORMAT_VERSION}.`,
    );
  }
  const body = bytes.subarray(bodyStart);
  if (crc32(body) !== Number(header[3])) throw new CorruptCheckpointError(path, "its checksum is wrong");
  return JSON.parse(body.toString()) as Contents;
}
