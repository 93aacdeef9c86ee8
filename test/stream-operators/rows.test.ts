import fc from "fast-check";
import { expect, test } from "vitest";
import { DELETE, INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../src/data/row-kind.js";
import { createStatefulOperator } from "../../src/runtime/operators/stream/stateful-operators.js";
import { anyRow, changesOf, check, eventTime, fold, newInput } from "./changelogs.js";
import { bag, contextOf, rowKind, stepsOf, Tasks } from "./tasks.js";

const start = (spec, input, updates = true) =>
  Tasks.start({ ...spec, inputs: [input], output: { columns: input.columns, rowKind: updates ? rowKind() : null } });
const latestByKey = (rows) => [...new Map(rows.map((row) => [row[0], row])).values()];

test.each([
  ["first", "event"],
  ["last", "event"],
  ["first", "processing"],
  ["last", "processing"],
])("deduplication keeps the %s row by %s time", (keep, domain) =>
  check(
    fc.asyncProperty(stepsOf(anyRow), async (steps) => {
      const input = newInput();
      const tasks = await start({ kind: "deduplicate", keep, time: { column: input.time, domain }, ttlMs: 9 }, input);
      const [table, sent] = [[], []];
      for (const { rows, parallelism } of steps) {
        const output = tasks.send(changesOf(rows, input, sent, (time) => time));
        if (keep === "first" && domain === "processing") expect(output.every((row) => row[3] === INSERT)).toBe(true);
        const ordered = domain === "event" ? sent.toSorted((a, b) => a[2] - b[2]) : sent;
        expect(fold(table, output)).toEqual(bag(latestByKey(keep === "last" ? ordered : ordered.toReversed())));
        if (parallelism) await tasks.rescale(parallelism);
      }
      tasks.tick(9);
      expect(tasks.storedBytes).toBe(0);
    }),
    30,
  ),
);

test("deduplication gives every version of a key in order, but no row that repeats the one before", () => {
  const row = fc.tuple(fc.constantFrom("a", "b", null), fc.constantFrom(1, 2, null), fc.constant(0));
  return check(
    fc.asyncProperty(fc.array(fc.array(row, { maxLength: 50, size: "max" }), { maxLength: 4 }), async (batches) => {
      const input = newInput();
      const tasks = await start(
        { kind: "deduplicate", keep: "last", time: { column: input.time, domain: "event" } },
        input,
      );
      const current = new Map();
      const changesFor = (next) => {
        const former = current.get(next[0]);
        current.set(next[0], next);
        if (former === undefined) return [[...next, INSERT]];
        return former[1] === next[1]
          ? []
          : [
              [...former, UPDATE_BEFORE],
              [...next, UPDATE_AFTER],
            ];
      };
      for (const rows of batches) expect(tasks.send(rows)).toEqual(rows.flatMap(changesFor));
    }),
    30,
  );
});

test("rows that deduplication drops do not keep their key alive", async () => {
  const input = newInput();
  const time = { column: input.time, domain: "processing" };
  const tasks = await start({ kind: "deduplicate", keep: "first", time, ttlMs: 10 }, input, false);
  const sendAt = (nowMs) => [...tasks.tick(nowMs), ...tasks.send([["a", nowMs, 0]])];
  expect([0, 9, 10].flatMap(sendAt).map((row) => row[1])).toEqual([0, 10]);
});

test("normalised upserts fold to the latest row of each key", () =>
  check(
    fc.asyncProperty(stepsOf(anyRow), async (steps) => {
      const tasks = await start({ kind: "normalise-upserts" }, newInput(true));
      const [table, sent] = [[], []];
      for (const { rows, parallelism } of steps) {
        const upserts = rows.map(({ key, value, time }) =>
          time < 3 ? [key, null, null, DELETE] : [key, value, 0, UPDATE_AFTER],
        );
        sent.push(...upserts);
        const expected = latestByKey(sent).flatMap((row) => (row[3] === DELETE ? [] : [row.slice(0, 3)]));
        expect(fold(table, tasks.send(upserts))).toEqual(bag(expected));
        expect(tasks.storedBytes === 0).toBe(table.length === 0);
        if (parallelism) await tasks.rescale(parallelism);
      }
    }),
  ));

test("materialised upserts end right however the changes of upstream tasks interleave", () =>
  check(
    fc.asyncProperty(stepsOf(anyRow), fc.infiniteStream(fc.nat(9)), async (steps, choices) => {
      // Each version of a key's row comes and goes through the task that its value picks.
      const [truth, queues] = [new Map(), [[], [], []]];
      const enqueue = (row, kind) => queues[(row[1] ?? 0) % 3].push([...row, kind]);
      for (const { key, value, time } of steps.flatMap(({ rows }) => rows)) {
        if (truth.has(key)) enqueue(truth.get(key), time < 2 ? DELETE : UPDATE_BEFORE);
        if (time < 2) truth.delete(key);
        else enqueue(truth.set(key, [key, value, 0]).get(key), UPDATE_AFTER);
      }
      const tasks = await start({ kind: "materialise-upserts" }, newInput(true));
      const sink = new Map();
      const choose = () => choices.next().value;
      while (queues.some((queue) => queue.length > 0)) {
        for (const row of tasks.send(queues[choose() % 3].splice(0, 1 + choose()))) {
          expect(row[3]).toBeOneOf(sink.has(row[0]) ? [UPDATE_AFTER, DELETE] : [INSERT]);
          if (row[3] === DELETE) sink.delete(row[0]);
          else sink.set(row[0], row.slice(0, 3));
        }
        if (choose() < 2) await tasks.rescale(1 + (choose() % 3));
      }
      expect(bag([...sink.values()])).toEqual(bag([...truth.values()]));
      expect(tasks.storedBytes === 0).toBe(truth.size === 0);
    }),
  ));

test("a sort by time gives rows as the watermark passes, and drops those that would be out of order", () =>
  check(
    fc.asyncProperty(stepsOf(anyRow), async (steps) => {
      const input = { ...newInput(), keys: [] };
      const thenBy = [{ column: input.value, descending: true, nullsFirst: false }];
      const tasks = await start({ kind: "time-sort", time: eventTime(input), thenBy }, input, false);
      const [given, kept] = [[], []];
      let [watermark, count] = [0, 0];
      for (const { rows, moveMs, parallelism } of [...steps, { rows: [], moveMs: Infinity }]) {
        const changes = changesOf(rows, input, [], (time) => watermark - 2 + time);
        count += changes.length;
        kept.push(...changes.filter((row) => row[2] > (given.at(-1)?.[2] ?? -Infinity)));
        given.push(...tasks.send(changes), ...tasks.advance((watermark += moveMs + 1)));
        const sorted = kept.toSorted((a, b) => a[2] - b[2] || (b[1] ?? -1) - (a[1] ?? -1));
        expect(given).toEqual(sorted.filter((row) => row[2] <= watermark));
        if (parallelism) await tasks.rescale(parallelism);
      }
      expect([tasks.late, tasks.storedBytes]).toEqual([count - kept.length, 0]);
    }),
  ));

test("a limit counts across batches and restores", () =>
  check(
    fc.asyncProperty(stepsOf(anyRow), fc.nat(10), fc.option(fc.nat(20)), async (steps, offset, count) => {
      const input = { ...newInput(), keys: [] };
      const tasks = await start({ kind: "stream-limit", offset, count }, input, false);
      const [given, sent] = [[], []];
      for (const { rows, parallelism } of steps) {
        given.push(...tasks.send(changesOf(rows, input, sent)));
        if (parallelism) await tasks.rescale(parallelism);
      }
      expect(given).toEqual(sent.slice(offset, offset + (count ?? Infinity)));
    }),
    40,
  ));

test("a limit is satisfied once it has its rows, also after a restore", () => {
  const spec = {
    kind: "stream-limit",
    identity: { uid: "it" },
    offset: 1,
    count: 2,
    output: { columns: [], rowKind: null },
  };
  const [limit, restored] = [0, 1].map(() => createStatefulOperator(spec, contextOf()));
  limit.process({ length: 2, columns: [] });
  expect(limit.satisfied).toBe(false);
  limit.process({ length: 1, columns: [] });
  restored.restore(limit.snapshot());
  expect([limit.satisfied, restored.satisfied]).toEqual([true, true]);
});
