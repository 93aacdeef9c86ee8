import { onAbort } from "../../common/abort.js";
import type { Script } from "../../client/script.js";
import { CancelledError } from "../../common/errors.js";
import { EXIT, type Flags } from "../flags.js";
import { untilInterrupted } from "../interrupts.js";
import { type Runner, withRunner } from "../runner.js";
import { canShowStatus, ClosedPipe, printError, printNote } from "../terminal.js";
import { runCommand, type Shell } from "./commands.js";
import { Completer } from "./completer.js";
import { Editor } from "./editor.js";
import { type Input, isCommand } from "./input.js";
import { PlainInput } from "./plain-input.js";

const MAX_ROWS = 40;

export async function runRepl(flags: Flags, version: string): Promise<void> {
  await untilInterrupted((signal) =>
    withRunner(flags, async (runner) => {
      if (process.stdin.isTTY) {
        printNote(`Weir ${version}. Type .help for help, or .tpch for some tables to try.`);
        runner.display.maxRows = MAX_ROWS;
      }
      await new Repl(runner, signal, flags.fresh ?? false).loop();
    }),
  );
}

/** Reads statements from a terminal or a pipe, and runs each as soon as it is complete. */
class Repl implements Shell {
  private readonly interactive = process.stdin.isTTY;
  isTimed = this.interactive;
  hasQuit = false;
  private running: AbortController | undefined;
  /** Set while a stream is stopping in good order. */
  private cancelStream: (() => void) | undefined;
  private readonly onStopping = (cancel: () => void): void => void (this.cancelStream = cancel);

  constructor(
    readonly runner: Runner,
    private readonly stop: AbortSignal,
    private readonly fresh: boolean,
  ) {}

  get signal(): AbortSignal {
    return this.running?.signal ?? this.stop;
  }

  async loop(): Promise<void> {
    const input: Input =
      this.interactive && canShowStatus
        ? new Editor(new Completer(this.runner.session), () => this.interrupt())
        : new PlainInput(() => this.interrupt());
    const stopListening = onAbort(this.stop, () => input.close());
    try {
      while (!this.hasQuit) {
        const text = await input.read();
        if (text === null || this.stop.aborted) break;
        await this.attempt(() => (isCommand(text) ? runCommand(text, this) : this.run({ text })));
      }
    } finally {
      stopListening();
      input.close();
    }
    await this.runner.endJobs(this.interactive ? AbortSignal.abort() : this.stop);
    this.stop.throwIfAborted();
  }

  run(script: Script): Promise<void> {
    const { signal, isTimed: timed, onStopping, fresh } = this;
    return this.runner.run({ ...script, fresh }, { signal, timed, onStopping });
  }

  private async attempt(work: () => Promise<void>): Promise<void> {
    const running = (this.running = new AbortController());
    const stopListening = onAbort(this.stop, () => running.abort(this.stop.reason));
    try {
      await work();
    } catch (error) {
      if (error instanceof ClosedPipe || this.stop.aborted) throw error;
      if (error instanceof CancelledError || error === running.signal.reason) printNote("Cancelled.");
      else printError(error);
      if (!this.interactive) process.exitCode = EXIT.failure;
    } finally {
      stopListening();
      this.running = this.cancelStream = undefined;
    }
  }

  private interrupt(): boolean {
    this.cancelStream?.();
    this.running?.abort();
    return this.running !== undefined;
  }
}
