import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryPool } from "../../src/data/memory.js";
import { arrayOf, BIGINT, DOUBLE, INT, STRING } from "../../src/data/types.js";
import { KeyedState } from "../../src/runtime/state/keyed-state.js";
import { NONE } from "../../src/runtime/state/part.js";
import { encode, valueOfType } from "../data/arbitraries.js";

const newTable = (types) => new KeyedState({ memory: new MemoryPool().lease(), keyGroups: 8 }).keys(types);

test("a batch's keys get the entries that looking each up would give, though entries are removed meanwhile", () => {
  const anyTypes = fc.array(fc.constantFrom(INT, BIGINT, DOUBLE, STRING, arrayOf(INT)), { maxLength: 2 });
  const cases = anyTypes.chain((types) =>
    fc.record({
      types: fc.constant(types),
      keys: fc.array(fc.tuple(...types.map(valueOfType)), { minLength: 1, maxLength: 12 }),
      picks: fc.array(fc.nat(99), { minLength: 20, maxLength: 90, size: "max" }),
      form: fc.nat(2),
    }),
  );
  const property = fc.property(cases, ({ types, keys, picks, form }) => {
    const rows = picks.map((pick) => keys[pick % keys.length]);
    const valuesAt = (at) => rows.map((row) => row[at]);
    const table = newTable(types);
    const batchKeys = table.ofBatch(
      types.map((type, at) => encode(type, valuesAt(at), form)),
      rows.length,
    );
    rows.forEach((values, row) => {
      const entry = batchKeys.entryOf(row);
      expect(entry).toBe(table.find(table.codec.encodeValues(values)));
      if (picks[row] > 90) table.remove(entry);
    });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("keys with the same hash stay apart", () => {
  // A number's fold is its low word, mixed with its high word by multiplication.
  const twins = [0x85ebca6b | 0, 2 ** 32];
  const values = Float64Array.from({ length: 64 }, (_, row) => twins[row % 2]);
  const keys = newTable([BIGINT]).ofBatch([{ encoding: "number", validity: null, values }], values.length);
  expect(Array.from(values, (_, row) => keys.entryOf(row))).toEqual(Array.from(values, (_, row) => row % 2));
});

test("a table finds its keys, short or longer than a chunk, as others come and go", () => {
  const table = newTable([STRING]);
  const sized = (n) => table.codec.encodeValues([`${n}`.padEnd(n % 2000 === 7 ? 1_200_000 : n % 900, "x")]);
  const entries = Array.from({ length: 5000 }, (_, n) => table.add(sized(n)));
  entries.forEach((entry, n) => n % 3 === 0 && table.remove(entry));
  expect(entries.map((_, n) => table.find(sized(n)))).toEqual(entries.map((entry, n) => (n % 3 === 0 ? NONE : entry)));
  entries.forEach((entry, n) => n % 3 !== 0 && table.remove(entry));
  expect(table.used).toBe(0);
});
