import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { timestamp, timestampLtz } from "../../src/data/types.js";
import * as calls from "./aggregate-calls.js";
import { bag, column, rowKind, stepsOf, Tasks } from "./tasks.js";

const { anyRow, columns, count, groupsOf, key, other, resultOf, rowOf, ts, unorderedCalls, withRetractions } = calls;
const bounds = [column("start", timestamp(3)), column("end", timestamp(3))];
const HOUR = 3_600_000;

function specOf(windows, aggregates, input = {}) {
  const groupBy = [other, key];
  const output = { columns: [...groupBy, ...aggregates.map((call) => call.output), ...bounds], rowKind: null };
  const inputs = [{ columns, keys: [key], rowKind: null, ...input }];
  return { kind: "window-aggregate", groupBy, aggregates, windows, inputs, output };
}

const assigned = (shape, domain = "event", column = ts) => ({ kind: "assigned", time: { column, domain }, shape });

function resultsOf(rows, start, end) {
  return groupsOf(rows, (row) => [row[1], row[2]]).map((group) => [
    ...[group[0][2], group[0][1]],
    ...unorderedCalls.map((call) => resultOf(call, group)),
    ...[start, end],
  ]);
}

/** A model keeps each window's rows. `place` says whether a row was on time. */
async function check(tasks, model, steps, { domain, updating }, expectedOf = resultsOf) {
  const isEvent = domain === "event";
  const live = [];
  let [now, closed, late] = [0, -Infinity, 0];
  const expectClosing = (output, upTo) => {
    const due = model.windows.filter(({ end }) => end <= upTo);
    model.windows = model.windows.filter(({ end }) => end > upTo);
    expect(bag(output)).toEqual(bag(due.flatMap(({ rows, start, end }) => expectedOf(rows, start, end))));
    if (model.windows.length === 0) expect(tasks.storedBytes).toBe(0);
  };
  for (const step of steps) {
    const timed = step.rows.map(([time, ...rest]) => [now + time, ...rest]);
    const rows = updating ? withRetractions(timed, live) : timed;
    for (const row of rows) if (!model.place(row, isEvent ? row[0] : now, closed)) late++;
    expect(tasks.send(model.input?.(rows) ?? rows)).toEqual([]);
    now += step.moveMs;
    closed = isEvent ? now + 1 : now;
    expectClosing(isEvent ? tasks.advance(now) : tasks.tick(now), closed);
    if (step.parallelism) await tasks.rescale(step.parallelism);
  }
  expectClosing(tasks.advance(Infinity), Infinity);
  expect(tasks.late).toBe(late);
}

function windowsAt(time, { kind, sizeMs, offsetMs, slideMs, stepMs }) {
  const windows = [];
  for (let start = time - sizeMs + 1; start <= time; start++) {
    if ((start - offsetMs) % (slideMs ?? sizeMs) !== 0) continue;
    for (let end = start + sizeMs; end > time; end -= kind === "cumulate" ? stepMs : Infinity)
      windows.push([start, end]);
  }
  return windows;
}

function fixedModel(shape) {
  return {
    windows: [],
    place(row, time, closed) {
      const all = windowsAt(time, shape);
      const open = all.filter(([, end]) => end > closed);
      for (const [start, end] of open) {
        const window = this.windows.find((window) => window.end === end);
        if (window) window.rows.push(row);
        else this.windows.push({ start, end, rows: [row] });
      }
      return open.length > 0 || all.length === 0;
    },
  };
}

function sessionModel(gapMs) {
  return {
    windows: [],
    place(row, time, closed) {
      const met = this.windows.filter(
        ({ rows, start, end }) => rows[0][1] === row[1] && start <= time + gapMs && time <= end,
      );
      const end = Math.max(time + gapMs, ...met.map(({ end }) => end));
      if (end <= closed) return false;
      const start = Math.min(time, ...met.map(({ start }) => start));
      const merged = { start, end, rows: [...met.flatMap(({ rows }) => rows), row] };
      this.windows = [...this.windows.filter((window) => !met.includes(window)), merged];
      return true;
    },
  };
}

const length = fc.integer({ min: 1, max: 12 });
const offsetMs = fc.integer({ min: -5, max: 5 });
const tumble = fc.record({ kind: fc.constant("tumble"), sizeMs: length, offsetMs });
const shapes = {
  tumble,
  hop: fc.record({ kind: fc.constant("hop"), sizeMs: length, slideMs: length, offsetMs }),
  cumulate: fc
    .tuple(length, fc.integer({ min: 1, max: 4 }), offsetMs)
    .map(([stepMs, steps, offsetMs]) => ({ kind: "cumulate", stepMs, sizeMs: stepMs * steps, offsetMs })),
};
const modes = fc.constantFrom(
  { domain: "event", updating: false },
  { domain: "event", updating: true },
  { domain: "processing", updating: false },
);
const options = { seed: 4, numRuns: 50 };
const kindOf = ({ updating }) => ({ rowKind: updating ? rowKind() : null });

describe("each window comes out as it closes, with the rows that were on time, across restores", () => {
  test.each(Object.keys(shapes))("%s", async (name) => {
    const property = fc.asyncProperty(shapes[name], modes, stepsOf(anyRow), async (shape, mode, steps) => {
      const tasks = await Tasks.start(specOf(assigned(shape, mode.domain), unorderedCalls, kindOf(mode)));
      await check(tasks, fixedModel(shape), steps, mode);
    });
    await fc.assert(property, options);
  });

  test("attached windows", async () => {
    const property = fc.asyncProperty(tumble, stepsOf(anyRow), async (shape, steps) => {
      const windows = { kind: "attached", start: bounds[0], end: bounds[1], domain: "event", isLocalTime: false };
      const tasks = await Tasks.start(specOf(windows, unorderedCalls, { columns: [...columns, ...bounds] }));
      const input = (rows) => rows.map((row) => [...row, ...windowsAt(row[0], shape)[0]]);
      await check(tasks, { ...fixedModel(shape), input }, steps, { domain: "event" });
    });
    await fc.assert(property, options);
  });

  const domains = fc.constantFrom("event", "event", "processing");

  test("sessions", async () => {
    const property = fc.asyncProperty(length, domains, stepsOf(anyRow), async (gapMs, domain, steps) => {
      const shape = { kind: "session", gapMs, partitionBy: [key] };
      const tasks = await Tasks.start(specOf(assigned(shape, domain), unorderedCalls));
      await check(tasks, sessionModel(gapMs), steps, { domain });
    });
    await fc.assert(property, options);
  });

  test("the rows of sessions", async () => {
    const property = fc.asyncProperty(length, domains, stepsOf(anyRow), async (gapMs, domain, steps) => {
      const [inputs, output] = [
        [{ columns, keys: [key], rowKind: null }],
        { columns: [...columns, ...bounds], rowKind: null },
      ];
      const tasks = await Tasks.start({ kind: "session-rows", time: { column: ts, domain }, gapMs, inputs, output });
      await check(tasks, sessionModel(gapMs), steps, { domain }, (rows, ...window) =>
        rows.map((row) => [...row, ...window]),
      );
    });
    await fc.assert(property, options);
  });
});

const counted = (rows) => rows.map(([, , ...rest]) => rest);

test("a session whose rows are all retracted gives nothing", async () => {
  const windows = assigned({ kind: "session", gapMs: 5, partitionBy: [key] });
  const tasks = await Tasks.start(specOf(windows, [count], { rowKind: rowKind() }));
  tasks.send([
    [...rowOf(0), 0],
    [...rowOf(20), 0],
    [...rowOf(0), 3],
  ]);
  expect(counted(tasks.advance(100))).toEqual([[1, 20, 25]]);
});

test("a gap of a thousand years between rows is crossed in one step", async () => {
  const tasks = await Tasks.start(specOf(assigned({ kind: "hop", slideMs: 1, sizeMs: 2, offsetMs: 0 }), [count]));
  const far = 1000 * 365 * 24 * HOUR;
  tasks.send([rowOf(0), rowOf(far)]);
  expect(counted(tasks.advance(Infinity)).map(([, start]) => start)).toEqual([-1, 0, far - 1, far]);
});

test("a NULL time is an error that names the column", async () => {
  const tasks = await Tasks.start(specOf(assigned({ kind: "tumble", sizeMs: 2, offsetMs: 0 }), [count]));
  expect(() => tasks.send([rowOf(null)])).toThrow("The time column 'ts' is NULL");
});

describe("windows over a TIMESTAMP_LTZ follow local time", () => {
  const instant = { ...ts, type: timestampLtz(3) };
  const start = (sizeMs) => {
    const windows = assigned({ kind: "tumble", sizeMs, offsetMs: 0 }, "event", instant);
    return Tasks.start(specOf(windows, [count], { columns: columns.with(0, instant) }), "America/Los_Angeles");
  };
  const at = (text) => Date.parse(`2021-${text}:00Z`);

  /** Sends a row every quarter of an hour, and notes for each window its rows, start, and the instant it came out. */
  function run(tasks, from, hours) {
    const seen = [];
    for (let time = at(from); time < at(from) + hours * HOUR; time += HOUR / 4) {
      for (const [rows, start] of counted(tasks.advance(time - 1))) seen.push([rows, start, time]);
      tasks.send([rowOf(time)]);
    }
    expect(tasks.late).toBe(0);
    return seen;
  }

  test("a day has 23 or 25 hours", async () => {
    expect(run(await start(24 * HOUR), "03-14T08:00", 26)).toEqual([[92, at("03-14T00:00"), at("03-15T07:00")]]);
    expect(run(await start(24 * HOUR), "11-07T07:00", 26)).toEqual([[100, at("11-07T00:00"), at("11-08T08:00")]]);
  });

  test("a window in the repeated hour waits for its second turn", async () => {
    expect(run(await start(HOUR / 2), "11-07T07:30", 2.75)).toEqual([
      [2, at("11-07T00:30"), at("11-07T08:00")],
      [4, at("11-07T01:00"), at("11-07T09:30")],
      [4, at("11-07T01:30"), at("11-07T10:00")],
    ]);
  });
});
