import { mkdir, open, readFile, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { DataError, messageOf } from "../../common/errors.js";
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

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

export function unreadable(path: string, error: unknown): Error {
  if (isMissing(error)) return new CorruptCheckpointError(path, "it is missing");
  return new DataError(`The checkpoint file ${path} cannot be read: ${messageOf(error)}`);
}

/** A file's bytes or a folder's entries. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder.
  if (process.platform !== "win32") await sync(path);
}

export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

export async function writeSynced(
  path: string,
  pieces: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const handle = await open(path, "w");
  try {
    for await (const piece of pieces) await handle.writeFile(piece);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Replaces a file, whole or not at all, with a line `weir-<kind> <version> <CRC-32>` and then JSON. */
export async function writeSealed(path: string, kind: string, contents: unknown): Promise<void> {
  const body = Buffer.from(`${JSON.stringify(contents)}\n`);
  const header = Buffer.from(`weir-${kind} ${FORMAT_VERSION} ${crc32(body)}\n`);
  await writeSynced(`${path}.new`, [Buffer.concat([header, body])]);
  await rename(`${path}.new`, path);
  await syncFolder(dirname(path));
}

export async function readSealed<Contents>(path: string, kind: string): Promise<Contents> {
  const bytes = await readFile(path).catch((error) => Promise.reject(unreadable(path, error)));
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
