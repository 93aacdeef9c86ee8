import { setTimeout } from "node:timers/promises";
import { MAX_TIMER_MS } from "../common/timer.js";
import type { StreamSink } from "./stream-connector.js";

const nothing = (): Promise<void> => Promise.resolve();

/** The coordinator's half of a sink whose writers publish by themselves. */
export const NOTHING_TO_COMMIT: Pick<StreamSink, "commit" | "discard" | "close"> = {
  commit: nothing,
  discard: nothing,
  close: nothing,
};

/** Rejects when the signal is aborted, so that a task that was stopped is never taken for one that reached its end. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return setTimeout(Math.min(ms, MAX_TIMER_MS), undefined, { signal });
}

export async function unlessAborted<T>(pending: Promise<T>, signal: AbortSignal): Promise<T> {
  let stop = (): void => undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      stop = () => reject(signal.reason as Error);
      pending.then(resolve, reject);
      if (signal.aborted) stop();
      else signal.addEventListener("abort", stop);
    });
  } finally {
    signal.removeEventListener("abort", stop);
  }
}
