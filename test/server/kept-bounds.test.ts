import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CheckpointStore } from "../../src/runtime/checkpoint/checkpoint-store.js";
import { KeptBounds } from "../../src/server/jobs/kept-bounds.js";
import { countingJob } from "../stream-runtime/support/stream-graphs.js";
import { temporaryDirectory } from "../support/sessions.js";

const FIXTURE = readFileSync(join(import.meta.dirname, "fixtures", "bounds-v1"), "utf8");

async function load({ text = FIXTURE, job = "a".repeat(32), parallelism = 1, fresh = false }) {
  const root = temporaryDirectory();
  const path = join(root, "job", "_bounds");
  mkdirSync(join(root, "job"));
  writeFileSync(path, text);
  const store = await CheckpointStore.open("job", { "execution.checkpointing.dir": root }, { fresh });
  onTestFinished(() => store.close());
  const graph = countingJob(parallelism, 1);
  const planned = { ...graph, vertices: graph.vertices.map((vertex) => ({ ...vertex, maxParallelism: 128 })) };
  const warnings = [];
  const bounds = await new KeptBounds(store, job, planned).load((message) => warnings.push(message));
  return { bounds, warnings: warnings.length, isKept: existsSync(path) };
}

test("bounds of version 1 are read", async () => {
  const bounds = new Map([[1, { lowerBound: 2, upperBound: 4 }]]);
  expect(await load({})).toEqual({ bounds, warnings: 0, isKept: true });
});

test.each([
  ["of another job", { job: "b".repeat(32) }, 0],
  ["of another plan", { parallelism: 2 }, 0],
  ["of a job that starts over", { fresh: true }, 0],
  ["that are damaged", { text: FIXTURE.slice(0, -9) }, 1],
])("bounds %s are dropped", async (_, change, warnings) => {
  expect(await load(change)).toEqual({ bounds: undefined, warnings, isKept: false });
});
