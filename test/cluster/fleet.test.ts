import fc from "fast-check";
import { expect, test } from "vitest";
import { Fleet, type FleetLimits } from "../../src/runtime/cluster/providers/fleet.js";

const LIMITS: FleetLimits = {
  slotsEach: 2,
  minSlots: 0,
  maxSlots: 8,
  idleTimeoutMs: 30_000,
  registrationTimeoutMs: 300_000,
  adoptionTimeoutMs: 10_000,
  retryIntervalMs: 1000,
};

/** A cluster manager and a job manager, in which things happen when the test says so. */
class World {
  nowMs = 0;
  wantedSlots = 0;
  stopsWork = true;
  readonly provided = new Map<string, { ended?: boolean; detail?: string }>();
  readonly registered = new Map<string, { slots: number; idle: boolean }>();
  fleet: Fleet;
  private count = 0;

  constructor(private readonly limits: Partial<FleetLimits> = {}) {
    this.changeLeader();
  }

  changeLeader() {
    this.fleet = new Fleet({ ...LIMITS, ...this.limits }, () => `t${++this.count}`);
    this.registered.clear();
  }

  register(...ids: string[]) {
    for (const id of ids) this.registered.set(id, { slots: 2, idle: true });
  }

  step(afterMs = 0, { listing = true } = {}) {
    this.nowMs += afterMs;
    const entries = (map) => [...map].map(([id, rest]) => ({ id, ...rest }));
    const demand = { wantedSlots: this.wantedSlots, taskManagers: entries(this.registered) };
    return this.fleet.step(this.nowMs, demand, listing ? entries(this.provided) : undefined).map((command) => {
      if (command.kind === "start") {
        this.provided.set(command.id, {});
        return `start ${command.id}`;
      }
      this.registered.delete(command.id);
      if (this.stopsWork) this.provided.delete(command.id);
      return `stop ${command.id}: ${command.reason ?? "again"}`;
    });
  }
}

function worldWanting(wantedSlots: number, limits?: Partial<FleetLimits>) {
  return Object.assign(new World(limits), { wantedSlots });
}

test("starts what is missing, counting those that are pending and those that others started", () => {
  const world = worldWanting(5);
  world.register("by-hand");
  expect(world.step()).toEqual(["start t1", "start t2"]);
  expect(world.step(5000)).toEqual([]);
  world.wantedSlots = 7;
  expect(world.step()).toEqual(["start t3"]);
});

test("stays between the minimum and the maximum", () => {
  const world = worldWanting(0, { minSlots: 1, maxSlots: 5 });
  expect(world.step()).toEqual(["start t1"]);
  world.register("t1");
  expect([world.step(), world.step(1e6)]).toEqual([[], []]);
  world.wantedSlots = 1000;
  expect(world.step()).toEqual(["start t2"]);
});

test("stops only its own idle task managers, once they have been spare for the whole timeout", () => {
  const world = worldWanting(6);
  world.step();
  world.register("t1", "t2", "t3", "by-hand");
  world.registered.get("t1").idle = false;
  world.wantedSlots = 1;
  expect([world.step(), world.step(29_000)]).toEqual([[], []]);
  world.wantedSlots = 8;
  expect(world.step(500)).toEqual([]);
  world.wantedSlots = 1;
  expect([world.step(500), world.step(29_000)]).toEqual([[], []]);
  expect(world.step(1000)).toEqual(["stop t2: no job needs it", "stop t3: no job needs it"]);
});

test("gives up a pending task manager before an idle one", () => {
  const world = worldWanting(4);
  world.step();
  world.register("t1");
  world.wantedSlots = 2;
  expect([world.step(), world.step(30_000)]).toEqual([[], ["stop t2: no job needs it"]]);
});

test("replaces a lost task manager at once, and one that never registers after its timeout", () => {
  const world = worldWanting(2);
  world.step();
  world.register("t1");
  world.step();
  world.registered.clear();
  expect(world.step()).toEqual(["stop t1: it was lost", "start t2"]);
  world.provided.set("t2", { detail: "ImagePullBackOff" });
  expect(world.step(299_000)).toEqual([]);
  expect(world.step(1000)).toEqual(["stop t2: it did not register in time (ImagePullBackOff)"]);
  expect(world.step(1000)).toEqual(["start t3"]);
});

test("one that registers and dies between two steps is lost, which is no reason to back off", () => {
  const world = worldWanting(2);
  world.step();
  world.fleet.noteRegistration("t1");
  world.provided.set("t1", { ended: true });
  expect(world.step()).toEqual(["stop t1: it was lost", "start t2"]);
});

test("after failures it tries one at a time, ever more slowly, until one registers", () => {
  const world = worldWanting(8);
  world.step();
  const waits = [];
  for (let round = 0; round < 8; round++) {
    for (const id of world.provided.keys()) {
      if (round % 2 === 0) world.provided.set(id, { ended: true });
      else world.fleet.startFailed(world.nowMs, id, "no quota");
    }
    const failedAtMs = world.nowMs;
    world.step();
    while (world.provided.size === 0) world.step(1000);
    expect(world.provided.size).toBe(1);
    waits.push((world.nowMs - failedAtMs) / 1000);
  }
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  world.register(...world.provided.keys());
  expect(world.step()).toHaveLength(3);
});

test("a new leader looks first, adopts those that come back, and replaces the rest", () => {
  const world = worldWanting(6);
  world.step();
  world.changeLeader();
  world.provided.set("t3", { ended: true, detail: "OOMKilled" });
  expect(world.step(0, { listing: false })).toEqual([]);
  expect(world.step()).toEqual(["stop t3: it ended (OOMKilled)", "start t4"]);
  world.register("t1", "t4");
  expect(world.step(10_000)).toEqual(["stop t2: it did not register in time", "start t5"]);
});

test("one that cannot be stopped is asked again, and takes up room", () => {
  const world = worldWanting(2, { maxSlots: 2, idleTimeoutMs: 0 });
  world.step();
  Object.assign(world, { wantedSlots: 0, stopsWork: false });
  expect(world.step()).toEqual(["stop t1: no job needs it"]);
  Object.assign(world, { wantedSlots: 2, stopsWork: true });
  expect([world.step(1000), world.step(4000), world.step()]).toEqual([[], ["stop t1: again"], ["start t2"]]);
});

test("after any history it keeps to the maximum, and settles on exactly what is wanted", () => {
  const events = fc.tuple(fc.constantFrom("want", "register", "crash", "vanish", "leader", "wait"), fc.nat(12));
  fc.assert(
    fc.property(fc.array(events, { size: "medium" }), (history) => {
      const world = new World();
      for (const [kind, number] of history) {
        const id = [...world.provided.keys()][number % 4];
        if (kind === "want") world.wantedSlots = number;
        if (kind === "leader") world.changeLeader();
        if (kind === "register" && id && !world.provided.get(id).ended) world.register(id);
        if (kind === "crash" && id) world.provided.set(id, { ended: true });
        if (kind === "vanish") world.provided.delete(id);
        if (kind === "crash" || kind === "vanish") world.registered.delete(id);
        world.step(kind === "wait" ? 3 ** number : 100, { listing: number % 3 > 0 });
        expect(world.provided.size).toBeLessThanOrEqual(4);
      }
      for (let round = 0; round < 6; round++) {
        world.step(30_000);
        world.register(...world.provided.keys());
      }
      expect(world.provided.size).toBe(Math.ceil(Math.min(world.wantedSlots, 8) / 2));
    }),
    { seed: 1, numRuns: 300 },
  );
});
