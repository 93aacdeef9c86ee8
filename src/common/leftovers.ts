// A temporary file's name ends with its process, so that the next one can tell a killed process's files from a live one's.
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { fateOf, type ProcessId, thisProcess } from "./processes.js";

const OWNER = /-of-(\w+)-(\d{1,9})-(\w+)$/;

/** Drafts of files that are replaced whole. */
export const DRAFT_PREFIX = ".draft-";

export function ownerSuffix(): string {
  const { machine, pid, birth } = thisProcess();
  return `-of-${machine}-${pid}-${birth}`;
}

export function ownerOf(name: string): ProcessId | undefined {
  const match = OWNER.exec(name);
  return match === null ? undefined : { machine: match[1], pid: Number(match[2]), birth: match[3] };
}

function isLeftover(name: string, prefix: string): boolean {
  const owner = name.startsWith(prefix) ? ownerOf(name) : undefined;
  return owner !== undefined && fateOf(owner) === "dead";
}

/** Never rejects: what it misses is left for the next start. */
export async function removeLeftovers(folder: string, prefix: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    if (!isLeftover(name, prefix)) continue;
    // Anyone can put a link of such a name into a shared folder, and `rm` does not follow links.
    await rm(join(folder, name), { recursive: true, force: true }).catch(() => undefined);
  }
}
