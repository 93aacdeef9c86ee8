import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PLANTED_BUGS } from "./planted-bugs.js";

const SEED = Number(process.env.WEIR_SEED ?? 1);
const RUNS = Number(process.env.WEIR_RUNS ?? 300);

function simulate(...args: (string | number)[]): Promise<string> {
  const command = [join(import.meta.dirname, "main.js"), ...args.map(String)];
  return new Promise((resolve, reject) =>
    // It exits with 1 on a violation, which its output tells of.
    execFile(process.execPath, command, { maxBuffer: 2 ** 28 }, (error, output) =>
      output ? resolve(output) : reject(error),
    ),
  );
}

test("no seed violates a checker, and every kind of fault strikes", { timeout: 0 }, async () => {
  const { seeds, violations, faults, events } = JSON.parse(await simulate("--seed", SEED, "--runs", RUNS, "--json"));
  expect(violations).toEqual([]);
  expect(seeds).toBe(RUNS);
  expect(Object.keys(faults).filter((kind) => faults[kind] === 0)).toEqual([]);
  expect(Object.keys(events)).toEqual(
    expect.arrayContaining([
      "rescale",
      "former leader fenced",
      "commit asked for again",
      "region restarted as lost-result",
    ]),
  );
});

test("a seed replays its run, in another process and whatever ran before it", async () => {
  const tracesOf = async (seed: number, runs: number) =>
    (await simulate("--seed", seed, "--runs", runs, "--trace")).replace(/.* of CPU\n$/, "").split(/^(?=Seed \d+$)/m);
  const [all, later] = [await tracesOf(1, 12), await tracesOf(5, 8)];
  expect(later).toEqual(all.slice(4));
  expect(new Set(later.map((trace) => trace.slice(trace.indexOf("\n")))).size).toBe(8);
  expect(later.join("").split("\n").length).toBeGreaterThan(1000);
});

test.each(Object.keys(PLANTED_BUGS))("the planted bug %s is caught", async (bug) => {
  const { violations } = JSON.parse(await simulate("--plant", bug, "--runs", 1000, "--json"));
  expect(violations).toMatchObject([{ checker: PLANTED_BUGS[bug].checker }]);
});
