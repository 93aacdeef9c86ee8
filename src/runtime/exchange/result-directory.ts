import { rmSync } from "node:fs";
import { readdir, rmdir, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { ownerSuffix, removeLeftovers } from "../../common/leftovers.js";
import type { Settings } from "../../options/option.js";
import { temporaryDirectories } from "../../options/runtime-options.js";

const PREFIX = "weir-";

const undeleted = new Set<string>();
const sweptRoots = new Set<string>();
let directoriesNamed = 0;

/**
 * The folder of one job's results and spills. The first task that needs it creates it. It is deleted with the job, or
 * else when the process exits, or else by the next process to use the same root.
 */
export class ResultDirectory {
  readonly path: string;

  constructor(settings: Settings) {
    if (directoriesNamed === 0) process.once("exit", deleteAllNow);
    const roots = rootsOf(settings);
    const name = `${PREFIX}${Math.random().toString(36).slice(2)}${ownerSuffix()}`;
    this.path = join(roots[directoriesNamed++ % roots.length], name);
    undeleted.add(this.path);
    sweepResults(settings);
  }

  async delete(): Promise<void> {
    if (await deleteFolder(this.path)) undeleted.delete(this.path);
  }
}

/** Deletes the folders of killed processes in the background, once for each root. */
export function sweepResults(settings: Settings): void {
  for (const root of rootsOf(settings)) {
    if (!sweptRoots.has(root)) void removeLeftovers(root, PREFIX);
    sweptRoots.add(root);
  }
}

/** Cleaning up must not fail a job. What it misses is tried again on exit and at the next start. */
export function deleteQuietly(file: string): Promise<void> {
  return unlink(file).catch(() => undefined);
}

function rootsOf(settings: Settings): string[] {
  const roots = (temporaryDirectories.read(settings) ?? "")
    .split(new RegExp(`[,|${delimiter}]`))
    .map((root) => root.trim())
    .filter((root) => root !== "");
  return (roots.length === 0 ? [tmpdir()] : roots).map((root) => resolve(root));
}

/** Whether it is gone. The folder is flat, and a recursive `rm` would take twice the system calls. */
async function deleteFolder(path: string): Promise<boolean> {
  try {
    await Promise.all((await readdir(path)).map((name) => deleteQuietly(join(path, name))));
    await rmdir(path);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT";
  }
}

function deleteAllNow(): void {
  for (const path of undeleted) {
    try {
      rmSync(path, { recursive: true, force: true });
    } catch {
      // Left for the next start.
    }
  }
}
