import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { temporaryDirectory } from "./sessions.js";

export const ROOT = join(import.meta.dirname, "..", "..");
export const CLI = join(ROOT, "dist", "cli.js");

const DIGITS = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";

/** A query for the whole numbers below 10^digits, as the BIGINT column `n`. */
export function numbersBelow(digits: number): string {
  const places = Array.from({ length: digits }, (_, place) => place);
  const sum = places.map((place) => `d${place}.d * CAST(${10 ** place} AS BIGINT)`).join(" + ");
  return `SELECT ${sum} AS n FROM ${places.map((place) => `${DIGITS} AS d${place} (d)`).join(", ")}`;
}

/** Runs for hours in little memory. */
export const ENDLESS_QUERY = `SELECT MAX(n) AS n FROM (${numbersBelow(13)})`;

export interface LaunchOptions {
  readonly cwd?: string;
  readonly env?: Record<string, string>;
}

/** A child process whose output so far can be read at any time. It does not outlive the current test. */
export class Launched {
  stdout = "";
  stderr = "";
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;

  constructor(command: string, args: readonly string[], { cwd = temporaryDirectory(), env }: LaunchOptions = {}) {
    const isolated = { TZ: "UTC", WEIR_HISTORY: "", WEIR_CACHE_DIR: join(cwd, "cache") };
    this.child = spawn(command, args, { cwd, env: { ...process.env, ...isolated, ...env } });
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.exited = new Promise((resolve) => this.child.on("close", resolve));
    onTestFinished(() => void this.child.kill("SIGKILL"));
  }

  async until(condition: () => boolean, timeout = 60_000): Promise<void> {
    const check = () => {
      if (!condition()) throw new Error(`Still waiting, after this output:\n${this.stdout}\n${this.stderr}`);
    };
    await vi.waitFor(check, { timeout, interval: 20 });
  }

  async finish(input = "") {
    this.child.stdin.end(input);
    const code = await this.exited;
    return { code, stdout: this.stdout, stderr: this.stderr };
  }
}

export function startWeir(args: readonly string[], options?: LaunchOptions): Launched {
  return new Launched(process.execPath, [CLI, ...args], options);
}

export function weir(args: readonly string[], options: LaunchOptions & { input?: string } = {}) {
  return startWeir(args, options).finish(options.input);
}

/** Runs a module in a folder where the package is installed. It must end by itself. */
export function runProgram(source: string, cwd = temporaryDirectory()) {
  if (mkdirSync(join(cwd, "node_modules"), { recursive: true }) !== undefined) {
    symlinkSync(ROOT, join(cwd, "node_modules", "weir-sql"), "junction");
  }
  writeFileSync(join(cwd, "program.mjs"), source);
  return new Launched(process.execPath, ["program.mjs"], { cwd }).finish();
}
