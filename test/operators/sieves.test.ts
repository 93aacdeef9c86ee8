/** Each SIMD kernel, held to the generated loop that it stands in for. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { columnOf } from "../../src/data/builders.js";
import { Lease } from "../../src/data/memory.js";
import { sliceColumn } from "../../src/data/slice.js";
import { BIGINT, decimal, INT, STRING } from "../../src/data/types.js";
import { encodeUtf8 } from "../../src/data/utf8.js";
import { MAX_SHELVED_BYTES, SIEVE_BITMAP, TRAY_BYTES, workbench } from "../../src/data/workbench.js";
import { and, call } from "../../src/expr/build.js";
import { TextScreen } from "../../src/expr/code/fast-paths/text-screen.js";
import { literal } from "../../src/expr/literal.js";
import { sievesFor } from "../../src/runtime/codegen/sieves/condition-sieves.js";
import { kernelLoop } from "../../src/runtime/codegen/sieves/kernel-loops.js";
import { generateSieveLoop, withAllRows } from "../../src/runtime/codegen/sieves/sieve.js";
import { buildJoinTable } from "../../src/runtime/operators/join/join-table.js";
import { Probe } from "../../src/runtime/operators/join/probe.js";

const context = { timeZone: "UTC", startMs: 0, warn() {} };
const runs = { seed: 1, numRuns: 300 };
const ROWS = 150;
const refs = (type) => [0, 1].map((id) => ({ kind: "column", id, name: "c", type }) as const);
const numbers = (values) => ({ encoding: "number", validity: null, values });

const widths = fc.constantFrom(
  [Uint8Array, 0, 255],
  [Int16Array, -(2 ** 15), 2 ** 15 - 1],
  [Int32Array, -(2 ** 31), 2 ** 31 - 1],
);
const valueIn = (min, max) => fc.oneof(fc.integer({ min, max }), fc.nat(200), fc.constantFrom(min, max));
const rowsOf = (value) => fc.array(value, { minLength: ROWS, maxLength: ROWS });
const twoColumns = widths.chain(([kind, min, max]) =>
  fc
    .tuple(rowsOf(valueIn(min, max)), rowsOf(valueIn(min, max)), fc.boolean())
    .map(([a, b, sorted]) => [numbers(sorted ? kind.from(a).sort() : kind.from(a)), numbers(kind.from(b))]),
);

function expectAgreement(sieve, inputColumns, columns, base: number): void {
  const batch = { length: ROWS, columns };
  const generate = () => generateSieveLoop(sieve, batch, inputColumns, context);
  const at = sieve.columns.map(({ id }) => id);
  const [plain, fast] = [generate(), kernelLoop(sieve.integerTest, at, batch, generate)!].map((loop) => {
    const bitmap = new Int32Array(workbench().bytes.buffer, SIEVE_BITMAP, (ROWS - base + 31) >> 5);
    withAllRows(bitmap, ROWS - base)[1] = 0x0ff0f00f;
    loop(batch, base, bitmap);
    return [...bitmap];
  });
  expect(fast).toEqual(plain);
}

test("ranges", () => {
  const limit = fc.oneof(valueIn(-(2 ** 31), 2 ** 31 - 1), fc.constantFrom(2 ** 31, -(2 ** 31) - 1, 2 ** 52));
  const tests = fc.array(fc.tuple(fc.constantFrom("=", "<", "<=", ">", ">="), limit), { minLength: 1, maxLength: 2 });
  const types = fc.constantFrom(BIGINT, decimal(12, 1));
  const property = fc.property(twoColumns, tests, types, fc.nat(40), (columns, bounds, type, base) => {
    const [sieve] = sievesFor(and(bounds.map(([name, value]) => call(name, [refs(type)[0], literal(BIGINT, value)]))));
    expectAgreement(sieve, refs(type), columns, base);
  });
  fc.assert(property, runs);
});

test("comparisons of two columns", () => {
  const property = fc.property(twoColumns, fc.constantFrom("<", "<=", ">", ">="), fc.nat(40), (columns, name, base) =>
    expectAgreement(sievesFor(call(name, refs(INT)))[0], refs(INT), columns, base),
  );
  fc.assert(property, runs);
});

test("the keys of a join", () => {
  const offsets = fc.array(fc.oneof(fc.nat(300), fc.nat(40_000)), { minLength: 1, maxLength: 200, size: "max" });
  const least = fc.constantFrom(0, 100, -(2 ** 15), -(2 ** 31), 2 ** 31 - 40_001);
  const property = fc.property(twoColumns, offsets, least, fc.nat(40), (columns, present, min, base) => {
    const [probe, build] = refs(INT);
    const join = { type: "semi", buildColumns: [build], keys: [{ probe, build, nullsEqual: false }], residual: null };
    const keys = { length: present.length, columns: [numbers(Int32Array.from(present, (offset) => min + offset))] };
    const table = buildJoinTable(join, [keys], new Lease(() => {}));
    expectAgreement(new Probe(join, table, null).sieves[0], refs(INT), columns, base);
  });
  fc.assert(property, runs);
});

test("the keys of a join that lie far apart, in any width", () => {
  const large = fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.constantFrom(2 ** 53 - 1, 1 - 2 ** 53, 2 ** 32, -1));
  const doubles = rowsOf(large).map((values) => [numbers(Float64Array.from(values))]);
  const property = fc.property(fc.oneof(twoColumns, doubles), fc.nat(40), (columns, base) => {
    const [probe, build] = refs(BIGINT);
    const join = { type: "semi", buildColumns: [build], keys: [{ probe, build, nullsEqual: false }], residual: null };
    const present = Float64Array.of(-(2 ** 40), 2 ** 40, ...columns[0].values.slice(100));
    const table = buildJoinTable(join, [{ length: present.length, columns: [numbers(present)] }], new Lease(() => {}));
    const [sieve] = new Probe(join, table, null).sieves;
    expect(sieve.integerTest?.kind).toBe("hashed");
    expectAgreement(sieve, refs(BIGINT), columns, base);
  });
  fc.assert(property, runs);
});

test("any test of a small dictionary", () => {
  const coded = fc.integer({ min: 1, max: 256 }).chain((entries) =>
    rowsOf(fc.nat(entries - 1)).map((codes) => ({
      encoding: "dictionary",
      validity: null,
      codes: Uint8Array.from(codes),
      dictionary: columnOf(STRING, Array.from(new Array(entries).keys(), String)),
    })),
  );
  const property = fc.property(coded, fc.nat(9), fc.nat(40), (column, digit, base) => {
    const [sieve] = sievesFor(call("LIKE", [refs(STRING)[0], literal(STRING, `%${digit}%`)]));
    expectAgreement(sieve, refs(STRING), [column], base);
  });
  fc.assert(property, runs);
});

test("a full shelf is cleared, and what was on it is copied again", () => {
  const bench = workbench();
  const sets = [1, 2, 3, 4, 5].map((byte) => new Int32Array(MAX_SHELVED_BYTES / 4).fill(byte));
  for (const set of [...sets, ...sets]) expect(bench.bytes[bench.shelve(set)]).toBe(set[0]);
});

test("the text screen passes every row that holds the needles, and few others", () => {
  const texts = Array.from({ length: 5000 }, (_, row) => (row % 7 === 0 ? "" : `${(row * 7919).toString(36)}é${row}`));
  texts[4500] = "x".repeat(TRAY_BYTES);
  const column = sliceColumn(columnOf(STRING, texts), 3, texts.length);
  for (const needles of [["a"], ["é12"], ["9", "zé"], ["é4999"]]) {
    const screen = new TextScreen(needles.map(encodeUtf8));
    const marks = screen.marksOf(column);
    const holders = texts.slice(3).flatMap((text, row) => (needles.every((each) => text.includes(each)) ? [row] : []));
    expect(holders.length).toBeGreaterThan(0);
    expect(holders.filter((row) => marks[row] !== screen.allMarks)).toEqual([]);
    expect(marks.filter((mark) => mark === screen.allMarks).length).toBeLessThan(holders.length + 1500);
  }
});
