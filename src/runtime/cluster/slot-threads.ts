// The command line loads this before the engine, so it must import none of it.
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";

/** Only the profilers' flags are passed on. Others, such as --input-type, can keep a thread from starting. */
const THREAD_FLAGS = process.execArgv.filter((flag) => /^--(cpu|heap)-prof($|-(dir|interval)=)/.test(flag));

/**
 * V8 counts buffers towards a heap's limit, which for a slot's small heap means a full collection after every 8 MB of
 * batches. This raises that floor. It is read when a thread starts, so the heap of the calling program is not affected.
 */
const HEAP_FLOOR_FLAG = "--initial-old-space-size=96";

let spare: Worker | undefined;

/** Starts the first slot's thread, which takes about as long to load as the engine does. */
export function startSpareThread(): void {
  const forget = (): void => (spare = undefined);
  spare = takeSlotThread().on("error", forget).on("exit", forget);
}

/** A thread that waits to be sent its `SlotThreadData`. It does not keep the process alive. */
export function takeSlotThread(entry?: string): Worker {
  if (spare !== undefined && entry === undefined) {
    const thread = spare;
    spare = undefined;
    return thread;
  }
  setFlagsFromString(HEAP_FLOOR_FLAG);
  const path = entry ?? createRequire(import.meta.url).resolve("#entry/slot-thread");
  const thread = new Worker(path, { execArgv: THREAD_FLAGS });
  thread.unref();
  return thread;
}
