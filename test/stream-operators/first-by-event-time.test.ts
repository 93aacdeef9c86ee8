import { expect, test } from "vitest";
import { eventTime, newInput } from "./changelogs.js";
import { Tasks } from "./tasks.js";

function start(ttlMs: number) {
  const input = newInput();
  const output = { columns: input.columns, rowKind: null };
  return Tasks.start({ kind: "deduplicate", keep: "first", time: eventTime(input), ttlMs, inputs: [input], output });
}

test("a key's earliest row is given once, when the watermark passes it, even across a restore", async () => {
  const tasks = await start(0);
  expect(
    tasks.send([
      ["a", 1, 7],
      ["a", 2, 5],
      ["a", 3, 5],
      ["b", 4, 9],
    ]),
  ).toEqual([]);
  expect(tasks.advance(4)).toEqual([]);
  await tasks.rescale(3);
  expect(tasks.advance(6)).toEqual([["a", 2, 5]]);
  await tasks.rescale(2);
  expect(
    tasks.send([
      ["a", 5, 6],
      ["b", 6, 8],
      ["c", 7, 1],
    ]),
  ).toEqual([]);
  expect(tasks.advance(Infinity)).toEqual([["b", 6, 8]]);
  expect(tasks.late).toBe(1);
});

test("only a key that has had its row expires", async () => {
  const tasks = await start(10);
  tasks.send([
    ["a", 1, 1],
    ["b", 2, 9],
  ]);
  tasks.advance(2);
  await tasks.rescale(2);
  tasks.tick(10);
  tasks.send([["a", 3, 3]]);
  expect(tasks.advance(9).sort()).toEqual([
    ["a", 3, 3],
    ["b", 2, 9],
  ]);
  tasks.tick(20);
  expect(tasks.storedBytes).toBe(0);
});
