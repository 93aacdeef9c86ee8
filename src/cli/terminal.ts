import { setImmediate } from "node:timers/promises";
import { messageOf, WeirError } from "../common/errors.js";
import { escapeControlsInLines } from "../common/printable.js";

/** Whoever read standard output has seen enough, as `head` does. */
export class ClosedPipe extends Error {}

// A failed write is reported to its callback. Without a listener it would also crash the process.
process.stdout.on("error", () => undefined);
process.stderr.on("error", () => undefined);

/** Writes to standard output, no faster than it is read. */
export async function printResult(text: string): Promise<void> {
  clearStatus();
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
    process.stdout.write(text, resolve),
  );
  if (error?.code === "EPIPE" || error?.code === "ERR_STREAM_DESTROYED") throw new ClosedPipe();
  if (error) throw new WeirError(`Cannot write the result: ${error.message}`);
  // Writes to files and terminals are synchronous, and would otherwise keep Ctrl-C from being noticed.
  await setImmediate();
}

/** Writes lines to standard error. */
export function printNote(text: string): void {
  clearStatus();
  process.stderr.write(`${escapeControlsInLines(text)}\n`);
}

/** Only a fault of our own comes with a stack trace. */
export function printError(error: unknown): void {
  const unexpected = error instanceof Error && !(error instanceof WeirError) && !("syscall" in error);
  printNote(`Error: ${unexpected ? (error.stack ?? error.message) : messageOf(error)}`);
}

const CLEAR_LINE = "\r\x1b[K";
let statusShown = false;

export const canShowStatus = process.stderr.isTTY && process.env.TERM !== "dumb";

/** Shows a line that the next output replaces, if standard error is a terminal. */
export function showStatus(text: string): void {
  if (!canShowStatus) return;
  process.stderr.write(CLEAR_LINE + text.slice(0, (process.stderr.columns || 80) - 1));
  statusShown = true;
}

export function clearStatus(): void {
  if (statusShown) process.stderr.write(CLEAR_LINE);
  statusShown = false;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function elapsedSince(startMs: number): string {
  const ms = performance.now() - startMs;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
