import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fairShares } from "../../src/runtime/cluster/resources/fair-shares.js";
import { placeGroups } from "../../src/runtime/cluster/resources/place-groups.js";
import { ResourceManager } from "../../src/runtime/cluster/resources/resource-manager.js";

function clusterOf(...sizes: number[]) {
  const timers = new Set<() => void>();
  const resources = new ResourceManager({ after: (_, action) => (timers.add(action), () => timers.delete(action)) });
  sizes.forEach((slots, index) => resources.addTaskManager(`tm${index}`, slots));
  return { resources, timers, hostsOf: (slots: number[]) => slots.map((slot) => resources.locate(slot)?.taskManager) };
}

/** Runs `regions` regions of `width` slots, as many at once as it is let. */
class Batch {
  readonly running: number[][] = [];
  readonly heard: string[] = [];
  readonly patienceMs = 1000;

  constructor(
    private readonly resources: ResourceManager,
    public regions: number,
    private readonly width = 1,
    private readonly nextGroups?: string[],
  ) {
    this.declare([]);
  }

  get held() {
    return this.running.flat();
  }

  grant(slots: readonly number[]) {
    this.running.push([...slots]);
    this.regions--;
    this.declare([]);
  }

  warn = (message: string) => void this.heard.push(message);
  starve = (message: string) => void this.heard.push(`starved: ${message}`);
  finishOne = () => this.declare(this.running.shift() ?? []);

  private declare(returned: number[]) {
    const { regions, width, nextGroups } = this;
    const need = { total: (regions + this.running.length) * width, next: regions > 0 ? width : 0, nextGroups };
    this.resources.declare(this, need, returned);
  }
}

/** Changes what it holds only when it is told to `follow` its offer. */
class Stream {
  offered = 0;
  held: number[] = [];

  constructor(
    private readonly resources: ResourceManager,
    readonly need: { min: number; max: number; isReactive?: boolean },
  ) {
    resources.declareStream(this, need);
  }

  offer = (slots: number) => void (this.offered = slots);
  revoke = (slots: readonly number[]) => void (this.held = this.held.filter((slot) => !slots.includes(slot)));

  follow() {
    const count = this.offered < this.need.min ? 0 : this.offered;
    this.held = this.resources.acquire(this, new Map([["default", count]])).get("default")!;
    this.resources.keepOnly(this, new Set(this.held));
    return this;
  }
}

describe("fair shares", () => {
  const shares = (capacity: number, ...claims: number[][]) =>
    fairShares(
      claims.map(([min, max, held = 0]) => ({ min, max, held })),
      capacity,
    );

  test("what a modest claim leaves goes to the others", () => {
    expect(shares(10, [1, 2], [1, 99], [1, 99])).toEqual([2, 4, 4]);
  });

  test("a minimum is met in full or not at all, and a later claim may still fit", () => {
    expect(shares(6, [4, 4], [3, 9], [1, 9])).toEqual([4, 0, 2]);
  });

  test("an odd slot stays where it is", () => {
    expect(shares(5, [1, 9, 2], [1, 9, 3])).toEqual([2, 3]);
  });
});

describe("placing groups", () => {
  const place = (sizes: object, ...machines: number[][]) =>
    Object.fromEntries(placeGroups(new Map(Object.entries(sizes)), machines));

  test("groups get task managers of their own while there are any", () => {
    expect(place({ a: 1, b: 1 }, [0, 1], [2, 3])).toEqual({ a: [0], b: [2] });
    expect(place({ a: 1, b: 3 }, [0, 1, 2], [3, 4])).toEqual({ a: [3], b: [0, 1, 2] });
    expect(place({ a: 2, b: 2 }, [0, 1, 2], [3])).toEqual({ a: [0, 1], b: [3, 2] });
  });

  test("a region's slots come in the order of its groups", () => {
    const { resources, hostsOf } = clusterOf(4, 4);
    expect(hostsOf(new Batch(resources, 1, 4, ["a", "b", "a", "b"]).held)).toEqual(["tm0", "tm1", "tm0", "tm1"]);
  });

  test("a stream that shrinks leaves whole task managers idle", () => {
    const { resources } = clusterOf(2, 2, 2);
    const stream = new Stream(resources, { min: 1, max: 6 }).follow();
    resources.declareStream(stream, { min: 1, max: 2 });
    stream.follow();
    expect(resources.demand().taskManagers.map(({ usedSlots }) => usedSlots)).toEqual([2, 0, 0]);
  });
});

describe("jobs", () => {
  test("a stream that holds everything is asked to make room, and gets it back", () => {
    const { resources } = clusterOf(2, 2);
    const first = new Stream(resources, { min: 1, max: 128 }).follow();
    const second = new Stream(resources, { min: 1, max: 128 });
    expect([first.offered, second.offered]).toEqual([2, 0]);
    first.follow();
    expect(second.follow().held).toHaveLength(2);
    resources.endStream(second);
    expect(first.offered).toBe(4);
  });

  test("a batch gets room from an elastic stream, and cannot keep a stream from its share", () => {
    const { resources } = clusterOf(4);
    const stream = new Stream(resources, { min: 1, max: 4 }).follow();
    const batch = new Batch(resources, 100);
    expect(resources.waitingFor(batch)).toBe("The job waits for 1 slot, until other jobs give up some of the 4.");
    stream.follow();
    expect([stream.held.length, batch.held.length]).toEqual([2, 2]);
    resources.endStream(stream);
    const later = new Stream(resources, { min: 2, max: 2 });
    batch.finishOne();
    batch.finishOne();
    expect([later.offered, batch.held.length]).toEqual([2, 2]);
  });

  test("short tasks keep their half beside long ones", () => {
    const { resources } = clusterOf(4);
    const [long, short] = [new Batch(resources, 100), new Batch(resources, 100)];
    long.finishOne();
    long.finishOne();
    for (let round = 0; round < 20; round++) short.finishOne();
    expect([long.held.length, short.held.length]).toEqual([2, 2]);
  });

  test("a stream that runs is not evicted for an older one that lost its slots", () => {
    const { resources } = clusterOf(2, 2);
    const [older, newer] = [0, 1].map(() => new Stream(resources, { min: 2, max: 2 }).follow());
    resources.removeTaskManager("tm0");
    expect([older.held, older.offered, newer.offered]).toEqual([[], 0, 2]);
  });

  test("a job that cannot be served says why, lets others pass, and runs out of patience", () => {
    const { resources, timers } = clusterOf(2);
    const wide = new Batch(resources, 1, 3);
    expect(new Batch(resources, 1).held).toHaveLength(1);
    for (const timer of timers) timer();
    const reason = "The job waits for 3 slots, but the cluster has only 2. Start a task manager.";
    expect(wide.heard).toEqual([reason, `starved: ${reason}`]);
    resources.addTaskManager("late", 2);
    expect([wide.held.length, timers.size]).toEqual([3, 0]);
  });

  test("nobody is warned about slots that a provider will bring", () => {
    const { resources } = clusterOf();
    resources.providedSlots = 2;
    const [narrow, wide] = [new Batch(resources, 1, 2), new Batch(resources, 1, 3)];
    expect([narrow.heard, resources.waitingFor(narrow)]).toEqual([
      [],
      expect.stringContaining("asked for have started"),
    ]);
    expect(wide.heard).toEqual(["The job waits for 3 slots, but 'slotmanager.number-of-slots.max' is 2."]);
  });

  test("providers are told all that jobs want, but not a reactive job's appetite", () => {
    const { resources } = clusterOf();
    new Batch(resources, 5);
    new Stream(resources, { min: 1, max: 3 });
    new Stream(resources, { min: 2, max: 128, isReactive: true });
    expect(resources.demand()).toEqual({ wantedSlots: 10, totalSlots: 0, freeSlots: 0, taskManagers: [] });
  });
});

test("whatever happens, no slot is held twice, and batches finish once the streams follow their offers", () => {
  const size = fc.integer({ min: 1, max: 4 });
  const kinds = fc.constantFrom("add", "remove", "batch", "stream", "finish", "follow", "end");
  const property = fc.property(fc.array(fc.tuple(kinds, size, size), { maxLength: 60, size: "max" }), (steps) => {
    const { resources } = clusterOf();
    const [batches, streams, machines]: [Batch[], Stream[], string[]] = [[], [], []];
    for (const [step, [kind, a, b]] of steps.entries()) {
      if (kind === "add") resources.addTaskManager(machines[machines.push(`tm${step}`) - 1], a);
      if (kind === "remove" && a <= machines.length) resources.removeTaskManager(machines.splice(a - 1, 1)[0]);
      if (kind === "batch") batches.push(new Batch(resources, a, b));
      if (kind === "stream") streams.push(new Stream(resources, { min: Math.min(a, b), max: a + b }));
      if (kind === "finish") batches.at(-a)?.finishOne();
      if (kind === "follow") streams.at(-a)?.follow();
      if (kind === "end" && a <= streams.length) resources.endStream(streams.splice(a - 1, 1)[0]);
      const held = [...batches, ...streams].flatMap((job) => job.held).filter((slot) => resources.locate(slot));
      const { totalSlots, freeSlots } = resources.demand();
      expect([new Set(held).size, held.length]).toEqual([totalSlots - freeSlots, totalSlots - freeSlots]);
      const promised = streams.reduce((sum, { offered, held }) => sum + Math.max(0, offered - held.length), 0);
      expect(promised).toBeLessThanOrEqual(freeSlots);
    }
    const needed = streams.reduce((sum, { need }) => sum + need.min, 4);
    resources.addTaskManager("last", Math.max(1, needed - resources.demand().totalSlots));
    for (let round = 0; round < 200 && batches.some((job) => job.regions + job.running.length > 0); round++) {
      for (const stream of streams) stream.follow();
      for (const batch of batches) batch.finishOne();
    }
    expect(batches.filter((job) => job.regions > 0)).toHaveLength(0);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("10,000 slots on as many task managers serve 50,000 tasks beside a stream", () => {
  const { resources } = clusterOf(...new Array<number>(10_000).fill(1));
  const stream = new Stream(resources, { min: 1, max: 10_000 }).follow();
  const batch = new Batch(resources, 50_000);
  expect([stream.follow().held.length, batch.held.length]).toEqual([5000, 5000]);
  while (batch.running.length > 0) batch.finishOne();
  expect([batch.regions, stream.offered]).toEqual([0, 10_000]);
});
