import { on } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { GeneratorSetup } from "./generator-thread.js";
import type { Range } from "./range.js";

/** Each thread has this many ranges to work on, so that it stays busy while its last one is written. */
const RANGES_PER_THREAD = 2;

/** Deals the ranges out to one thread per core, and gives their results in the order of the ranges. */
export async function* generateOnThreads(
  ranges: readonly Range[],
  setup: GeneratorSetup,
  signal?: AbortSignal,
): AsyncGenerator<unknown> {
  const entry = createRequire(import.meta.url).resolve("#entry/generator-thread");
  const threads = Array.from(
    { length: Math.min(availableParallelism(), ranges.length) },
    () => new Worker(entry, { workerData: setup, execArgv: [] }),
  );
  try {
    const replies = threads.map((thread) => on(thread, "message", { signal }));
    for (let received = 0, sent = 0; received < ranges.length; received++) {
      const limit = Math.min(ranges.length, received + RANGES_PER_THREAD * threads.length);
      for (; sent < limit; sent++) threads[sent % threads.length].postMessage(ranges[sent]);
      const [result] = (await replies[received % threads.length].next()).value as [unknown];
      yield result;
    }
  } finally {
    await Promise.all(threads.map((thread) => thread.terminate()));
  }
}
