import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { MemoryPool } from "../../src/data/memory.js";
import { BIGINT, BOOLEAN, DOUBLE, INT, STRING, arrayOf, decimal } from "../../src/data/types.js";
import { Expiry } from "../../src/runtime/state/expiry.js";
import { KeyedState } from "../../src/runtime/state/keyed-state.js";
import { ItemList, ItemMap } from "../../src/runtime/state/lists.js";
import { NONE } from "../../src/runtime/state/part.js";
import { SortedItems, TimedItems } from "../../src/runtime/state/sorted-items.js";
import { withChanges } from "./changes.js";

/** A state with one of everything. */
function create(ttlMs = 0) {
  const pool = new MemoryPool();
  const state = new KeyedState({ memory: pool.lease(), keyGroups: 4 });
  const keys = state.keys([STRING]);
  const [list, map, sorted, timed] = [
    new ItemList(keys),
    new ItemMap(keys, [BIGINT]),
    new SortedItems(keys, [INT, INT], [{ descending: true, nullsFirst: true }]),
    new TimedItems(keys),
  ];
  return {
    ...{ pool, state, keys, list, map, sorted, timed },
    texts: list.row([STRING]),
    counts: map.number(),
    mixed: keys.row([BOOLEAN, decimal(38, 0), DOUBLE, arrayOf(STRING)]),
    timers: keys.timers(),
    expiry: new Expiry(keys, ttlMs),
    key: (name) => keys.add(keys.codec.encodeValues([name])),
  };
}

function itemsOf(items, owner) {
  const all = [];
  for (let item = items.first(owner); item !== NONE; item = items.next(item)) all.push(item);
  return all;
}

function contentsOf({ keys, list, texts, map, counts, sorted, timed, timers }) {
  const entries = [...keys.entries()].map((key) => [
    keys.codec.decode(keys.key(key))[0],
    {
      list: itemsOf(list, key).map((item) => texts.values(item)[0]),
      map: itemsOf(map, key).map((item) => [map.codec.decode(map.key(item))[0], counts.get(item)]),
      sorted: itemsOf(sorted, key).map((item) => sorted.codec.decode(sorted.key(item))),
      timed: itemsOf(timed, key).map((item) => timed.time(item)),
      timer: timers.has(key) ? timers.get(key) : null,
    },
  ]);
  return new Map(entries);
}

const actions = {
  append({ list, texts }, key, model, n) {
    texts.set(list.append(key), texts.codec.encodeValues(["x".repeat(n * n)]));
    model.list.push("x".repeat(n * n));
  },
  unlist({ list }, key, model, n) {
    if (model.list.splice(n % 4, 1).length > 0) list.remove(itemsOf(list, key)[n % 4]);
  },
  count({ map, counts }, key, model, n) {
    counts.add(map.add(key, map.codec.encodeValues([n])), 1);
    if (!model.map.some(([value]) => value === n)) model.map.push([n, 0]);
    model.map.find(([value]) => value === n)[1]++;
  },
  unmap({ map }, key, model, n) {
    const item = map.find(key, map.codec.encodeValues([n]));
    if (item !== NONE) map.remove(item);
    model.map = model.map.filter(([value]) => value !== n);
  },
  sort({ sorted }, key, model, n, serial) {
    const item = sorted.insert(key, sorted.codec.encodeValues([n, serial]));
    model.sorted = [...model.sorted, [n, serial]].sort((a, b) => b[0] - a[0]);
    expect(model.sorted[sorted.positionOf(item)]).toEqual([n, serial]);
    expect(sorted.positionOf(sorted.find(key, sorted.key(item)))).toBe(model.sorted.findIndex(([m]) => m === n));
  },
  unsort({ sorted }, key, model, n) {
    const item = sorted.at(key, n % 5);
    expect(item === NONE).toBe(model.sorted.splice(n % 5, 1).length === 0);
    if (item !== NONE) sorted.remove(item);
  },
  time({ timed }, key, model, n) {
    const timeOf = (item) => (item === NONE ? undefined : timed.time(item));
    expect(timeOf(timed.floor(key, n))).toBe(model.timed.findLast((time) => time <= n));
    expect(timeOf(timed.ceiling(key, n))).toBe(model.timed.find((time) => time >= n));
    timed.add(key, n);
    model.timed = [...new Set([...model.timed, n])].sort((a, b) => a - b);
  },
  setTimer({ timers }, key, model, n) {
    timers.set(key, (model.timer = n));
  },
};

test("tables, items and timers agree with a model, across restores", () => {
  const names = fc.oneof(fc.constantFrom("a", null), fc.nat(40).map(String));
  const kinds = fc.constantFrom(...Object.keys(actions), "sort", "sort", "append", "remove", "save", "restore");
  const steps = fc.array(fc.tuple(kinds, names, fc.nat(20)), { maxLength: 400, size: "max" });
  const property = fc.property(steps, (steps) => {
    let parts = create();
    let stored;
    const save = () => (stored = stored ? withChanges(stored, parts.state.snapshot(true)) : parts.state.snapshot());
    const model = new Map();
    for (const [serial, [kind, name, n]] of steps.entries()) {
      if (kind === "save") save();
      else if (kind === "restore") {
        const snapshot = n === 0 ? parts.state.snapshot() : save();
        stored = undefined;
        (parts = create()).state.restore(snapshot);
        if (n === 0) expect(parts.state.snapshot()).toEqual(snapshot);
      } else if (kind === "remove") {
        if (n < 5 && model.delete(name)) parts.keys.remove(parts.key(name));
      } else {
        if (!model.has(name)) model.set(name, { list: [], map: [], sorted: [], timed: [], timer: null });
        actions[kind](parts, parts.key(name), model.get(name), n, serial);
      }
    }
    expect(contentsOf(parts)).toEqual(model);

    const due = [];
    for (let key; (key = parts.timers.takeDue(15)) !== NONE;) due.push(parts.timers.get(key));
    const set = [...model.values()].map(({ timer }) => timer).filter((time) => time !== null && time <= 15);
    expect(due).toEqual(set.sort((a, b) => a - b));

    for (const key of parts.keys.entries()) parts.keys.remove(key);
    expect([parts.state.used, parts.state.snapshot().size]).toEqual([0, 0]);
  });
  fc.assert(property, { seed: 2, numRuns: 60 });
});

test("state is counted on the lease, and its space is used again", () => {
  const { pool, keys, key, list, texts } = create();
  const leased = [0, 1, 2, 3].map((round) => {
    for (let n = 0; n < 1000; n++)
      texts.set(list.append(key(`${round}-${n}`)), texts.codec.encodeValues(["x".repeat(n)]));
    for (const entry of keys.entries()) keys.remove(entry);
    return pool.leasedBytes;
  });
  expect(leased[0]).toBeGreaterThan(500_000);
  expect(new Set(leased).size).toBe(1);
});

test("a hot key's sorted items cost a logarithmic number of comparisons each", () => {
  const { key, sorted } = create();
  const [owner, count] = [key("hot"), 100_000];
  const compare = sorted.compare.bind(sorted);
  let comparisons = 0;
  sorted.compare = (a, b) => (comparisons++, compare(a, b));
  for (let n = 0; n < count; n++) sorted.insert(owner, sorted.codec.encodeValues([n, 0]));
  for (let n = 0; n < count; n++) sorted.remove(sorted.find(owner, sorted.codec.encodeValues([(n * 7919) % count, 0])));
  expect(sorted.count(owner)).toBe(0);
  expect(comparisons).toBeLessThan(2 * count * 40);
});

test("entries expire from their last write, by the TTL of the job that restored them", () => {
  const before = create();
  for (const [name, time] of [
    ["old", 0],
    ["renewed", 0],
    ["new", 50],
  ])
    before.expiry.touch(before.key(name), time);
  before.expiry.expire(1e9);
  const after = create(100);
  after.state.restore(before.state.snapshot());
  after.expiry.touch(after.key("renewed"), 70);
  const seen = vi.fn();
  const namesAt = (time) => (after.expiry.expire(time, seen), [...contentsOf(after).keys()].sort());
  expect([99, 100, 150, 170].map(namesAt)).toEqual([["new", "old", "renewed"], ["new", "renewed"], ["renewed"], []]);
  expect([seen.mock.calls.length, after.state.used]).toEqual([3, 0]);
});

const MIXED = [true, -(10n ** 30n), -0, ["é", null]];

function sample() {
  const parts = create();
  for (const name of ["a", "b", "c", null]) {
    const [key, model] = [parts.key(name), { list: [], map: [], sorted: [], timed: [] }];
    for (const action of ["append", "count", "sort", "time", "setTimer"]) {
      for (const n of [3, 1, 3]) actions[action](parts, key, model, n, -70_000);
    }
    parts.mixed.set(key, parts.mixed.codec.encodeValues(MIXED));
    parts.expiry.touch(key, 1_700_000_000_000);
  }
  return parts;
}

test("format 1 is still written and read", () => {
  const fixture = JSON.parse(readFileSync(new URL("fixtures/format-1.json", import.meta.url), "utf8"));
  const stored = new Map(fixture.map(([group, hex]) => [group, new Uint8Array(Buffer.from(hex, "hex"))]));
  expect(sample().state.snapshot()).toEqual(stored);
  const restored = create();
  restored.state.restore(stored);
  expect(contentsOf(restored)).toEqual(contentsOf(sample()));
  expect(restored.mixed.values(restored.key("a"))).toEqual(MIXED);
});

test("changes hold only the keys that were written or removed", () => {
  const parts = sample();
  const whole = parts.state.snapshot();
  parts.keys.remove(parts.key("short-lived"));
  parts.map.find(parts.key("a"), parts.map.codec.encodeValues([3]));
  expect(parts.state.snapshot(true).size).toBe(0);
  parts.counts.add(parts.map.first(parts.key("a")), 5);
  parts.keys.remove(parts.key("b"));
  const changes = parts.state.snapshot(true);
  const size = (groups) => [...groups.values()].reduce((total, bytes) => total + bytes.length, 0);
  expect(size(changes)).toBeLessThan(size(whole) / 3);
  const restored = create();
  restored.state.restore(withChanges(whole, changes));
  expect(contentsOf(restored)).toEqual(contentsOf(parts));
});

test("state of another format or layout is refused", () => {
  const snapshot = sample().state.snapshot();
  const other = create();
  other.keys.number();
  expect(() => other.state.restore(snapshot)).toThrow("not of the kind that it now keeps");
  for (const bytes of snapshot.values()) bytes[0] = 3;
  expect(() => create().state.restore(snapshot)).toThrow("has format 3");
});
