import { randomBytes } from "node:crypto";
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { appendFile, mkdir, open, readFile, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DRAFT_PREFIX, ownerSuffix } from "./leftovers.js";

export type Pieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Windows cannot open a folder, and needs write access to flush a file. */
const IS_WINDOWS = process.platform === "win32";

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

/** Node names the file in the errors of `open`, but not in those of `write` or `fsync`, such as a full disk's. */
export function withPath(error: unknown, path: string): unknown {
  if (!(error instanceof Error && "syscall" in error) || "path" in error) return error;
  return Object.assign(error, { path, message: `${error.message} '${path}'` });
}

/** A draft's name would mean nothing to the user. */
export function withoutDraft(error: unknown, draft: string, path: string): unknown {
  return error instanceof Error ? Object.assign(error, { message: error.message.replace(draft, () => path) }) : error;
}

export function unlessMissing<T>(attempt: Promise<T>): Promise<T | null> {
  return attempt.catch((error: Error) => (isMissing(error) ? null : Promise.reject(error)));
}

export function readIfThere(path: string): Promise<Buffer | null> {
  return unlessMissing(naming(path, readFile(path)));
}

export function appendTo(path: string, bytes: Uint8Array): Promise<void> {
  return naming(path, appendFile(path, bytes));
}

/** With the folders above it, and durably. */
export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true }).catch((error: unknown) => makeEach(path, error));
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

/** With the folders above it. */
export function makeFolderNow(path: string, mode?: number): void {
  try {
    mkdirSync(path, { recursive: true, mode });
  } catch (error) {
    makeEach(path, error, mode);
  }
}

/** Node's recursive `mkdir` reports a read-only or full disk as ENOENT. One level at a time tells the true cause. */
function makeEach(path: string, error: unknown, mode?: number): string {
  if (!isMissing(error) || dirname(path) === path) throw error;
  const first = existsSync(dirname(path)) ? path : makeEach(dirname(path), error, mode);
  mkdirSync(path, { mode });
  return first;
}

/** A new name in the folder, which `removeLeftovers` knows by `DRAFT_PREFIX`. */
export function draftIn(folder: string): string {
  return join(folder, `${DRAFT_PREFIX}${randomBytes(6).toString("hex")}${ownerSuffix()}`);
}

export async function writeSynced(path: string, pieces: Pieces, mode?: number): Promise<void> {
  const handle = await open(path, "w", mode);
  try {
    for await (const piece of pieces) await naming(path, handle.writeFile(piece));
    await naming(path, handle.sync());
  } finally {
    await handle.close();
  }
}

export async function renameSynced(draft: string, path: string): Promise<void> {
  await rename(draft, path);
  await syncFolder(dirname(path));
}

export async function syncFile(path: string): Promise<void> {
  const handle = await open(path, IS_WINDOWS ? "r+" : "r");
  await naming(path, handle.sync()).finally(() => handle.close());
}

export async function syncFolder(path: string): Promise<void> {
  if (!IS_WINDOWS) await syncFile(path).catch(unlessUnflushable);
}

/** Some shared and network file systems cannot flush a folder, and one that we may only write to cannot be opened. */
function unlessUnflushable(error: unknown): void {
  if (!["EINVAL", "ENOTSUP", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
}

/** The file appears whole or not at all. `publish` gives the draft its name. */
export function writeWholeNow(path: string, text: string, publish = renameSync): void {
  const draft = draftIn(dirname(path));
  try {
    writeFileSync(draft, text);
    syncNow(draft);
    publish(draft, path);
    syncNow(dirname(path));
  } catch (error) {
    throw withoutDraft(withPath(error, path), draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A file or a folder, for callers that must not yield. */
export function syncNow(path: string): void {
  if (IS_WINDOWS) return;
  let descriptor: number | undefined;
  try {
    fsyncSync((descriptor = openSync(path, "r")));
  } catch (error) {
    unlessUnflushable(error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

async function naming<T>(path: string, attempt: Promise<T>): Promise<T> {
  try {
    return await attempt;
  } catch (error) {
    throw withPath(error, path);
  }
}
