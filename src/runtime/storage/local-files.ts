import { mkdir, open, readFile, rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Pieces } from "./storage.js";

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

export function unlessMissing<T>(attempt: Promise<T>): Promise<T | null> {
  return attempt.catch((error: Error) => (isMissing(error) ? null : Promise.reject(error)));
}

export function readIfThere(path: string): Promise<Buffer | null> {
  return unlessMissing(readFile(path));
}

export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

export async function writeSynced(path: string, pieces: Pieces, mode?: number): Promise<void> {
  const handle = await open(path, "w", mode);
  try {
    for await (const piece of pieces) await handle.writeFile(piece);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

export async function renameSynced(draft: string, path: string): Promise<void> {
  await rename(draft, path);
  await syncFolder(dirname(path));
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}
