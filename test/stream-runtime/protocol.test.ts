import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MemoryPool } from "../../src/data/memory.js";
import { CheckpointCoordinator } from "../../src/runtime/checkpoint/coordinator.js";
import { StreamLayout } from "../../src/runtime/cluster/stream/stream-layout.js";
import { StreamMonitor } from "../../src/runtime/cluster/stream/stream-monitor.js";
import { TaskManager } from "../../src/runtime/cluster/task-manager.js";
import { InputChannel, OutputChannel } from "../../src/runtime/exchange/channel.js";
import { OUTAGE_MS, rideOutOutages } from "../../src/runtime/scheduler/restart-strategy.js";
import { ChannelInput } from "../../src/runtime/tasks/stream/channel-input.js";
import { poolOf } from "../runtime/support/stepped-job.js";
import { counter, graphOf, source } from "./support/stream-graphs.js";

describe("the coordinator, in virtual time", () => {
  /** Two tasks, of which the second has the sink. Commands come back as text. */
  function coordinate(plan = {}) {
    let nowMs = 0;
    const defaults = { tasks: 2, sinkTasks: [1], firstId: 1, intervalMs: 1000, minPauseMs: 0, timeoutMs: 5000 };
    const coordinator = new CheckpointCoordinator({ ...defaults, ...plan }, () => nowMs);
    const describe = (command) =>
      [command.kind, command.round?.id, command.kind === "trigger" ? command.round.purpose : command.outcome]
        .filter(Boolean)
        .join(" ");
    const send = (kind: string, more = {}) => coordinator.handle({ kind, ...more } as never).map(describe);
    const at = (timeMs: number) => ((nowMs = timeMs), send("clock"));
    const complete = (id: number) => [
      ...[0, 1].flatMap((task) => send("acknowledged", { task, id })),
      ...send("committed"),
    ];
    return { coordinator, send, at, complete, start: () => send("started", { tasks: [0, 1] }) };
  }

  test("begins once every task runs, and keeps to the interval and the pause", () => {
    const { coordinator, send, at, complete } = coordinate({ minPauseMs: 300 });
    expect(send("started", { tasks: [0] })).toEqual([]);
    expect(send("started", { tasks: [1] })).toEqual(["trigger 1 periodic"]);
    expect(complete(1)).toEqual(["complete 1"]);
    expect([at(999), at(1000), at(2500)]).toEqual([[], ["trigger 2 periodic"], []]);
    complete(2);
    expect(coordinator.wakeMs).toBe(2800);
  });

  test("gives up a slow checkpoint, whose late answers count for no other", () => {
    const { send, at, complete, start } = coordinate();
    start();
    send("acknowledged", { task: 0, id: 1 });
    expect(at(5000)).toEqual(["abort 1", "trigger 2 periodic"]);
    expect([send("acknowledged", { task: 1, id: 1 }), send("declined", { id: 1 })]).toEqual([[], []]);
    expect(complete(2)).toEqual(["complete 2"]);
  });

  test("goes on while some tasks are drained, and finishes when the sinks are", () => {
    const { send, at, complete, start } = coordinate();
    start();
    send("drained", { task: 0 });
    complete(1);
    expect(at(1000)).toEqual(["trigger 2 periodic"]);
    expect(send("drained", { task: 1 })).toEqual([]);
    expect(complete(2)).toEqual(["complete 2", "trigger 3 finish"]);
    expect(complete(3)).toEqual(["complete 3", "end finished"]);
  });

  test("a failure aborts an open checkpoint, but not one that is being stored", () => {
    const { send, at, start } = coordinate();
    start();
    send("drained", { task: 1 });
    expect(send("restarting", { tasks: [1] })).toEqual(["abort 1"]);
    expect([at(9000), start()]).toEqual([[], ["trigger 2 periodic"]]);
    for (const task of [0, 1]) send("acknowledged", { task, id: 2 });
    expect([send("restarting", { tasks: [1] }), at(99_000)]).toEqual([[], []]);
  });

  test("a rescale takes a last checkpoint, and the new tasks go on counting", () => {
    const { send, complete, start } = coordinate({ intervalMs: Infinity });
    expect([start(), send("rescale"), send("savepoint")]).toEqual([[], ["trigger 1 rescale"], []]);
    expect(complete(1)).toEqual(["complete 1", "suspend"]);
    expect(send("replaced", { tasks: 3, sinkTasks: [2] })).toEqual([]);
    expect([start(), send("started", { tasks: [2] })]).toEqual([[], ["trigger 2 savepoint"]]);
  });

  test.each([
    ["restarting", { tasks: [1] }],
    ["declined", { id: 1 }],
  ])("a rescale whose checkpoint is lost (%s) goes on from the one before", (kind, more) => {
    const { coordinator, send, start } = coordinate({ intervalMs: Infinity });
    expect([start(), send("rescale")]).toEqual([[], ["trigger 1 rescale"]]);
    const commands = coordinator.handle({ kind, ...more } as never);
    expect(commands).toMatchObject([{ kind: "abort" }, { kind: "suspend", isOrderly: false }]);
  });

  test("without an interval, takes only what is asked for", () => {
    const { send, at, complete, start } = coordinate({ intervalMs: Infinity });
    expect([start(), at(1e9), send("savepoint"), send("stop")]).toEqual([[], [], ["trigger 1 savepoint"], []]);
    expect(complete(1)).toEqual(["complete 1", "trigger 2 stop"]);
    expect(at(2e9)).toEqual(["abort 2", "fail"]);
  });

  test("a stop waits for tasks to start, but not for them to recover", () => {
    const { send, start } = coordinate();
    send("started", { tasks: [0] });
    expect([send("stop"), start()]).toEqual([[], ["trigger 1 stop"]]);
    expect(send("restarting", { tasks: [0] })).toEqual(["abort 1", "end stopped"]);
  });
});

describe("channels", () => {
  function connect(count: number) {
    const ends = Array.from({ length: count }, () => {
      const input: InputChannel = new InputChannel(
        (feedback) => output.receive(feedback),
        () => {},
      );
      const output = new OutputChannel(
        (element) => input.receive(element),
        () => {},
      );
      return { input, output };
    });
    const merged = new ChannelInput([ends.map(({ input }) => input)]);
    const drain = () => {
      const items: NonNullable<ReturnType<typeof merged.poll>>[] = [];
      for (let item = merged.poll(); item !== undefined; item = merged.poll()) items.push(item);
      return items;
    };
    return { send: (channel: number, element) => ends[channel].output.send(element), drain };
  }

  test("give each batch between the barriers that it was sent between, in any interleaving", () => {
    const step = fc.record({ channel: fc.nat(2), isBarrier: fc.boolean(), isRead: fc.boolean() });
    const property = fc.property(fc.array(step, { maxLength: 80, size: "max" }), (steps) => {
      const { send, drain } = connect(3);
      const epochs = [0, 0, 0];
      const barrier = (channel: number) => send(channel, { kind: "barrier", checkpoint: ++epochs[channel] });
      const items = steps.flatMap(({ channel, isBarrier, isRead }) => {
        if (isBarrier) barrier(channel);
        else send(channel, { kind: "batch", batch: { length: epochs[channel] } });
        return isRead ? drain() : [];
      });
      const last = Math.max(...epochs);
      for (const channel of epochs.keys()) while (epochs[channel] < last) barrier(channel);
      let epoch = 0;
      for (const item of [...items, ...drain()]) {
        expect(item).toMatchObject(item.kind === "barrier" ? { checkpoint: ++epoch } : { batch: { length: epoch } });
      }
      expect(epoch).toBe(last);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test("end only when all do, even if the others are idle", () => {
    const { send, drain } = connect(2);
    const watermark = (watermark: number) => ({ kind: "watermark", watermark });
    const idleness = (isIdle: boolean) => ({ kind: "idleness", isIdle });
    const after = (channel: number, element) => (send(channel, element), drain());
    expect(after(0, watermark(9))).toEqual([]);
    expect(after(1, watermark(4))).toEqual([watermark(4)]);
    expect(after(1, idleness(true))).toEqual([watermark(9)]);
    expect(after(0, watermark(Infinity))).toEqual([idleness(true)]);
    expect(after(1, idleness(false))).toEqual([idleness(false)]);
    expect(after(1, watermark(Infinity))).toEqual([watermark(Infinity)]);
  });
});

test("a stream with checkpoints rides out an outage, but not for ever", () => {
  let checkpoints = 1;
  const strategy = rideOutOutages(() => checkpoints);
  const failAt = (atMs: number) => strategy({ atMs, culprit: 0, injected: false });
  const delays = Array.from({ length: 9 }, (_, atMs) => failAt(atMs)["delayMs"]);
  expect(delays).toEqual([100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000]);
  expect(failAt(OUTAGE_MS).kind).toBe("give-up");
  checkpoints++;
  expect(failAt(2 * OUTAGE_MS)).toEqual({ kind: "restart", delayMs: 100 });
});

test("streams beyond the cores keep neither each other nor a batch waiting", () => {
  const pool = poolOf(256, 2);
  const granted: number[] = [];
  for (let count = 0; count < 4; count++) {
    const stream = { offer: (slots: number) => void granted.push(slots), revoke() {} };
    pool.declareStream(stream, { min: 4, max: 4 });
    pool.acquire(stream, new Map([["default", 4]]));
  }
  pool.declare({ grant: (slots) => granted.push(slots.length) }, { total: 4, next: 4 }, []);
  expect(granted).toEqual([4, 4, 4, 4, 4]);
});

test("a silent split that holds the watermark behind the others is named", () => {
  const layout = new StreamLayout(graphOf({ a: source(2, {}), b: counter(1) }, ["a gather b"]));
  const monitor = new StreamMonitor(layout);
  const note = (id: number, watermark: number, isCaughtUp: boolean) => {
    const source = { highestWatermark: watermark, slowest: { split: `split ${id}`, watermark, isCaughtUp } };
    monitor.note({ id, task: layout.tasks[id] } as never, { source, totals: {} } as never);
  };
  const warningsAt = (...timesMs: number[]) => timesMs.flatMap((timeMs) => [...monitor.stuckWatermarks(timeMs)]);
  note(0, 50, true);
  note(1, 10, false);
  expect(warningsAt(0, 60_000)).toEqual([]);
  note(1, 20, true);
  expect(warningsAt(61_000, 65_000)).toEqual([]);
  expect(warningsAt(66_000)).toEqual([
    expect.stringMatching(/numbers.time is stuck.*'split 1'.*table.exec.source.idle-timeout/),
  ]);
  note(1, 50, true);
  expect(warningsAt(67_000, 99_000)).toEqual([]);
});

test("a stream that ends without starting leaves no timer to end the threads of a later job", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const entry = new URL("data:text/javascript,") as never;
  const manager = new TaskManager({ entry, memory: new MemoryPool(), warmSlots: 0 }, () => {});
  onTestFinished(() => manager.close());
  const open = (job: number) =>
    manager.handle({ kind: "open-job", descriptor: { job, graph: { keyGroups: 1 } } as never });
  manager.start(0);
  open(0);
  for (const job of [0, 1]) manager.handle({ kind: "close-job", job });
  open(2);
  expect(vi.getTimerCount()).toBe(0);
});
