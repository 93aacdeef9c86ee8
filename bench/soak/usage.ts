// What processes and folders use, as Linux tells it.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

export const PROBE_FOLDER_VARIABLE = "WEIR_SOAK_PROBES";
export const PROBE_MS = 10_000;

const MB = 2 ** 20;

export interface ProcessUsage {
  readonly residentMb: number;
  /** The heaps and buffers of all its threads, after a collection. */
  readonly liveMb: number;
  readonly handles: number;
  readonly threads: number;
}

export interface DiskUsage {
  readonly kilobytes: number;
  readonly files: number;
}

/** Each figure is NaN if the process has ended. */
export function usageOfProcess(pid: number, probeFolder: string): ProcessUsage {
  const status = unlessGone(() => readFileSync(`/proc/${pid}/status`, "latin1")) ?? "";
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1]);
  return {
    residentMb: field("VmRSS") / 1024,
    liveMb: liveBytesOf(pid, probeFolder) / MB || NaN,
    handles: unlessGone(() => readdirSync(`/proc/${pid}/fd`).length) ?? NaN,
    threads: field("Threads"),
  };
}

export function usageOfFolder(folder: string): DiskUsage {
  const sizes = sizesIn(folder);
  return { kilobytes: sizes.reduce((sum, size) => sum + size, 0) / 1024, files: sizes.length };
}

/** A thread that has ended leaves its last figure behind, so only recent ones count. */
function liveBytesOf(pid: number, probeFolder: string): number {
  return readdirSync(probeFolder)
    .filter((name) => name.startsWith(`${pid}-`))
    .map((name) => join(probeFolder, name))
    .filter((path) => statSync(path).mtimeMs > Date.now() - 2 * PROBE_MS)
    .reduce((sum, path) => sum + Number(readFileSync(path, "latin1")), 0);
}

function sizesIn(folder: string): number[] {
  return (unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? sizesIn(path) : (unlessGone(() => statSync(path).size) ?? []);
  });
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (/^(ENOENT|ESRCH)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
