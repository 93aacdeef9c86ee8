import { createHash, randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SqlError } from "../../common/errors.js";
import { makeFolder, readSealed, syncFolder, writeSealed, writeSynced } from "./durable-files.js";
import { verifyStateFile } from "./state-file.js";
import type { Metadata, StoredCheckpoint } from "./stored-state.js";

export const METADATA_FILE = "_metadata";

const MAX_FOLDER_NAME = 120;

/** `what` names the option or argument that gave the path or URL. */
export function localPath(location: string, what: string): string {
  const refusal = (why: string): SqlError => new SqlError(`${what} cannot be '${location}': ${why}.`);
  if (location.trim() === "") throw refusal("expected a path or a file:// URL");
  if (!/^file:/i.test(location)) {
    if (/^[a-z][a-z\d+.-]+:\/\//i.test(location)) throw refusal("only paths and file:// URLs are supported");
    return resolve(location);
  }
  try {
    return resolve(fileURLToPath(location));
  } catch (error) {
    throw refusal(messageOf(error));
  }
}

/** Different names give different folders, none of which is hidden or leads anywhere else. */
export function folderNameOf(job: string): string {
  const escape = (character: string): string =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
  const escaped = job.replace(/^\.|\.$|[^\w.,-]/gu, escape);
  if (escaped !== "" && escaped.length <= MAX_FOLDER_NAME) return escaped;
  return `${escaped.slice(0, MAX_FOLDER_NAME)}~${createHash("sha256").update(job).digest("hex").slice(0, 16)}`;
}

export function newSavepointPath(location: string, job: string): string {
  const folder = `savepoint-${folderNameOf(job)}-${randomBytes(6).toString("hex")}`;
  return join(localPath(location, "A savepoint's folder"), folder);
}

/** Makes a folder whose state files are written into a checkpoint. */
export async function writeCheckpoint({ path, metadata }: StoredCheckpoint): Promise<void> {
  await makeFolder(path);
  await writeSealed(join(path, METADATA_FILE), "checkpoint", metadata);
  await syncFolder(dirname(path));
}

/** Checks every byte. */
export async function readCheckpoint(path: string): Promise<StoredCheckpoint> {
  const metadata = await readSealed<Metadata>(join(path, METADATA_FILE), "checkpoint");
  for (const file of metadata.files) await verifyStateFile(path, file);
  return { path, metadata };
}

/** Copies a checkpoint whose output has been committed. */
export async function writeSavepoint(checkpoint: StoredCheckpoint, path: string): Promise<void> {
  const { metadata } = checkpoint;
  await makeFolder(path);
  for (const { name } of path === checkpoint.path ? [] : metadata.files) {
    await writeSynced(join(path, name), createReadStream(join(checkpoint.path, name)));
  }
  const sinks = metadata.sinks.map((sink) => ({ ...sink, prepared: [] }));
  await writeCheckpoint({ path, metadata: { ...metadata, sinks } });
}
