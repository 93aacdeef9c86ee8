import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BATCH_ROWS } from "../../src/data/batch.js";
import { DELETE, INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../src/data/row-kind.js";
import { BOOLEAN } from "../../src/data/types.js";
import { call } from "../../src/expr/build.js";
import { createStatefulOperator } from "../../src/runtime/operators/stream/stateful-operators.js";
import { encode } from "../data/arbitraries.js";
import { anyRow, changesOf, check, eventTime, fold, newInput, windowEnding } from "./changelogs.js";
import { bag, column, contextOf, rowKind, stepsOf, Tasks } from "./tasks.js";

const NULLS = [null, null, null];
const TYPES = ["inner", "left", "full", "semi", "anti", "mark"];
const options = fc.record({ nullsEqual: fc.boolean(), residual: fc.boolean() });
const sidedSteps = stepsOf(anyRow).chain((steps) =>
  fc.tuple(...steps.map((step) => fc.nat(1).map((side) => ({ ...step, side })))),
);

function specOf(kind, type, inputs, { nullsEqual = false, residual = false, ...more } = {}) {
  const [left, right] = inputs;
  const added = type === "mark" ? [column("mark", BOOLEAN)] : type === "semi" || type === "anti" ? [] : right.columns;
  return {
    ...{ kind, type, inputs, nullsEqual: [nullsEqual], ...more },
    residual: residual ? call("<=", [left.value, right.value]) : null,
    output: { columns: [...left.columns, ...added], rowKind: kind === "regular-join" ? rowKind() : null },
  };
}

function joined(type, [lefts, rights], { nullsEqual, residual }, timesMatch = () => true) {
  const matches = (l, r) =>
    l[0] === r[0] &&
    (nullsEqual || l[0] !== null) &&
    (!residual || (l[1] !== null && r[1] !== null && l[1] <= r[1])) &&
    timesMatch(l, r);
  const rows = lefts.flatMap((l) => {
    const found = rights.filter((r) => matches(l, r));
    if (type === "mark") return [[...l, found.length > 0]];
    if (type === "semi" || type === "anti") return found.length > 0 === (type === "semi") ? [l] : [];
    return (found.length > 0 || type === "inner" ? found : [NULLS]).map((r) => [...l, ...r]);
  });
  const unmatched = type === "full" ? rights.filter((r) => !lefts.some((l) => matches(l, r))) : [];
  return bag([...rows, ...unmatched.map((r) => [...NULLS, ...r])]);
}

describe("a regular join", () => {
  const start = (type, more) => Tasks.start(specOf("regular-join", type, [newInput(true), newInput(true)], more));

  test.each(TYPES)("of type %s folds to the join of the rows so far, across restores", (type) =>
    check(
      fc.asyncProperty(sidedSteps, options, fc.boolean(), fc.boolean(), async (steps, how, ...updating) => {
        const inputs = updating.map(newInput);
        const tasks = await Tasks.start(specOf("regular-join", type, inputs, how));
        const [table, live] = [[], [[], []]];
        for (const { rows, side, parallelism } of steps) {
          fold(table, tasks.send(changesOf(rows, inputs[side], live[side]), side));
          expect(table).toEqual(joined(type, live, how));
          if (parallelism) await tasks.rescale(parallelism);
        }
        if (updating.includes(false)) return;
        for (const side of [0, 1])
          fold(
            table,
            tasks.send(
              live[side].map((row) => [...row, DELETE]),
              side,
            ),
          );
        expect([table, tasks.storedBytes]).toEqual([[], 0]);
      }),
      60,
    ),
  );

  test("for a scalar subquery follows its one row, and fails on a second", async () => {
    const tasks = await start("single");
    const table = fold([], tasks.send([["a", 1, 0, INSERT]]));
    fold(
      table,
      tasks.send(
        [
          ["a", 2, 0, INSERT],
          ["a", 2, 0, UPDATE_BEFORE],
          ["a", 3, 0, UPDATE_AFTER],
        ],
        1,
      ),
    );
    expect(table).toEqual(["a | 1 | 0 | a | 3 | 0"]);
    expect(() => tasks.send([["a", 3, 0, INSERT]], 1)).toThrow("more than one row");
    const other = await start("single");
    other.send(
      [
        ["a", 3, 0, INSERT],
        ["a", 3, 0, INSERT],
      ],
      1,
    );
    expect(() => other.send([["a", 1, 0, INSERT]])).toThrow("more than one row");
  });

  test("lets the old rows of a busy key expire, and ignores their retraction", async () => {
    const tasks = await start("inner", { ttlMs: 10 });
    tasks.send([["a", 1, 0, INSERT]]);
    tasks.tick(6);
    tasks.send([["a", 2, 0, INSERT]]);
    await tasks.rescale(2);
    tasks.tick(10);
    expect(tasks.send([["a", 3, 0, INSERT]], 1)).toEqual([["a", 2, 0, "a", 3, 0, INSERT]]);
    expect(tasks.send([["a", 1, 0, DELETE]])).toEqual([]);
    tasks.tick(20);
    expect(tasks.storedBytes).toBe(0);
  });

  test("gives a large result in bounded batches", () => {
    const inputs = [newInput(), newInput()];
    const spec = { ...specOf("regular-join", "inner", inputs), ttlMs: 0 };
    const join = createStatefulOperator(spec, contextOf());
    const values = ["a", 1, 0].map((value) => Array(300).fill(value));
    const batch = { length: 300, columns: inputs[0].columns.map(({ type }, at) => encode(type, values[at], 0)) };
    const lengths = [0, 1].flatMap((side) => [...join.process(batch, side)].map(({ length }) => length));
    expect(lengths.reduce((a, b) => a + b)).toBe(300 * 300);
    expect(Math.max(...lengths)).toBeLessThanOrEqual(BATCH_ROWS);
  });
});

test.each(TYPES)("a window join of type %s gives each window when it closes, and drops late rows", (type) =>
  check(
    fc.asyncProperty(sidedSteps, options, async (steps, how) => {
      const inputs = [newInput(), newInput()];
      const tasks = await Tasks.start(
        specOf("window-join", type, inputs, { ...how, windows: inputs.map(windowEnding) }),
      );
      const [given, sent] = [[], [[], []]];
      let [watermark, late] = [0, 0];
      tasks.advance(watermark);
      for (const { rows, side, moveMs, parallelism } of [...steps, { rows: [], side: 0, moveMs: Infinity }]) {
        const changes = changesOf(rows, inputs[side], [], (time) => 10 * Math.floor((watermark + 2 * time) / 10));
        const timely = changes.filter((row) => row[2] - 1 > watermark);
        late += changes.length - timely.length;
        sent[side].push(...timely);
        given.push(...tasks.send(changes, side), ...tasks.advance((watermark += moveMs)));
        const closed = sent.map((all) => all.filter((row) => row[2] - 1 <= watermark));
        expect(bag(given)).toEqual(joined(type, closed, how, (l, r) => l[2] === r[2]));
        if (parallelism) await tasks.rescale(parallelism);
      }
      expect([tasks.late, tasks.storedBytes]).toEqual([late, 0]);
    }),
    30,
  ),
);

describe("an interval join", () => {
  const specFor = (type, lowerMs, upperMs, how = {}, domain = "event") => {
    const inputs = [newInput(), newInput()];
    const times = inputs.map(({ time }) => ({ column: time, domain }));
    return specOf("interval-join", type, inputs, { ...how, lowerMs, upperMs, times });
  };
  const bound = fc.integer({ min: -8, max: 8 });

  test.each(["inner", "left", "full"])("of type %s is right, and none of its rows is behind its watermark", (type) =>
    check(
      fc.asyncProperty(sidedSteps, options, bound, bound, async (steps, how, lowerMs, upperMs) => {
        const spec = specFor(type, lowerMs, upperMs, how);
        const { watermarkDelayMs } = createStatefulOperator(spec, contextOf());
        const tasks = await Tasks.start(spec);
        const [given, sent] = [[], [[], []]];
        let watermark = 0;
        for (const { rows, side, moveMs, parallelism } of [...steps, { rows: [], side: 0, moveMs: Infinity }]) {
          const changes = changesOf(rows, spec.inputs[side], sent[side], (time) => watermark + 1 + time);
          const output = [...tasks.send(changes, side), ...tasks.advance(watermark + moveMs)];
          const times = output.flatMap((row) => [row[2], row[5]]).filter((time) => time !== null);
          expect(Math.min(...times)).toBeGreaterThan(watermark - watermarkDelayMs);
          given.push(...output);
          watermark += moveMs;
          if (parallelism) await tasks.rescale(parallelism);
        }
        expect(bag(given)).toEqual(joined(type, sent, how, (l, r) => l[2] - r[2] >= lowerMs && l[2] - r[2] <= upperMs));
        expect([tasks.late, tasks.storedBytes]).toEqual([0, 0]);
      }),
      60,
    ),
  );

  test("gives an unmatched row once time is beyond its reach, and a late one at once", async () => {
    const tasks = await Tasks.start(specFor("left", -5, 0));
    tasks.send([["a", 1, 10]]);
    expect(tasks.advance(15)).toEqual([]);
    expect(tasks.advance(16)).toEqual([["a", 1, 10, ...NULLS]]);
    expect(tasks.storedBytes).toBe(0);
    expect(
      tasks.send([
        ["a", 2, 10],
        ["a", 3, 12],
      ]),
    ).toEqual([["a", 2, 10, ...NULLS]]);
    expect(tasks.send([["a", 4, 13]], 1)).toEqual([["a", 3, 12, "a", 4, 13]]);
    expect(tasks.late).toBe(1);
  });

  test("in processing time goes by the clock", async () => {
    const tasks = await Tasks.start(specFor("left", -5, 0, {}, "processing"));
    tasks.send([
      ["a", 1, 0],
      ["b", 1, 0],
    ]);
    tasks.tick(5);
    expect(tasks.send([["a", 2, 99]], 1)).toEqual([["a", 1, 0, "a", 2, 99]]);
    expect(tasks.tick(7)).toEqual([["b", 1, 0, ...NULLS]]);
    expect(tasks.storedBytes).toBe(0);
  });
});

describe("a temporal join", () => {
  const start = (type, how) => {
    const inputs = [newInput(), newInput(true)];
    return Tasks.start(specOf("temporal-join", type, inputs, { ...how, times: inputs.map(eventTime) }));
  };

  test.each(["inner", "left"])("of type %s gives each row with its version once the watermark passes it", (type) =>
    check(
      fc.asyncProperty(sidedSteps, options, async (steps, how) => {
        const tasks = await start(type, how);
        const [given, sent] = [[], [[], []]];
        const versionFor = (l) =>
          sent[1]
            .filter((r) => r[0] === l[0] && r[2] <= l[2])
            .sort((a, b) => a[2] - b[2])
            .slice(-1)
            .flatMap((r) => (r[3] === DELETE ? [] : [r.slice(0, 3)]));
        let watermark = 0;
        for (const { rows, side, moveMs, parallelism } of [...steps, { rows: [], side: 0, moveMs: Infinity }]) {
          const changes = rows.map(({ key, value, time, retracts }) =>
            [key, value, watermark + 1 + time].concat(side === 0 ? [] : retracts % 3 === 1 ? DELETE : UPDATE_AFTER),
          );
          sent[side].push(...changes);
          given.push(...tasks.send(changes, side), ...tasks.advance((watermark += moveMs)));
          const due = sent[0].filter((l) => l[2] <= watermark || (l[0] === null && !how.nullsEqual));
          expect(bag(given)).toEqual(due.flatMap((l) => joined(type, [[l], versionFor(l)], how)).sort());
          if (parallelism) await tasks.rescale(parallelism);
        }
      }),
      60,
    ),
  );

  test("keeps an updated version for earlier rows, and frees it afterwards", async () => {
    const tasks = await start("inner");
    tasks.send([["a", 1, 10, INSERT]], 1);
    const oneVersion = tasks.storedBytes;
    tasks.send(
      [
        ["a", 1, 10, UPDATE_BEFORE],
        ["a", 2, 20, UPDATE_AFTER],
      ],
      1,
    );
    tasks.send([
      ["a", 0, 19],
      ["a", 0, 20],
    ]);
    expect(tasks.advance(20).map((row) => row[4])).toEqual([1, 2]);
    expect(tasks.storedBytes).toBe(oneVersion);
    tasks.send([["a", 2, 30, DELETE]], 1);
    tasks.advance(30);
    expect(tasks.storedBytes).toBe(0);
  });
});

test("a semi join copes with one key that has all the rows", async () => {
  const tasks = await Tasks.start(specOf("regular-join", "semi", [newInput(true), newInput(true)]));
  const changes = (kind) => Array.from({ length: 30_000 }, (_, at) => ["a", at, 0, kind]);
  expect(tasks.send(changes(INSERT))).toEqual([]);
  for (const kind of [INSERT, DELETE]) expect(tasks.send(changes(kind), 1)).toHaveLength(30_000);
});
