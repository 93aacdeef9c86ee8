import { describe, expect, test } from "vitest";
import { AdaptiveScheduler } from "../../src/runtime/cluster/adaptive/adaptive-scheduler.js";
import { choicesOf } from "../../src/runtime/cluster/adaptive/choices.js";
import { initialRequirements, withChanges } from "../../src/runtime/cluster/adaptive/requirements.js";
import { counter, graphOf, source } from "../stream-runtime/support/stream-graphs.js";

const graph = graphOf({ a: source(2, {}), b: { ...counter(2), slotSharingGroup: "sink" } }, ["a key-group b"]);

const between = (...bounds: number[][]) =>
  new Map(bounds.map(([lowerBound, upperBound], id) => [id, { lowerBound, upperBound }]));

describe("choosing a parallelism", () => {
  const best = (slots: number, ...bounds: number[][]) => {
    const scale = choicesOf(graph, between(...bounds)).best(slots);
    return scale && [...scale.parallelism.values()];
  };

  test("groups rise together", () => {
    expect([1, 2, 3, 4, 9].map((slots) => best(slots, [1, 2], [1, 2]))).toEqual([null, [1, 1], [2, 1], [2, 2], [2, 2]]);
  });

  test("a group's bounds leave the rest to the other", () => {
    expect([best(10, [1, 2], [1, 99]), best(10, [7, 99], [1, 99]), best(7, [7, 9], [1, 9])]).toEqual([
      [2, 8],
      [7, 3],
      null,
    ]);
  });

  test("the schedulers differ in their bounds", () => {
    const boundsOf = (kind: string) => Object.values(initialRequirements(graph, kind as never).get(0)!).join("-");
    expect(["default", "adaptive", "reactive"].map(boundsOf)).toEqual(["2-2", "1-2", "1-128"]);
  });

  test("bounds are checked, and -1 stands for the extremes", () => {
    const change = (...bounds: number[][]) => withChanges(graph, new Map(), between(...bounds));
    expect(change([-1, -1])).toEqual(between([1, 128]));
    expect(() => change([3, 2])).toThrow("'a' cannot have the bounds 3 and 2: the lower bound is above the upper one");
    for (const bad of [0, 1.5, 129, NaN]) expect(() => change([1, bad])).toThrow("whole numbers from 1 to 128");
    expect(() => change([1, 1], [1, 1], [1, 1])).toThrow("no vertex 2");
  });
});

describe("the scheduler, in virtual time", () => {
  /** A job of two groups that wants 4 slots. Commands come back as text. */
  function schedule(more = {}) {
    let nowMs = 0;
    const timing = {
      waitTimeoutMs: 9000,
      submissionStabilizationMs: 100,
      executingStabilizationMs: 500,
      cooldownMs: 1000,
    };
    const rules = { ...timing, canRescale: true, ...more };
    const scheduler = new AdaptiveScheduler(choicesOf(graph, between([1, 2], [1, 2])), rules, () => nowMs);
    const describe = ({ kind, need, scale, rescale }) =>
      [kind, need && `${need.min}-${need.max}`, scale && [...scale.parallelism.values()].join(), rescale?.reason]
        .filter(Boolean)
        .join(" ");
    const send = (kind: string, more = {}) => scheduler.handle({ kind, ...more } as never).map(describe as never);
    expect(send("clock")).toEqual(["declare 2-4"]);
    return {
      scheduler,
      send,
      at: (timeMs: number) => ((nowMs = timeMs), send("clock")),
      offer: (slots: number) => send("offer", { slots, hasLost: false }),
      lose: (slots: number) => send("offer", { slots, hasLost: true }),
      require: (...bounds: number[][]) =>
        send("require", { choices: choicesOf(graph, between(...bounds)), reason: "asked" }),
      handOver: () => [...send("prepared"), ...send("stopped")],
    };
  }

  test("waits with 0 slots, runs on 2, takes 4 after a checkpoint, and shrinks when some are lost", () => {
    const { send, at, offer, lose, handOver } = schedule();
    expect([offer(0), at(5000), offer(2), at(5099), at(5100)]).toEqual([[], [], [], [], ["start 1,1"]]);
    expect([offer(4), at(6099), at(6100)]).toEqual([[], [], ["prepare 2,2"]]);
    expect(handOver()).toEqual(["suspend", "start 2,2 more slots are available"]);
    expect([lose(2), send("stopped")]).toEqual([["abandon"], ["start 1,1 a task manager was lost"]]);
  });

  test("gives up if too few slots come", () => {
    const { scheduler, at, offer } = schedule();
    expect([offer(1), scheduler.wakeMs, at(9000), offer(4)]).toEqual([[], 9000, ["give-up"], []]);
  });

  test("waits for the rest before it rescales to less than it wants, and ignores a blip", () => {
    const { scheduler, at, offer } = schedule();
    expect([offer(4), at(2000), offer(3), at(2400), offer(4)]).toEqual([["start 2,2"], [], [], [], []]);
    expect(scheduler.wakeMs).toBe(Infinity);
    expect([offer(3), at(2800), offer(2), at(2900)]).toEqual([[], [], [], ["prepare 1,1"]]);
  });

  test("replaces lost slots if it can, without stopping the other regions", () => {
    const { offer, lose } = schedule();
    expect([offer(4), lose(4)]).toEqual([["start 2,2"], ["replace-lost"]]);
  });

  test("after replacing lost slots, it takes no more until it has heard what the offer has become", () => {
    const { scheduler, at, offer, lose } = schedule({ cooldownMs: 0 });
    expect([offer(2), at(100), offer(4)]).toEqual([[], ["start 1,1"], ["prepare 2,2"]]);
    expect([lose(4), scheduler.wakeMs]).toEqual([["discard-prepared", "replace-lost"], 100]);
    expect([offer(3), at(600)]).toEqual([[], ["prepare 2,1"]]);
  });

  test("a loss calls off a rescale that is under way", () => {
    const { send, at, offer, lose } = schedule();
    const prepare = (atMs: number) => (offer(4), at(atMs));
    expect([offer(2), at(100), prepare(1100)]).toEqual([[], ["start 1,1"], ["prepare 2,2"]]);
    expect([lose(2), send("prepared")]).toEqual([["discard-prepared", "replace-lost"], []]);
    expect([prepare(2100), send("prepared")]).toEqual([["prepare 2,2"], ["suspend"]]);
    expect([lose(2), send("stopped")]).toEqual([["discard-prepared", "abandon"], ["start 1,1"]]);
  });

  test("follows new requirements, but not a lower bound that it cannot meet", () => {
    const { at, offer, require, handOver } = schedule();
    expect([offer(4), at(1000)]).toEqual([["start 2,2"], []]);
    expect([require([3, 3], [3, 3]), at(60_000)]).toEqual([["declare 4-6"], []]);
    expect([require([1, 1], [1, 3]), handOver()]).toEqual([
      ["prepare 1,3", "declare 2-4"],
      ["suspend", "start 1,3 asked"],
    ]);
  });

  test("a job that cannot rescale asks for exactly what it runs on", () => {
    const { at, offer } = schedule({ canRescale: false });
    expect([offer(2), at(100), offer(4), at(60_000)]).toEqual([[], ["start 1,1", "declare 2-2"], [], []]);
  });
});
