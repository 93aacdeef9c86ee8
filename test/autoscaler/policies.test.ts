import { describe, expect, test } from "vitest";
import { autoscaler } from "../../src/options/autoscaler-options.js";
import { simulate } from "./simulation.js";

const applied = (job) => job.autoscaler.decisions().filter(({ outcome }) => outcome === "applied");
const aggregateTasks = (job) => job.rescales.map(({ tasks }) => tasks[1]);

describe("the utilization policy", () => {
  test.each([true, false])("scales up with rising load, when the source knows its lag: %s", async (knowsLag) => {
    const job = await simulate({ arrivals: (seconds) => Math.min(1000 + 50 * seconds, 20_000), noise: 0.1, knowsLag });
    await job.run(600);
    expect(job.rescales.length).toBeGreaterThan(2);
    expect(job.tasks[0]).toBeGreaterThanOrEqual(3);
    expect(job.tasks[1]).toBeGreaterThanOrEqual(11);
    expect(job.tasks[1]).toBeLessThanOrEqual(25);
    expect(job.lag).toBeLessThan(20_000);
  });

  test("sizes every vertex for a leap in one decision, and records why", async () => {
    const job = await (await simulate({ arrivals: () => 20_000 })).run(40);
    expect(job.rescales).toHaveLength(1);
    expect(Math.max(...job.busy)).toBeLessThanOrEqual(1);
    expect(job.lag).toBeLessThan(20_000);
    const [{ changes, reason, input }] = applied(job);
    expect(changes).toEqual(job.tasks.map((to, vertex) => ({ vertex, from: 1, to })));
    expect(reason).toMatch(/Vertex 1 is 100% busy with 1000 records\/s, should be able to take \d+, needs \d+\./);
    expect(input.vertices).toMatchObject([
      { splits: 32, lagGrowthPerSecond: 18_000, backPressured: expect.closeTo(0.8) },
      { inputs: [0], keyGroups: 128, busy: 1, lag: null },
    ]);
  });

  test("scales down with falling load, late and in steps", async () => {
    const job = await (await simulate({ arrivals: (seconds) => (seconds < 200 ? 30_000 : 500), noise: 0.1 })).run(600);
    const downs = job.rescales.filter(({ seconds }) => seconds >= 200);
    const steps = aggregateTasks(job).slice(-downs.length - 1);
    expect(downs[0].seconds).toBeGreaterThanOrEqual(230);
    for (let at = 1; at < steps.length; at++) expect(steps[at] / steps[at - 1]).toBeGreaterThanOrEqual(1 / 3);
    expect(steps).toEqual(steps.toSorted((a, b) => b - a));
    expect(job.tasks).toEqual([1, 1]);
  });

  test("sits out a dip that is shorter than the interval", async () => {
    const job = await simulate({ arrivals: (seconds) => (seconds % 100 < 80 ? 10_000 : 0) });
    await job.run(150);
    const settled = job.rescales.length;
    expect((await job.run(500)).rescales).toHaveLength(settled);
  });

  // Loads in steps of 7%, so that some lie on every threshold.
  const loads = Array.from({ length: 48 }, (_, step) => Math.round(1000 * 1.07 ** step));

  test.each([true, false])(
    "never flaps under steady load, when the source knows its lag: %s",
    async (knowsLag) => {
      for (const [seed, load] of loads.entries()) {
        const job = await (await simulate({ arrivals: () => load, noise: 0.3, seed, knowsLag })).run(600);
        for (const vertex of [0, 1]) {
          const tasks = [1, ...job.rescales.map((rescale) => rescale.tasks[vertex])];
          // It may overshoot to work off what piled up at the start, but what it gives back it never takes again.
          const moves = tasks.slice(1).map((to, at) => (to > tasks[at] ? "+" : to < tasks[at] ? "-" : ""));
          expect(moves.join(""), `${load} records/s: ${tasks}`).toMatch(/^\+*-{0,2}$/);
        }
        expect(job.lag, `${load} records/s`).toBeLessThan(10 * load);
      }
    },
    120_000,
  );

  test("keeps asking for slots that are short only while it needs them", async () => {
    const job = await simulate({ arrivals: (seconds) => (seconds < 60 ? 10_000 : 5000), slots: 4 });
    expect((await job.run(60)).wants.get(1)).toBeGreaterThan(4);
    expect((await job.run(400)).wants.get(1)).toBe(4);
  });

  test("only advises if told so, and keeps to the bounds", async () => {
    const settings = { "job.autoscaler.scaling.enabled": "false", "job.autoscaler.vertex.max-parallelism": "3" };
    const job = await (await simulate({ arrivals: () => 20_000, settings })).run(300);
    expect(job.rescales).toEqual([]);
    expect(job.autoscaler.decisions().at(-1)).toMatchObject({ outcome: "advised", changes: [{ to: 3 }, { to: 3 }] });
    expect(job.autoscaler.decisions().filter(({ outcome }) => outcome === "advised")).toHaveLength(100);
  });

  test("refuses a target outside its band", async () => {
    const settings = { "job.autoscaler.utilization.max": "0.5" };
    await expect(simulate({ arrivals: () => 0, settings })).rejects.toThrow("(0.7) must lie between");
  });
});

describe("the schedule policy", () => {
  const settings = {
    "job.autoscaler.policy": "schedule",
    "job.autoscaler.schedule": "Mon-Fri 08:00 = 8; 20:00 = 2; Sun 20:00:30 = 3",
  };

  test.each([
    ["2024-01-05T07:59:00Z", [2, 8]],
    ["2024-01-05T19:59:00Z", [8, 2]],
    ["2024-01-06T07:59:00Z", [2]],
    ["2024-01-07T19:59:00Z", [2, 3]],
    ["2024-01-08T07:59:00Z", [3, 8]],
  ])("from %s on gives %j", async (start, tasks) => {
    const job = await (await simulate({ arrivals: () => 0, settings, startMs: Date.parse(start) })).run(120);
    expect(aggregateTasks(job)).toEqual(tasks);
    expect(applied(job).at(-1).reason).toMatch(new RegExp(`^The schedule says '.* = ${tasks.at(-1)}'\\.$`));
  });

  test.each(["", "8 = 2", "24:00 = 2", "08:00 = 0", "Mon-Foo 08:00 = 2"])("refuses '%s'", (text) => {
    expect(() => autoscaler.schedule.read({ "job.autoscaler.schedule": text })).toThrow(
      "such as '08:00 = 8; 20:00 = 2'",
    );
  });
});

describe("a policy that is at fault changes nothing, and is asked again", () => {
  test.each([
    ["throws", () => JSON.parse("{"), /JSON/],
    ["rejects", () => Promise.reject(new Error("no metrics")), "The policy failed: no metrics."],
    ["hangs", () => new Promise(() => {}), "did not answer within 5000 ms"],
    ["gives a number", () => 4, "it answered 4, not { targets"],
    ["gives a Map", () => ({ targets: new Map([[0, 2]]) }), "it answered { targets: Map"],
    ["names no vertex", () => ({ targets: { 0: 2, 7: 2 } }), "the job has no vertex '7'"],
    ["wants no task", () => ({ targets: { 0: 2, 1: 0 } }), "its target for vertex 1 is 0"],
    ["wants NaN", () => ({ targets: { 1: NaN } }), "its target for vertex 1 is NaN"],
    ["spoils its input", (input) => ((input.vertices.length = 0), "done"), "it answered 'done'"],
  ])("if it %s", async (_, fault, reason) => {
    let decide = fault;
    const job = await (await simulate({ arrivals: () => 100, policy: { decide: (input) => decide(input) } })).run(30);
    const decisions = job.autoscaler.decisions();
    expect(decisions.length).toBeGreaterThan(2);
    for (const decision of decisions) {
      expect(decision).toMatchObject({ outcome: "failed", changes: [], input: { vertices: { length: 2 } } });
      expect(decision.reason).toMatch(reason);
    }
    expect([job.rescales, job.warnings.length]).toEqual([[], 1]);
    decide = () => ({ targets: { 1: 100_000 } });
    expect((await job.run(10)).tasks).toEqual([1, 128]);
  });

  test("and an answer that comes too late is dropped", async () => {
    const late = (_, timeUp) => new Promise((resolve) => (timeUp.onabort = () => resolve({ targets: { 1: 2 } })));
    const job = await (await simulate({ arrivals: () => 100, policy: { decide: late } })).run(30);
    expect([job.rescales, job.autoscaler.decisions()[0].outcome]).toEqual([[], "failed"]);
  });
});
