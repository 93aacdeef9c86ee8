import { expect, test } from "vitest";
import { Chaos } from "../../src/runtime/cluster/chaos.js";

/** The gaps between strikes, in virtual time. */
function gaps(count: number, seed: number, finishedAfter: (strikes: number) => number) {
  const chaos = Chaos.of({ "chaos.mean-time-between-failures": "100 ms", "chaos.seed": String(seed) })!;
  const times = [0];
  for (let nowMs = 0; times.length <= count;) {
    nowMs = chaos.strike(nowMs, finishedAfter(times.length), () => [() => times.push(nowMs)]);
  }
  return times.slice(1).map((atMs, index) => atMs - times[index]);
}

test("times are exponential with the given mean while the job advances", () => {
  const sample = gaps(5000, 1, (strikes) => strikes);
  expect(sample.reduce((a, b) => a + b) / sample.length / 100).toBeCloseTo(1, 1);
  expect(sample.filter((gap) => gap > 100).length / sample.length).toBeCloseTo(1 / Math.E, 1);
});

test("the seed fixes the times", () => {
  expect(gaps(5, 7, () => 0)).toEqual(gaps(5, 7, () => 0));
  expect(gaps(5, 7, () => 0)).not.toEqual(gaps(5, 8, () => 0));
});

test("strikes thin out while the job gets no further", () => {
  const [stuck, advancing] = [gaps(8, 1, () => 0), gaps(8, 1, (strikes) => strikes)];
  expect(stuck.map((gap, index) => Math.round(gap / advancing[index]))).toEqual([1, 1, 1, 1, 1, 2, 4, 8]);
});

test("a kind without victims waits for one and does not hold up the others", () => {
  const chaos = Chaos.of({ "chaos.mean-time-between-failures": "1 ms", "chaos.kind": "result, task" })!;
  const struck: string[] = [];
  chaos.strike(1e6, 0, (kind) => (kind === "task" ? [() => struck.push(kind)] : []));
  chaos.strike(1e6, 0, (kind) => [() => struck.push(kind)]);
  expect(struck).toEqual(["task", "result"]);
});
