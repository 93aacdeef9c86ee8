import { setImmediate } from "node:timers/promises";
import { messageOf, WeirError } from "../common/errors.js";
import { escapeControlsInLines } from "../common/printable.js";
import { painterFor } from "./colors.js";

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
  if (error) throw outputError(error);
  // Writes to files and terminals are synchronous, and would otherwise keep Ctrl-C from being noticed.
  await setImmediate();
}

export function outputError({ code, message }: NodeJS.ErrnoException): Error {
  if (code === "EPIPE" || code === "ERR_STREAM_DESTROYED") return new ClosedPipe();
  return new WeirError(`Cannot write the result: ${message}`);
}

interface Prompt {
  erase(): void;
  draw(): void;
}

let prompt: Prompt | undefined;

/** While the user types, a note from a background job goes above the input. */
export function keepBelowNotes(shown: Prompt | undefined): void {
  prompt = shown;
}

/** Writes lines to standard error. */
export function printNote(text: string, label = ""): void {
  clearStatus();
  prompt?.erase();
  process.stderr.write(`${label}${escapeControlsInLines(text)}\n`);
  prompt?.draw();
}

/** Only a fault of our own comes with a stack trace. */
export function printError(error: unknown): void {
  const unexpected = error instanceof Error && !(error instanceof WeirError) && !("syscall" in error);
  printNote(
    unexpected ? (error.stack ?? error.message) : messageOf(error),
    painterFor(process.stderr)("red", "Error: "),
  );
}

const CLEAR_LINE = "\r\x1b[K";
const LINE_UP = "\x1b[A";
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];
let statusLines = 0;

export const canShowStatus = process.stderr.isTTY && process.env.TERM !== "dumb";

export function statusHeight(): number {
  return (process.stderr.rows || 24) - 1;
}

/** Shows lines that the next output replaces, if standard error is a terminal. The last must be plain text. */
export function showStatus(lines: readonly string[]): void {
  if (!canShowStatus) return;
  const shown = [...lines.slice(-statusHeight(), -1), lines.at(-1)!.slice(0, (process.stderr.columns || 80) - 1)];
  // A line that wraps would not be erased.
  const text = shown.length === 1 ? shown[0] : WRAP_OFF + shown.join("\n") + WRAP_ON;
  process.stderr.write(erasure() + text);
  statusLines = shown.length;
}

export function clearStatus(): void {
  if (statusLines > 0) process.stderr.write(erasure());
  statusLines = 0;
}

function erasure(): string {
  return CLEAR_LINE + (LINE_UP + CLEAR_LINE).repeat(Math.max(0, statusLines - 1));
}

export function elapsedSince(startMs: number): string {
  const ms = performance.now() - startMs;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
