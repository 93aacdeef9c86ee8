import fc from "fast-check";
import { expect, test } from "vitest";
import { BIGINT, INT, timestamp } from "../../src/data/types.js";
import { literal } from "../../src/expr/literal.js";
import * as calls from "./aggregate-calls.js";
import { bag, column, stepsOf, Tasks } from "./tasks.js";

const { anyRow, columns, count, int, key, other, resultOf, rowOf, ts } = calls;
const limit = column("from", timestamp(3));

/** `back` counts rows or milliseconds before the current row. */
function frameOf({ unit, back }) {
  const bounded = unit === "rows" ? { kind: "offset", rows: -back } : { kind: "value", limit };
  return { unit, start: back === null ? { kind: "unbounded" } : bounded, end: { kind: "current" } };
}

async function start(calls, window, domain = "event", ttlMs = 0) {
  const framed = calls.map((call) => ({ ...call, frame: frameOf(window) }));
  const inputs = [{ columns: [...columns, limit], keys: [key], rowKind: null }];
  const output = { columns: [...inputs[0].columns, ...calls.map((call) => call.output)], rowKind: null };
  const tasks = await Tasks.start({
    kind: "stream-over",
    time: { column: ts, domain },
    calls: framed,
    inputs,
    output,
    ttlMs,
  });
  const send = (rows) => tasks.send(rows.map((row) => [...row, row[0] - (window.back ?? 0)]));
  return { tasks, send };
}

const withoutLimit = (rows) => rows.map((row) => row.toSpliced(columns.length, 1));
const results = (rows) => rows.map((row) => row.at(-1));

function framed(partition, at, { unit, back }, hasPeers) {
  const distance = (place) => (unit === "rows" ? at - place : partition[at].time - partition[place].time);
  const isInside = (place) =>
    distance(place) <= (back ?? Infinity) && distance(place) >= 0 && (hasPeers || place <= at);
  return partition.filter((_, place) => isInside(place)).map(({ row }) => row);
}

/** `resultsAt` is the model: it sees the rows of one key, in order, and the place of one of them. */
async function check({ tasks, send }, steps, { isEvent, isBounded }, resultsAt) {
  const all = [];
  let [now, watermark, late] = [0, -Infinity, 0];
  const expectUpTo = (output, time) => {
    const due = all.filter((each) => !each.isGiven && each.time <= time);
    const expected = due.map((each) => {
      const partition = all.filter(({ row }) => row[1] === each.row[1]).sort((a, b) => a.time - b.time);
      each.isGiven = true;
      return [...each.row, ...resultsAt(partition, partition.indexOf(each))];
    });
    expect(bag(withoutLimit(output))).toEqual(bag(expected));
  };
  for (const step of steps) {
    const timed = step.rows.map(([time, ...rest]) => [now + time, ...rest]);
    const rows = isBounded ? timed.filter(([time]) => time > watermark) : timed;
    const onTime = rows.filter(([time]) => !isEvent || time > watermark);
    late += rows.length - onTime.length;
    all.push(...onTime.map((row) => ({ row, time: isEvent ? row[0] : now })));
    expectUpTo(send(rows), isEvent ? -Infinity : now);
    watermark = now += step.moveMs;
    expectUpTo(isEvent ? tasks.advance(now) : tasks.tick(now), now);
    if (step.parallelism) await tasks.rescale(step.parallelism);
  }
  expectUpTo(tasks.advance(Infinity), Infinity);
  expect(tasks.late).toBe(late);
}

const domains = fc.constantFrom("event", "event", "processing");

test("each row comes out when time passes it, with the aggregates of its frame, across restores", async () => {
  const aggregates = [...calls.unorderedCalls, ...calls.orderedCalls];
  const windows = fc.record({
    unit: fc.constantFrom("rows", "range"),
    back: fc.option(fc.nat(8), { freq: 3 }),
  });
  const property = fc.asyncProperty(windows, domains, stepsOf(anyRow), async (window, domain, steps) => {
    const isEvent = domain === "event";
    await check(
      await start(aggregates, window, domain),
      steps,
      { isEvent, isBounded: window.back !== null },
      (partition, at) => {
        const rows = framed(partition, at, window, isEvent);
        return aggregates.map((call) => resultOf(call, rows));
      },
    );
  });
  await fc.assert(property, { seed: 5, numRuns: 80 });
});

const windowCall = (name, args, type) => ({ name, args, distinct: false, filter: null, output: column(name, type) });
const everything = { unit: "range", back: null };

test("LAG and the ranks follow each key's rows in order of time, across restores", async () => {
  const lags = [[int], [int, literal(INT, 3), literal(INT, -9)], [int, other]].map((args) =>
    windowCall("LAG", args, INT),
  );
  const ranks = ["ROW_NUMBER", "RANK", "DENSE_RANK"].map((name) => windowCall(name, [], BIGINT));
  const property = fc.asyncProperty(stepsOf(anyRow), async (steps) => {
    await check(await start([...lags, ...ranks], everything), steps, { isEvent: true }, (partition, at) => {
      const lag = (offset, otherwise) => (offset <= at ? partition[at - offset].row[3] : otherwise);
      const earlier = partition.map(({ time }) => time).filter((time) => time < partition[at].time);
      return [
        lag(1, null),
        lag(3, -9),
        lag(partition[at].row[2], null),
        at + 1,
        earlier.length + 1,
        new Set(earlier).size + 1,
      ];
    });
  });
  await fc.assert(property, { seed: 6, numRuns: 50 });
});

test("a bounded frame takes a row behind the watermark unless its key has moved past it", async () => {
  const { tasks, send } = await start([count], { unit: "rows", back: 5 });
  send([rowOf(10)]);
  tasks.advance(20);
  send([rowOf(10), rowOf(11), rowOf(5, "b")]);
  expect([results(tasks.advance(21)), tasks.late]).toEqual([[1, 2], 1]);
});

test.each(["event", "processing"])("a key is freed once %s time has emptied its RANGE", async (domain) => {
  const { tasks, send } = await start([count], { unit: "range", back: 10 }, domain);
  const storedAt = (time) => (tasks.advance(time), tasks.tick(time), tasks.storedBytes);
  send([rowOf(0)]);
  expect(storedAt(10)).toBeGreaterThan(0);
  expect(storedAt(16)).toBe(0);
});

test("the TTL frees a key's running results, but never a row that waits", async () => {
  const { tasks, send } = await start([count], everything, "event", 100);
  send([rowOf(1), rowOf(2), rowOf(3)]);
  expect(results(tasks.advance(2))).toEqual([1, 2]);
  tasks.tick(100);
  expect(results(tasks.advance(3))).toEqual([1]);
  tasks.tick(200);
  expect(tasks.storedBytes).toBe(0);
});
