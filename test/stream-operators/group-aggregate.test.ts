import fc from "fast-check";
import { expect, test } from "vitest";
import { DELETE, INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../src/data/row-kind.js";
import * as calls from "./aggregate-calls.js";
import { bag, rowKind, spell, stepsOf, Tasks } from "./tasks.js";

const { aggregate, anyRow, columns, count, groupsOf, int, key, resultOf, rowOf, withRetractions } = calls;

function start(keys, aggregates, updating, ttlMs = 0) {
  const inputs = [{ columns, keys, rowKind: updating ? rowKind() : null }];
  const output = { columns: [...keys, ...aggregates.map((call) => call.output)], rowKind: rowKind() };
  return Tasks.start({ kind: "group-aggregate", aggregates, inputs, output, ttlMs });
}

/** Applies changes to a table by key, and insists that each is of the right kind. */
function apply(table, changes, keyCount) {
  changes.forEach((change, at) => {
    const [row, kind, id] = [change.slice(0, -1), change.at(-1), spell(change.slice(0, keyCount))];
    if (kind === UPDATE_BEFORE || kind === DELETE) {
      expect(table.get(id)).toEqual(row);
      table.delete(id);
      return;
    }
    expect(table.has(id)).toBe(false);
    expect(kind === UPDATE_AFTER).toBe(changes[at - 1]?.at(-1) === UPDATE_BEFORE);
    if (kind === UPDATE_AFTER) expect(row).not.toEqual(changes[at - 1].slice(0, -1));
    table.set(id, row);
  });
}

test("the changelog folds to the aggregates of the rows so far, across restores", async () => {
  const aggregates = [...calls.unorderedCalls, ...calls.orderedCalls];
  const property = fc.asyncProperty(stepsOf(anyRow), fc.boolean(), fc.boolean(), async (steps, keyed, updating) => {
    const keys = keyed ? [key] : [];
    const keyOf = (row) => (keyed ? [row[1]] : []);
    const tasks = await start(keys, aggregates, updating);
    const [table, sent, live] = [new Map(), [], []];
    for (const step of steps) {
      const rows = updating ? withRetractions(step.rows, live) : step.rows;
      sent.push(...rows);
      apply(table, tasks.send(rows), keys.length);
      const expected = groupsOf(sent, keyOf).map((group) => [
        ...keyOf(group[0]),
        ...aggregates.map((call) => resultOf(call, group)),
      ]);
      expect(bag([...table.values()])).toEqual(bag(expected));
      if (step.parallelism) await tasks.rescale(step.parallelism);
    }
    if (!updating) return;
    apply(table, tasks.send(live.map((row) => [...row, DELETE])), keys.length);
    expect([table.size, tasks.storedBytes]).toEqual([0, 0]);
  });
  await fc.assert(property, { seed: 3, numRuns: 80 });
});

test("long batches, whose repeats are found beforehand, give the aggregates of their rows", async () => {
  const aggregates = [...calls.unorderedCalls, ...calls.orderedCalls];
  const batches = fc.array(fc.array(anyRow, { minLength: 70, maxLength: 400, size: "max" }), { maxLength: 2 });
  const property = fc.asyncProperty(batches, fc.boolean(), async (batches, updating) => {
    const tasks = await start([key], aggregates, updating);
    const [table, sent] = [new Map(), []];
    for (const { rows } of batches.map((batch) => ({
      rows: batch.map((row) => (updating ? [...row, INSERT] : row)),
    }))) {
      // Retractions show whether each repeat was counted.
      for (const changes of updating ? [rows, rows.slice(30).map((row) => [...row.slice(0, -1), DELETE])] : [rows]) {
        sent.push(...changes);
        apply(table, tasks.send(changes), 1);
      }
    }
    const expected = groupsOf(sent, (row) => [row[1]]).map((group) => [
      group[0][1],
      ...aggregates.map((call) => resultOf(call, group)),
    ]);
    expect(bag([...table.values()])).toEqual(bag(expected));
  });
  await fc.assert(property, { seed: 3, numRuns: 12 });
});

test("a row that leaves the result as it was gives nothing", async () => {
  const tasks = await start([key], [aggregate("MAX", [int])], false);
  expect(tasks.send([rowOf(0, "a", 5)])).toEqual([["a", 5, INSERT]]);
  expect(tasks.send([rowOf(0, "a", 4)])).toEqual([]);
});

test("the common aggregates keep no more for many rows than for a few", async () => {
  const aggregates = ["FIRST_VALUE", "LAST_VALUE", "MIN", "MAX"].map((name) => aggregate(name, [calls.text]));
  aggregates.push(aggregate("VAR_POP", [calls.real]), aggregate("COUNT", [int], { distinct: true }));
  const tasks = await start([key], aggregates, false);
  tasks.send(Array.from({ length: 5000 }, (_, row) => rowOf(0, "a", row % 3)));
  expect(tasks.storedBytes).toBeLessThan(150);
});

test("a group that has not been written for the TTL is forgotten, and its retractions are ignored", async () => {
  const tasks = await start([key], [count], true, 100);
  const change = (name, kind) => [...rowOf(0, name), kind];
  tasks.send([change("a", INSERT), change("b", INSERT)]);
  tasks.tick(60);
  tasks.send([change("b", INSERT)]);
  await tasks.rescale(2);
  tasks.tick(100);
  expect(tasks.send([change("a", DELETE)])).toEqual([]);
  expect(tasks.send([change("a", INSERT)])).toEqual([["a", 1, INSERT]]);
  expect(tasks.send([change("b", INSERT)]).at(-1)).toEqual(["b", 3, UPDATE_AFTER]);
  expect([tasks.tick(200), tasks.storedBytes]).toEqual([[], 0]);
});
