// CPU time, from Linux's /proc.
import { readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

/** User and system time, from the text of a `stat` file: of the process or thread, or of its children that have ended. */
export function cpuSecondsIn(stat: string, of: "self" | "children" = "self"): number {
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [user, system] = fields.slice(of === "self" ? 11 : 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

export function cpuSecondsOfEndedChildren(): number {
  return cpuSecondsIn(readFileSync("/proc/self/stat", "utf8"), "children");
}
