import { readFile } from "node:fs/promises";

/** The most that this process has had resident. On Linux, `maxRSS` starts from the parent's. */
export async function peakBytes(): Promise<number> {
  const status = await readFile("/proc/self/status", "utf8").catch(() => "");
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}
