import { cachedDataVersionTag } from "node:v8";
import { expect, test, vi } from "vitest";
import { noteBatchJob, noteThreadStart } from "../../src/runtime/cluster/compiler-pace.js";

test.runIf(process.versions.node.startsWith("20."))("V8's flags differ only during a series of batch jobs", () => {
  vi.useFakeTimers();
  // The tag is a hash of the flags.
  const usual = cachedDataVersionTag();
  const steps = [noteBatchJob, noteBatchJob, noteThreadStart, noteBatchJob, vi.runAllTimers, noteBatchJob];
  const differs = steps.map((step) => {
    step();
    return cachedDataVersionTag() !== usual;
  });
  vi.useRealTimers();
  expect(differs).toEqual([false, true, false, true, false, false]);
});
