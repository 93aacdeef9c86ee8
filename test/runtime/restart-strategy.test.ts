import { expect, test } from "vitest";
import { createRestartStrategy } from "../../src/runtime/scheduler/restart-strategy.js";

type Variation = { random?: number; failure?: (index: number) => object };

/** The delay after a failure at each of these times, or `null` where the strategy gives up. */
function delays(type: string | undefined, options, times: number[], { random = 0.5, failure }: Variation = {}) {
  const entries = Object.entries(options).map(([key, value]) => [`restart-strategy.${type}.${key}`, value]);
  const settings = Object.fromEntries(type === undefined ? [] : [["restart-strategy.type", type], ...entries]);
  const strategy = createRestartStrategy(settings, () => random);
  return times.map((atMs, index) => {
    const decision = strategy({ atMs, culprit: 0, injected: false, ...failure?.(index) });
    return decision.kind === "restart" ? decision.delayMs : null;
  });
}

test("by default, only a task that keeps failing ends the job", () => {
  const times = [0, 1, 2, 3];
  expect(delays(undefined, {}, times)).toEqual([0, 50, 200, null]);
  expect(delays(undefined, {}, times, { failure: (culprit) => ({ culprit }) })).toEqual([0, 0, 0, 0]);
  expect(delays(undefined, {}, times, { failure: () => ({ injected: true }) })).toEqual([0, 0, 0, 0]);
});

test.each(["none", "off", "Disable"])("%s gives up at once", (type) => {
  expect(delays(type, {}, [0])).toEqual([null]);
});

test("fixed-delay allows so many restarts, rehearsed or not", () => {
  expect(delays("fixed-delay", {}, [0, 1e9])).toEqual([1000, null]);
  const failure = () => ({ injected: true });
  expect(delays("fixed-delay", { attempts: "2", delay: "5 ms" }, [0, 1, 2], { failure })).toEqual([5, 5, null]);
});

test("failure-rate forgets failures that have left the interval", () => {
  const options = { "max-failures-per-interval": "2", "failure-rate-interval": "10 s", delay: "1 ms" };
  expect(delays("failure-rate", options, [0, 6000, 12_000, 18_000, 19_000])).toEqual([1, 1, 1, 1, null]);
});

test("exponential-delay grows to its limit, and starts over after a quiet time", () => {
  const options = { "backoff-multiplier": "2", "max-backoff": "5 s", "reset-backoff-threshold": "1 min" };
  const times = [0, 10_000, 20_000, 30_000, 40_000, 105_000];
  expect(delays("exponential-delay", options, times)).toEqual([1000, 2000, 4000, 5000, 5000, 1000]);
});

test("exponential-delay counts failures before the pending restart as one attempt", () => {
  const options = { "attempts-before-reset-backoff": "2" };
  expect(delays("exponential-delay", options, [0, 400, 900, 2000, 9000])).toEqual([1000, 600, 100, 1500, null]);
});

test("exponential-delay jitters, but not below the first wait", () => {
  expect(delays("exponential-delay", { "jitter-factor": "0.25" }, [0, 5000], { random: 0 })).toEqual([1000, 1125]);
});
