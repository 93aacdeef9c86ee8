import { readlinkSync, rmSync } from "node:fs";
import { readdir, rm, rmdir, unlink } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import type { Settings } from "../../options/option.js";
import { temporaryDirectories } from "../../options/runtime-options.js";

const undeleted = new Set<string>();
const sweptRoots = new Set<string>();
let prefix: string | undefined;
let directoriesNamed = 0;

/**
 * The folder of one job's results, named `weir-<machine>-<process id>-<random>`. The first task that needs it creates
 * it. It is deleted with the job, or else when the process exits, or else by the next process to use the same root.
 */
export class ResultDirectory {
  readonly path: string;

  constructor(settings: Settings) {
    const roots = (temporaryDirectories.read(settings) ?? "")
      .split(new RegExp(`[,|${delimiter}]`))
      .map((root) => root.trim())
      .filter((root) => root !== "");
    const root = resolve(roots.length === 0 ? tmpdir() : roots[directoriesNamed++ % roots.length]);
    if (prefix === undefined) {
      prefix = `weir-${machineTag()}-`;
      process.once("exit", deleteAllNow);
    }
    this.path = join(root, `${prefix}${process.pid}-${Math.random().toString(36).slice(2)}`);
    undeleted.add(this.path);
    if (!sweptRoots.has(root)) void sweep(root, prefix);
  }

  async delete(): Promise<void> {
    if (await deleteFolder(this.path)) undeleted.delete(this.path);
  }
}

/** Cleaning up must not fail a job. What it misses is tried again on exit and at the next start. */
export function deleteQuietly(file: string): Promise<void> {
  return unlink(file).catch(() => undefined);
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

async function sweep(root: string, ownPrefix: string): Promise<void> {
  sweptRoots.add(root);
  const pattern = new RegExp(`^${ownPrefix}(\\d+)-[0-9a-z]+$`);
  for (const name of await readdir(root).catch(() => [])) {
    const owner = pattern.exec(name)?.[1];
    if (owner === undefined || isAlive(Number(owner))) continue;
    // Anyone can put a link of such a name into a shared folder, and `rm` does not follow links.
    await rm(join(root, name), { recursive: true, force: true }).catch(() => undefined);
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Hosts and containers may share a folder, and a process id means nothing outside its own. */
export function machineTag(): string {
  let namespace = "";
  try {
    namespace = readlinkSync("/proc/self/ns/pid");
  } catch {
    // Only Linux has such namespaces.
  }
  return crc32(hostname() + namespace).toString(36);
}
