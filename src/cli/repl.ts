import { createInterface, type Interface } from "node:readline";
import { CancelledError } from "../common/errors.js";
import { EXIT, type Flags } from "./flags.js";
import { History, HISTORY_SIZE } from "./history.js";
import { untilInterrupted } from "./interrupts.js";
import { type Runner, withRunner } from "./runner.js";
import { StatementBuffer } from "./statement-buffer.js";
import { ClosedPipe, printError, printNote } from "./terminal.js";

const PROMPT = "weir> ";
const CONTINUATION = "   -> ";

const HELP = `End each statement with a semicolon. It may span lines.

  SELECT * FROM 'data.parquet' LIMIT 5;   query a CSV, JSON, Parquet or Arrow file
  CREATE TABLE t AS SELECT ...;           keep a result in memory
  SHOW TABLES;  DESCRIBE t;               see what there is
  EXPLAIN SELECT ...;                     show a query's plan and regions
  SET 'parallelism.default' = '4';        change an option

Ctrl-C cancels a query, stops a stream or clears the input. Ctrl-D, quit or exit leaves.`;

export async function runRepl(flags: Flags, version: string): Promise<void> {
  await untilInterrupted((signal) =>
    withRunner(flags, async (runner) => {
      if (process.stdin.isTTY) printNote(`Weir ${version}. Type help for help.`);
      await new Repl(runner, signal, flags.fresh ?? false).run();
    }),
  );
}

/** Reads statements from a terminal or a pipe, and runs each as soon as it is complete. */
class Repl {
  private readonly interactive = process.stdin.isTTY;
  private readonly history = this.interactive ? new History() : undefined;
  /** The array that readline recalls from. It would fill it with single lines, where we want whole statements. */
  private readonly recalled = [...(this.history?.entries ?? [])];
  private readonly buffer = new StatementBuffer();
  private readonly input: Interface;
  private running: AbortController | undefined;
  /** Set while a stream is stopping in good order. */
  private cancelStream: (() => void) | undefined;
  private linesReceived = 0;
  /** Lines up to this one were typed or pasted ahead of a Ctrl-C. */
  private lastCancelledLine = 0;
  private closed = false;

  constructor(
    private readonly runner: Runner,
    private readonly stop: AbortSignal,
    private readonly fresh: boolean,
  ) {
    this.input = createInterface({
      input: process.stdin,
      output: this.interactive ? process.stderr : undefined,
      history: this.recalled,
      historySize: HISTORY_SIZE,
      crlfDelay: Infinity,
      signal: stop,
    });
    this.input.on("line", () => this.linesReceived++);
    this.input.on("history", () => this.syncHistory());
    this.input.on("SIGINT", () => this.interrupt());
    this.input.on("close", () => (this.closed = true));
  }

  async run(): Promise<void> {
    try {
      let linesRead = 0;
      this.prompt();
      for await (const line of this.input) {
        if (++linesRead <= this.lastCancelledLine) continue;
        const command = this.buffer.isEmpty
          ? /^\s*(quit|exit|help)\s*;?\s*$/i.exec(line)?.[1].toLowerCase()
          : undefined;
        if (command === "help") printNote(HELP);
        else if (command !== undefined) return;
        const text = command === undefined ? this.buffer.add(line) : undefined;
        if (text !== undefined) await this.execute(text);
        this.prompt();
      }
      this.stop.throwIfAborted();
      if (this.interactive) printNote("");
      else if (!this.buffer.isEmpty) await this.execute(this.buffer.take());
    } finally {
      this.input.close();
      // An open pipe would keep the process alive after `quit`.
      process.stdin.destroy();
    }
  }

  private async execute(text: string): Promise<void> {
    this.history?.add(text);
    this.syncHistory();
    const running = (this.running = new AbortController());
    const cancel = (): void => running.abort(this.stop.reason);
    this.stop.throwIfAborted();
    this.stop.addEventListener("abort", cancel);
    try {
      await this.runner.run(
        { text, fresh: this.fresh },
        { signal: running.signal, timed: this.interactive, onStopping: (cancel) => (this.cancelStream = cancel) },
      );
    } catch (error) {
      if (error instanceof ClosedPipe || this.stop.aborted) throw error;
      if (error instanceof CancelledError) printNote("Cancelled.");
      else printError(error);
      if (!this.interactive) process.exitCode = EXIT.failure;
    } finally {
      this.stop.removeEventListener("abort", cancel);
      this.running = this.cancelStream = undefined;
    }
  }

  private interrupt(): void {
    this.lastCancelledLine = this.linesReceived;
    this.buffer.take();
    // Ctrl-E and Ctrl-U: go to the end of the line, and delete it.
    this.input.write(null, { ctrl: true, name: "e" });
    if (this.running === undefined) printNote("^C");
    this.input.setPrompt(this.running === undefined ? PROMPT : "");
    this.input.write(null, { ctrl: true, name: "u" });
    this.cancelStream?.();
    this.running?.abort();
  }

  private prompt(): void {
    if (!this.interactive || this.closed) return;
    this.input.setPrompt(this.buffer.isEmpty ? PROMPT : CONTINUATION);
    this.input.prompt(true);
  }

  private syncHistory(): void {
    this.recalled.splice(0, Infinity, ...(this.history?.entries ?? []));
  }
}
