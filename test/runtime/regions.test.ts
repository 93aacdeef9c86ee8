import fc from "fast-check";
import { expect, test } from "vitest";
import { buildRegions, slotsNeeded } from "../../src/planner/regions.js";
import { anyShape } from "./support/random-shape.js";
import { type NamedShape, shape } from "./support/shape.js";

const regionsOf = (job: NamedShape) =>
  buildRegions(job).map(({ tasks }) => tasks.map(({ vertex, subtask }) => job.names[vertex] + subtask).join(" "));

test("regions hold subtasks, not vertices", () => {
  expect(regionsOf(shape({ a: 2, b: 2 }, ["a pipelined forward b"]))).toEqual(["a0 b0", "a1 b1"]);
  expect(regionsOf(shape({ a: 2, b: 2 }, ["a pipelined hash b"]))).toEqual(["a0 a1 b0 b1"]);
  expect(regionsOf(shape({ b: 2, a: 2 }, ["a blocking hash b"]))).toEqual(["a0", "a1", "b0", "b1"]);
});

test("regions that would wait for each other are merged", () => {
  expect(regionsOf(shape({ a: 2, b: 2 }, ["a pipelined forward b", "a blocking hash b"]))).toEqual(["a0 a1 b0 b1"]);
  const detour = shape({ a: 1, b: 1, c: 1, d: 1 }, [
    "a pipelined forward c",
    "a blocking forward b",
    "b blocking forward c",
    "c blocking forward d",
  ]);
  expect(regionsOf(detour)).toEqual(["a0 b0 c0", "d0"]);
});

test("a region needs the sum over its sharing groups of their highest parallelism", () => {
  const edges = ["a pipelined hash b", "b pipelined hash c"];
  expect(slotsNeeded(buildRegions(shape({ a: 2, b: 4, c: 3 }, edges)))).toBe(4);
  expect(slotsNeeded(buildRegions(shape({ a: 2, b: 4, c: [3, "sink"] }, edges)))).toBe(7);
  expect(slotsNeeded(buildRegions(shape({ a: 9, b: 9 }, ["a blocking hash b"])))).toBe(1);
});

test("wide shuffles and long chains are within reach", () => {
  expect(buildRegions(shape({ a: 30_000, b: 30_000 }, ["a blocking hash b"]))).toHaveLength(60_000);
  const vertices = Array.from({ length: 30_000 }, (_, id) => ({ id, parallelism: 1, slotSharingGroup: "default" }));
  const edges = vertices
    .slice(1)
    .map(({ id }) => ({ id, from: id, to: id - 1, exchange: "pipelined", distribution: { kind: "forward" } }) as const);
  expect(buildRegions({ vertices, edges })).toHaveLength(1);
});

test("two tasks share a region exactly when each waits for the other, and producers come first", () => {
  const property = fc.property(anyShape, (job) => {
    const tasks = buildRegions(job).flatMap(({ id, tasks }) => tasks.map((task) => ({ ...task, region: id })));
    expect(tasks).toHaveLength(job.vertices.reduce((sum, vertex) => sum + vertex.parallelism, 0));
    const feeds = (a, b, exchange?: string) =>
      job.edges.some(
        (edge) =>
          edge.from === a.vertex &&
          edge.to === b.vertex &&
          (edge.distribution.kind !== "forward" || a.subtask === b.subtask) &&
          edge.exchange === (exchange ?? edge.exchange),
      );
    const waits = tasks.map((a) => tasks.map((b) => a === b || feeds(b, a) || feeds(a, b, "pipelined")));
    for (const via of tasks.keys()) {
      for (const row of waits) for (const to of tasks.keys()) row[to] ||= row[via] && waits[via][to];
    }
    const wrong = tasks.flatMap((a, i) =>
      tasks.filter(
        (b, j) => (a.region === b.region) !== (waits[i][j] && waits[j][i]) || (waits[i][j] && a.region < b.region),
      ),
    );
    expect(wrong).toEqual([]);
    expect(buildRegions({ vertices: job.vertices.toReversed(), edges: job.edges.toReversed() })).toEqual(
      buildRegions(job),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
