import { constants } from "node:os";
import { CancelledError } from "../common/errors.js";

const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

export class Interrupted extends CancelledError {
  /** What a shell reports for a process that the signal killed. */
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(`Stopped by ${signal}.`);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Turns the first signal into a cancellation, so that `work` can clean up. A second one ends the process at once. */
export async function untilInterrupted(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stopListening = (): void => STOP_SIGNALS.forEach((name) => process.off(name, interrupt));
  const interrupt = (name: NodeJS.Signals): void => {
    stopListening();
    controller.abort(new Interrupted(name));
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);
  try {
    await work(controller.signal);
  } catch (error) {
    controller.signal.throwIfAborted();
    throw error;
  } finally {
    stopListening();
  }
}
