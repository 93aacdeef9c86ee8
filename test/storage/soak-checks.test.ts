import { expect, test } from "vitest";
import { Audit, KEYS, VISIT_EVENTS } from "../../bench/soak/audit.js";
import { growthOf } from "../../bench/soak/flatness.js";

const EVENTS = 3 * KEYS;

function rightRun() {
  const events = Array.from({ length: EVENTS }, (_, id) => ({ id }));
  const visits = Array.from({ length: EVENTS / VISIT_EVENTS }, (_, visit) => {
    const own = events.slice(visit * VISIT_EVENTS, (visit + 1) * VISIT_EVENTS);
    return { visit, events: own.length, ids: own.reduce((sum, { id }) => sum + id, 0) };
  });
  return { events, visits, counts: events.map(({ id }) => ({ id, n: Math.floor(id / KEYS) + 1 })) };
}

test.each<[RegExp, (run: ReturnType<typeof rightRun>) => unknown]>([
  [/^$/, ({ counts }) => counts.reverse()],
  [/the broker lost: 1, such as 0/, ({ events }) => events.shift()],
  [/were lost: 1, such as 2999/, ({ counts }) => counts.pop()],
  [/were doubled: 1, such as 7/, ({ counts }) => counts.push({ id: 7, n: 4 })],
  [/nobody sent/, ({ counts }) => counts.push({ id: EVENTS, n: 4 })],
  [/^Keys whose count .* such as 5/, ({ counts }) => (counts[KEYS + 5].n = 1)],
  [/^Visits .* such as 0/, ({ visits }) => visits.shift()],
  [/^Visits .* such as 3/, ({ visits }) => visits.push(visits[3])],
  [/^Visits .* such as 4/, ({ visits }) => visits[4].ids++],
])("the soak's audit reports %s", (problem, spoil) => {
  const [run, audit] = [rightRun(), new Audit(EVENTS, EVENTS)];
  spoil(run);
  for (const row of run.events) audit.addEvent(row);
  for (const row of run.counts) audit.addCount(row);
  for (const row of run.visits) audit.addVisit(row);
  expect(audit.problems().join("\n")).toMatch(problem);
});

test.each<[string, boolean, (at: number) => number]>([
  ["a sawtooth", true, (at) => 100 + (at % 20)],
  ["a spike", true, (at) => (at > 280 ? 500 : 100)],
  ["a slow leak under a sawtooth", false, (at) => 100 + (at % 20) + at / 20],
  ["a process that died", false, (at) => (at > 220 ? NaN : 100)],
])("the soak calls %s flat: %s", (_, isFlat, valueAt) => {
  const values = Array.from({ length: 300 }, (_, at) => valueAt(at));
  expect(growthOf(values.slice(0, 100), values.slice(200), { share: 0.05, plus: 1 }).isFlat).toBe(isFlat);
});
