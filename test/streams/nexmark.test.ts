import { join } from "node:path";
import { expect, test } from "vitest";
import { countOf, eventsOf } from "../../bench/nexmark/events.js";
import { Launched, ROOT } from "../support/processes.js";

test("Nexmark's events depend on the seed alone, and come in the usual shares", () => {
  const bids = (seed) => [...eventsOf("bid", 1003, seed)];
  expect(bids(1)).toEqual(bids(1));
  expect(bids(2)).not.toEqual(bids(1));
  const tables = ["person", "auction", "bid"];
  expect(tables.map((table) => [...eventsOf(table, 1003, 1)].length)).toEqual([21, 62, 920]);
  expect(tables.map((table) => countOf(table, 1003))).toEqual([21, 62, 920]);
});

test("the Nexmark benchmark runs without Flink, and then claims no check", async () => {
  const args = [join(ROOT, "dist", "bench", "main.js"), ..."nexmark --events 5000 --queries q5 --weir-only".split(" ")];
  const { code, stdout, stderr } = await new Launched(process.execPath, args).finish();
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^q5 +hot items +\d+ +\d+ +unchecked$/m);
});
