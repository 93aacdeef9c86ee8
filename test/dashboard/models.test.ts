import { describe, expect, test } from "vitest";
import { MAX_SAMPLES, ThinnedSeries } from "../../src/server/dashboard/thinned-series.js";
import { combined, loadOf } from "../../src/server/dashboard/load.js";
import { type Change, type ResultHead, ResultRows, SHOWN_ROWS } from "../../web/console/result-rows.js";

test("a history stays bounded, reaches back to its start and has the latest in full", () => {
  const series = new ThinnedSeries<number>();
  for (let second = 0; second < 1_000_000; second++) series.add(second);
  const items = series.items();
  expect(items.length).toBeLessThanOrEqual(MAX_SAMPLES);
  expect([items[0], items.at(-180), items.at(-1)]).toEqual([0, 999_820, 999_999]);
  expect(Math.max(...items.slice(1).map((item, index) => item - items[index]))).toBeLessThan(10_000);
});

test("loads add up their lags, and take the busiest task and the lowest watermark that is a time", () => {
  const loads = [
    { busyMsPerSecond: 900, backPressuredMsPerSecond: 0, lag: 5, watermark: 2000 },
    { busyMsPerSecond: 100, backPressuredMsPerSecond: 700, lag: 7, watermark: 1000 },
    { lag: null, watermark: -Infinity },
  ].map((activity) => loadOf({ activity }, true));
  expect(combined(loads)).toMatchObject({ busy: 0.9, backPressured: 0.7, lag: 12, watermark: 1000, recordsIn: null });
});

describe("the console's rows", () => {
  const columns = [
    { name: "k", type: { kind: "VARCHAR" } },
    { name: "n", type: { kind: "BIGINT" } },
  ];
  function rowsAfter(stream: ResultHead["stream"], lines: string[]) {
    const rows = new ResultRows({ columns, stream });
    const split = lines.map((line) => line.split(" "));
    rows.add(split.map(([kind, k, n = null]) => ({ kind, fields: [k, n] }) as Change));
    return rows;
  }

  test("an update keeps its place, and a deletion takes one of two equal rows", () => {
    const changes = ["+I a 1", "+I b 1", "+I b 1", "+I c 1", "-U a 1", "+U a 2", "-D b 1"];
    expect(rowsAfter({ updating: true, order: [] }, changes).table().join(" ")).toBe("a,2 b,1 c,1");
  });

  test("an order holds for numbers beyond a double's precision, and for NULL", () => {
    const order = [{ position: 1, descending: true, nullsFirst: false }];
    const changes = ["+I f", "+I d 9", "+I b 9007199254740992", "+I a 9007199254740993", "+I c 10", "+I e -1"];
    const keys = rowsAfter({ updating: true, order }, changes).table();
    expect(keys.map(([key]) => key).join("")).toBe("abcdef");
  });

  test("a batch keeps its first rows, and a stream its latest", () => {
    const changes = Array.from({ length: SHOWN_ROWS + 1 }, (_, n) => `+I k ${n}`);
    const [batch, stream] = [rowsAfter(undefined, changes), rowsAfter({ updating: false, order: [] }, changes)];
    expect([batch.changes[0].fields[1], batch.isFull]).toEqual(["0", true]);
    expect([stream.changes[0].fields[1], stream.isFull]).toEqual(["1", false]);
  });
});
