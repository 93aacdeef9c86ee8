import { randomUUID } from "node:crypto";
import { readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** A partial file that has not grown for this long belongs to a process that was killed. */
const ABANDONED_MS = 60 * 60_000;

/** Fills a hidden file beside `path`, which takes that name only once it is complete. */
export async function writeAtomically(path: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const prefix = `.${basename(path)}.partial-`;
  await removeAbandoned(dirname(path), prefix);
  const partialPath = join(dirname(path), prefix + randomUUID());
  try {
    await writeFile(partialPath, bytes);
    await rename(partialPath, path);
  } finally {
    await rm(partialPath, { force: true });
  }
}

async function removeAbandoned(directory: string, prefix: string): Promise<void> {
  for (const name of (await readdir(directory)).filter((entry) => entry.startsWith(prefix))) {
    const path = join(directory, name);
    // Its writer may have renamed it by now.
    const stats = await stat(path).catch(() => undefined);
    if (stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_MS) await rm(path, { force: true });
  }
}
