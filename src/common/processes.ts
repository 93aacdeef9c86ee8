import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { crc32 } from "node:zlib";

const UNKNOWN_BIRTH = "0";

/** Its texts are word characters, so that they fit a file's name. */
export interface ProcessId {
  readonly machine: string;
  readonly pid: number;
  /** Tells it from others that had or will have its id, where the system allows that. */
  readonly birth: string;
}

let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  return (self ??= { machine: machineTag(), pid: process.pid, birth: birthOf(process.pid) });
}

/** Unknown for a process of another machine or container, or where another process may have taken its id. */
export function fateOf({ machine, pid, birth }: ProcessId): "alive" | "dead" | "unknown" {
  if (machine !== thisProcess().machine) return "unknown";
  if (!exists(pid)) return "dead";
  const actual = birthOf(pid);
  if (birth === UNKNOWN_BIRTH || actual === UNKNOWN_BIRTH) return "unknown";
  return actual === birth ? "alive" : "dead";
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Hosts and containers may share a folder, and a process id means nothing outside its own. */
function machineTag(): string {
  let namespace = "";
  try {
    namespace = readlinkSync("/proc/self/ns/pid");
  } catch {
    // Only Linux has such namespaces.
  }
  return crc32(hostname() + namespace).toString(36);
}

function birthOf(pid: number): string {
  const status = readOrEmpty(`/proc/${pid}/stat`);
  if (status === "") return UNKNOWN_BIRTH;
  const [state, ...fields] = status.slice(status.lastIndexOf(")") + 2).split(" ");
  if (state === "Z" || state === "X") return "dead";
  const boot = readOrEmpty("/proc/sys/kernel/random/boot_id");
  // A sandbox may hide it from one process and not from another, whose births must not then seem to differ.
  return boot === "" ? UNKNOWN_BIRTH : `${crc32(boot).toString(36)}t${fields[18]}`;
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
