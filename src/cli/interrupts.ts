import { constants } from "node:os";
import { CancelledError, WeirError } from "../common/errors.js";

const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

export class Interrupted extends CancelledError {
  /** What a shell reports for a process that the signal killed. */
  readonly exitCode: number;

  constructor(
    readonly signal: NodeJS.Signals,
    /** A stream stopped in good order, and has said so. */
    readonly wasOrderly = false,
  ) {
    super(`Stopped by ${signal}.`);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Gives the next signal something to do in place of ending the process. */
export type OnNextSignal = (action: () => void) => void;

/** Turns the first signal into a cancellation, so that `work` can clean up. A second one ends the process at once. */
export async function untilInterrupted(
  work: (signal: AbortSignal, onNextSignal: OnNextSignal) => Promise<void>,
): Promise<void> {
  const controller = new AbortController();
  let actions: (() => void)[] = [];
  const stopListening = (): void => STOP_SIGNALS.forEach((name) => process.off(name, interrupt));
  const interrupt = (name: NodeJS.Signals): void => {
    const due = actions;
    actions = [];
    for (const action of due) action();
    controller.abort(new Interrupted(name));
    if (actions.length === 0) stopListening();
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);
  try {
    await work(controller.signal, (action) => void actions.push(action));
  } catch (error) {
    // A stream that failed to stop in good order must say why.
    const isFailure = error instanceof WeirError && !(error instanceof CancelledError);
    if (!controller.signal.aborted || isFailure) throw error;
    throw new Interrupted((controller.signal.reason as Interrupted).signal, actions.length > 0);
  } finally {
    stopListening();
  }
}
