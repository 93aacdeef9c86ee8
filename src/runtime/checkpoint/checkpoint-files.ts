import { createHash, randomBytes } from "node:crypto";
import { percentEncoded } from "../../common/percent-encoded.js";
import type { Settings } from "../../options/option.js";
import { childOf, nameOf, parseLocation } from "../storage/location.js";
import { storageFor } from "../storage/storage.js";
import { readSealed, seal } from "./sealed-files.js";
import { readStateFile, verifyStateFile } from "./state-file.js";
import type { Metadata, StoredCheckpoint } from "./stored-state.js";

export const METADATA_FILE = "_metadata";

const MAX_FOLDER_NAME = 120;

/** Different names give different folders, none of which is hidden or leads anywhere else. */
export function folderNameOf(job: string): string {
  const escaped = job.replace(/^\.|\.$|[^\w.,-]/gu, percentEncoded);
  if (escaped !== "" && escaped.length <= MAX_FOLDER_NAME) return escaped;
  return `${escaped.slice(0, MAX_FOLDER_NAME)}~${createHash("sha256").update(job).digest("hex").slice(0, 16)}`;
}

export function newSavepointPath(location: string, job: string): string {
  const folder = `savepoint-${folderNameOf(job)}-${randomBytes(6).toString("hex")}`;
  return childOf(parseLocation(location, "A savepoint's folder"), folder);
}

/** Checks every byte. */
export async function readCheckpoint(path: string, settings: Settings): Promise<StoredCheckpoint> {
  const storage = await storageFor(path, settings);
  const metadata = await readSealed<Metadata>(storage, childOf(path, METADATA_FILE), "checkpoint");
  for (const file of metadata.files) await verifyStateFile(storage, path, file);
  return { path, metadata };
}

/** Copies a checkpoint whose output has been committed. */
export async function writeSavepoint(checkpoint: StoredCheckpoint, path: string, settings: Settings): Promise<void> {
  const { metadata } = checkpoint;
  const [from, to] = [await storageFor(checkpoint.path, settings), await storageFor(path, settings)];
  for (const file of path === checkpoint.path ? [] : metadata.files) {
    await to.write(childOf(path, nameOf(file.name)), readStateFile(from, checkpoint.path, file));
  }
  const sinks = metadata.sinks.map((sink) => ({ ...sink, prepared: [] }));
  const files = metadata.files.map((file) => ({ ...file, name: nameOf(file.name) }));
  const operators = metadata.operators.map((operator) => ({
    ...operator,
    parts: operator.parts.map((part) => ({ ...part, file: nameOf(part.file) })),
  }));
  await to.replace(childOf(path, METADATA_FILE), seal("checkpoint", { ...metadata, operators, sinks, files }));
}

export async function removeSavepoint(path: string, settings: Settings): Promise<void> {
  await (await storageFor(path, settings)).remove(path);
}
