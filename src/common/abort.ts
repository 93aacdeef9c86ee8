import { CancelledError } from "./errors.js";

export function throwIfCancelled(signal: AbortSignal): void {
  if (signal.aborted) throw new CancelledError();
}

/** Calls `action` when the signal is aborted, or now if it has been. Returns a function that calls that off. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  if (signal.aborted) action();
  else signal.addEventListener("abort", action);
  return () => signal.removeEventListener("abort", action);
}
