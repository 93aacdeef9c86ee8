import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KubernetesLease } from "../../src/server/leadership/kubernetes-lease.js";
import { type StoredLease, winLease } from "../../src/server/leadership/lease-election.js";

// Fake timers do not reach this module by themselves.
vi.mock("node:timers/promises", () => ({
  setTimeout: (delayMs, _, options) =>
    new Promise((resolve, reject) => {
      setTimeout(resolve, delayMs);
      if (options?.signal) options.signal.onabort = reject;
    }),
}));

let stored: StoredLease;

beforeEach(() => {
  vi.useFakeTimers();
  stored = { epoch: 0, durationMs: 0, renewal: "" };
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

function candidate(identity: string) {
  const self = { outcome: undefined, lost: undefined, link: "up", wonAtMs: NaN, lostAtMs: NaN };
  let lastRead: StoredLease;
  const request = async (action) => {
    if (self.link === "down") throw new Error("no route");
    await sleep(self.link === "silent" ? 1e9 : 10);
    const answer = action();
    await sleep(10);
    return answer;
  };
  const store = {
    read: () => request(() => (lastRead = stored)),
    replace: (lease) =>
      request(() => lastRead === stored && Boolean((stored = { ...lease, renewal: `${stored.renewal}.` }))),
  };
  const onLost = (lost) => Object.assign(self, { lost, lostAtMs: performance.now() });
  const times = { leaseDurationMs: 15_000, renewDeadlineMs: 10_000, retryPeriodMs: 2000 };
  void winLease({ store, identity, ...times, log: () => undefined, onLost }).then((outcome) =>
    Object.assign(self, { outcome, wonAtMs: performance.now() }),
  );
  return self;
}

async function leaderAndStandby() {
  const both = [candidate("a"), candidate("b")];
  await pass(60);
  expect(both.map(({ outcome, lost }) => [outcome?.epoch, lost])).toEqual([
    [1, undefined],
    [undefined, undefined],
  ]);
  return both;
}

test.each([
  ["refused", { link: "down" }, "it did not renew the Lease in time (no route)"],
  ["never answered", { link: "silent" }, "it did not renew the Lease in time"],
])("a leader whose requests are %s stops before the standby starts", async (_, fault, reason) => {
  const [leader, standby] = await leaderAndStandby();
  Object.assign(leader, fault);
  await pass(20);
  expect(leader.lost).toBe(reason);
  expect(standby.outcome.epoch).toBe(2);
  expect(standby.wonAtMs - leader.lostAtMs).toBeGreaterThanOrEqual(5000);
});

test("a leader outlasts a short outage", async () => {
  const [leader, standby] = await leaderAndStandby();
  leader.link = "down";
  await pass(5);
  leader.link = "up";
  await pass(60);
  expect([leader.lost, standby.outcome]).toEqual([undefined, undefined]);
});

test("a leader that was paused finds out before any timer runs", async () => {
  const [leader] = await leaderAndStandby();
  leader.outcome.verify();
  expect(leader.lost).toBeUndefined();
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 10_000);
  leader.outcome.verify();
  expect(leader.lost).toBe("it did not renew the Lease in time");
});

test("a leader whose lease was taken does not write over it", async () => {
  const [leader] = await leaderAndStandby();
  stored = { holder: "another", epoch: 7, durationMs: 15_000, renewal: "new" };
  await pass(5);
  expect([leader.lost, stored.holder]).toEqual(["the Lease is no longer its own", "another"]);
});

test("resigning hands over at once, and with an exit code ends the standbys", async () => {
  const [first, second] = await leaderAndStandby();
  void first.outcome.resign();
  await pass(3);
  expect(second.outcome.epoch).toBe(2);
  const third = candidate("c");
  second.link = "down";
  void second.outcome.resign(1);
  await pass(1);
  second.link = "up";
  await pass(30);
  expect([first.lost, second.lost, third.outcome]).toEqual([undefined, undefined, 1]);
});

test("the end that version 1 noted in a Lease still counts, for that run only", async () => {
  const lease = { metadata: { annotations: { "weir-sql/ended.v1": "7c0e-uid:1" } }, spec: { leaseTransitions: 3 } };
  const read = (run: string) => new KubernetesLease({ call: async () => lease }, run, 1000).read();
  expect(await read("7c0e-uid")).toMatchObject({ epoch: 3, exitCode: 1 });
  expect(await read("another-uid")).toMatchObject({ epoch: 3, exitCode: undefined });
});
