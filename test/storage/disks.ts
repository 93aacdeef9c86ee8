import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { temporaryDirectory } from "../support/sessions.js";

const BALLAST = "_ballast";
const MORE_THAN_FITS = Buffer.alloc(2 ** 22);

const mountArguments = (path: string, kilobytes: number) => ["-t", "tmpfs", "-o", `size=${kilobytes}k`, "tmpfs", path];

function canMount(): boolean {
  const path = mkdtempSync(join(tmpdir(), "weir-test-"));
  const isMounted = process.platform === "linux" && spawnSync("mount", mountArguments(path, 4)).status === 0;
  if (isMounted) execFileSync("umount", [path]);
  rmdirSync(path);
  return isMounted;
}

/** Like `describe`, for tests that use a `Disk`. Where none can be mounted they are skipped with a warning, or fail in CI. */
export function describeDisks(name: string, body: () => void) {
  if (canMount()) return describe(name, body);
  const reason = `The tests "${name}" need Linux, and the right to mount a tmpfs.`;
  if (process.env.CI) return test(name, () => Promise.reject(new Error(reason)));
  process.stderr.write(`SKIPPED: ${reason}\n`);
  return describe.skip(name, body);
}

/** A small file system of the current test's own. Its faults are the kernel's, and bind root too. */
export class Disk {
  constructor(
    kilobytes = 2048,
    readonly path = temporaryDirectory(),
  ) {
    execFileSync("mount", mountArguments(path, kilobytes));
    onTestFinished(() => void execFileSync("umount", ["--lazy", path]));
  }

  fill(): void {
    expect(() => writeFileSync(this.ballast, MORE_THAN_FITS, { flag: "a" })).toThrow("ENOSPC");
  }

  /** The kernel refuses while a file is open for writing. */
  async makeReadOnly(): Promise<void> {
    await vi.waitFor(() => this.remount("ro"), { timeout: 60_000, interval: 5 });
  }

  repair(): void {
    this.remount("rw");
    rmSync(this.ballast, { force: true });
  }

  private get ballast(): string {
    return join(this.path, BALLAST);
  }

  private remount(options: string): void {
    execFileSync("mount", ["-o", `remount,${options}`, this.path], { stdio: "pipe" });
  }
}

/** Each with the cause that an error must name. */
export const FAULTS = [
  { fault: "full", cause: "no space left on device", strike: async (disk: Disk) => disk.fill() },
  { fault: "read-only", cause: "read-only file system", strike: (disk: Disk) => disk.makeReadOnly() },
];

/** Every file below a folder, hidden or not, with its bytes. */
export function contentsOf(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const files = names.filter((name) => name !== BALLAST && statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "latin1")]));
}

/** An error's text, which must name a path in the folder and the cause. */
export const naming = (folder: string, cause: string) => new RegExp(`${cause}.*'${folder}/`);
