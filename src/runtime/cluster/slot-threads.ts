// The command line loads this before the engine, so it must import none of it.
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";

/** Only the profilers' flags are passed on. Others, such as --input-type, can keep a thread from starting. */
const THREAD_FLAGS = process.execArgv.filter((flag) => /^--(cpu|heap)-prof($|-(dir|interval)=)/.test(flag));

/**
 * V8 counts buffers towards a heap's limit, which for a slot's small heap means a full collection after every 8 MB of
 * batches. This raises that floor.
 */
const HEAP_FLOOR_MB = 96;
const HEAP_WAIT_MS = 20;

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
  const path = entry ?? createRequire(import.meta.url).resolve("#entry/slot-thread");
  setFlagsFromString(`--initial-old-space-size=${HEAP_FLOOR_MB}`);
  const thread = new Worker(path, { execArgv: THREAD_FLAGS });
  // While any flag differs, V8 refuses Node's own precompiled code, and a thread takes twice as long to start.
  if (waitForHeap(thread)) setFlagsFromString("--initial-old-space-size=0");
  thread.unref();
  return thread;
}

/** A thread fills in its limits just before it makes its heap, usually within a millisecond of its start. */
function waitForHeap(thread: Worker): boolean {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (let waitedMs = 0; waitedMs < HEAP_WAIT_MS; waitedMs++) {
    const hasLimits = (thread.resourceLimits?.maxOldGenerationSizeMb ?? 0) > 0;
    Atomics.wait(pause, 0, 0, 1);
    if (hasLimits) return true;
  }
  return false;
}
