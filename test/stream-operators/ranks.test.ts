import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DELETE, INSERT } from "../../src/data/row-kind.js";
import { BIGINT } from "../../src/data/types.js";
import { anyRow, changesOf, check, fold, newInput, windowEnding } from "./changelogs.js";
import { bag, column, rowKind, stepsOf, Tasks } from "./tasks.js";

const FUNCTIONS = ["ROW_NUMBER", "RANK", "DENSE_RANK"];
const rankings = fc
  .record({
    first: fc.constantFrom(1, 1, 2, 3),
    more: fc.constantFrom(0, 1, 2, 1000),
    givesRank: fc.boolean(),
    descending: fc.boolean(),
    nullsFirst: fc.boolean(),
  })
  .map((ranking) => ({ ...ranking, last: ranking.first + ranking.more }));

function start(kind, name, input, ranking, more = {}) {
  const { descending = false, nullsFirst = false } = ranking;
  const columns = input.columns.concat(ranking.givesRank ? column("rank", BIGINT) : []);
  const output = { columns, rowKind: kind === "stream-rank" ? rowKind() : null };
  const orderBy = [{ column: input.value, descending, nullsFirst }];
  return Tasks.start({ kind, function: name, ...ranking, orderBy, inputs: [input], output, ...more });
}

function ranked(name, rows, { first, last, givesRank, descending, nullsFirst }, samePartition) {
  const weight = ([, value]) => (value === null ? (nullsFirst ? -99 : 99) : descending ? -value : value);
  const kept = rows.flatMap((row, at) => {
    const precedes = (other, index) =>
      weight(other) < weight(row) || (name === "ROW_NUMBER" && weight(other) === weight(row) && index < at);
    const before = rows.filter((other, index) => samePartition(row, other) && precedes(other, index));
    const rank = 1 + (name === "DENSE_RANK" ? new Set(before.map(weight)).size : before.length);
    return rank < first || rank > last ? [] : [givesRank ? [...row, rank] : row];
  });
  return bag(kept);
}

describe("a Top-N", () => {
  test.each(FUNCTIONS)("by %s folds to the ranks of the rows so far, across restores", (name) =>
    check(
      fc.asyncProperty(stepsOf(anyRow), rankings, fc.boolean(), async (steps, ranking, updating) => {
        const input = newInput(updating);
        const tasks = await start("stream-rank", name, input, ranking);
        const [table, live] = [[], []];
        for (const { rows, parallelism } of steps) {
          fold(table, tasks.send(changesOf(rows, input, live)));
          expect(table).toEqual(ranked(name, live, ranking, (a, b) => a[0] === b[0]));
          if (parallelism) await tasks.rescale(parallelism);
        }
        if (!updating) return;
        expect(fold(table, tasks.send(live.map((row) => [...row, DELETE])))).toEqual([]);
        expect(tasks.storedBytes).toBe(0);
      }),
    ),
  );

  test("of insertions keeps only the rows that rank, and gives only a batch's net change", async () => {
    const tasks = await start("stream-rank", "ROW_NUMBER", newInput(), { first: 1, last: 2, givesRank: false });
    tasks.send([
      ["a", 1, 0],
      ["a", 200, 0],
    ]);
    const twoRows = tasks.storedBytes;
    const output = tasks.send(Array.from({ length: 100 }, (_, at) => ["a", 101 - at, 0]));
    expect(output).toEqual([
      ["a", 200, 0, DELETE],
      ["a", 2, 0, INSERT],
    ]);
    expect(tasks.storedBytes).toBe(twoRows);
  });

  test("forgets a key after the TTL, and ignores retractions of its rows", async () => {
    const tasks = await start("stream-rank", "RANK", newInput(true), { first: 1, last: 1 }, { ttlMs: 5 });
    tasks.send([["a", 1, 0, INSERT]]);
    tasks.tick(5);
    expect([tasks.send([["a", 1, 0, DELETE]]), tasks.storedBytes]).toEqual([[], 0]);
  });
});

test.each(FUNCTIONS)("a window Top-N by %s gives each window when it closes, and drops late rows", (name) =>
  check(
    fc.asyncProperty(stepsOf(anyRow), rankings, async (steps, ranking) => {
      const input = newInput();
      const tasks = await start("window-rank", name, input, ranking, { window: windowEnding(input) });
      const [given, sent] = [[], []];
      let [watermark, count] = [0, 0];
      tasks.advance(watermark);
      for (const { rows, moveMs, parallelism } of [...steps, { rows: [], moveMs: Infinity }]) {
        const changes = changesOf(rows, input, [], (time) => 30 * Math.floor((watermark + 5 * time) / 30));
        count += changes.length;
        sent.push(...changes.filter((row) => row[2] - 1 > watermark));
        given.push(...tasks.send(changes), ...tasks.advance((watermark += moveMs)));
        const closed = sent.filter((row) => row[2] - 1 <= watermark);
        expect(bag(given)).toEqual(ranked(name, closed, ranking, (a, b) => a[0] === b[0] && a[2] === b[2]));
        if (parallelism) await tasks.rescale(parallelism);
      }
      expect([tasks.late, tasks.storedBytes]).toEqual([count - sent.length, 0]);
    }),
    60,
  ),
);

test.each(FUNCTIONS)("a Top-N by %s copes with one key whose rows all tie", async (name) => {
  const tasks = await start("stream-rank", name, newInput(true), { first: 1, last: 3, givesRank: true });
  const rows = Array.from({ length: 20_000 }, (_, at) => ["a", 1, at]);
  const kept = name === "ROW_NUMBER" ? 3 : rows.length;
  expect(tasks.send(rows.map((row) => [...row, INSERT]))).toHaveLength(kept);
  expect(tasks.send(rows.toReversed().map((row) => [...row, DELETE]))).toHaveLength(kept);
});
