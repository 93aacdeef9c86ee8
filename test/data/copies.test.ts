import fc from "fast-check";
import { expect, test } from "vitest";
import { columnOf } from "../../src/data/builders.js";
import { copyBytes, viewOf } from "../../src/data/byte-views.js";
import { gatherColumn } from "../../src/data/gather.js";
import { readValue } from "../../src/data/read.js";
import { RunTextBuilder } from "../../src/data/run-text-builder.js";
import { STRING } from "../../src/data/types.js";
import { encodeUtf8 } from "../../src/data/utf8.js";
import { encode, text } from "./arbitraries.js";

const textsOf = (column, length) => Array.from({ length }, (_, row) => readValue(column, STRING, row));

test("a copy of any length keeps every bit, even of bytes that spell a NaN", () => {
  const signallingNaN = [1, 0, 0, 0, 0, 0, 0xf0, 0x7f];
  for (const byteAt of [(at) => at % 120, (at) => signallingNaN[(at + 5) % 8]]) {
    const source = Uint8Array.from({ length: 450 }, (_, at) => byteAt(at));
    for (let length = 0; length < 440; length++) {
      const target = new Uint8Array(length + 2).fill(9);
      copyBytes(viewOf(source), 3, length, viewOf(target), 1);
      expect(target.join()).toBe([9, ...source.subarray(3, 3 + length), 9].join());
    }
  }
});

test("many rows of text are gathered as a few are", () => {
  const values = fc.array(fc.option(fc.oneof(text, fc.string({ maxLength: 90, size: "max" }))), { minLength: 1 });
  const property = fc.property(values, fc.nat(1), fc.nat(50), (values, form, step) => {
    const rows = Int32Array.from({ length: 300 }, (_, row) => (row * step) % values.length);
    expect(textsOf(gatherColumn(encode(STRING, values, form), rows), 300)).toEqual([...rows].map((row) => values[row]));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("text is gathered even if it outgrows the kernel's memory", () => {
  const long = "x".repeat(50_000);
  expect(readValue(gatherColumn(columnOf(STRING, [long]), new Int32Array(300)), STRING, 299)).toBe(long);
});

test("computed text keeps its values, and becomes a dictionary if it has long runs", () => {
  const builder = new RunTextBuilder();
  const encodings = new Set();
  const runs = fc.array(fc.tuple(fc.option(text), fc.constantFrom(1, 1, 2, 100), fc.nat(40)), {
    maxLength: 40,
    size: "max",
  });
  const property = fc.property(runs, (runs) => {
    const values = runs.flatMap(([value, times]) => new Array(times).fill(value));
    for (const [value, times, way] of runs) {
      for (let left = times; left > 0; left--) {
        if (value !== null && way === 20) builder.appendBytes(encodeUtf8(value), 0, encodeUtf8(value).length);
        else builder.append(value);
      }
    }
    const column = builder.finish();
    encodings.add(column.encoding);
    expect(textsOf(column, values.length)).toEqual(values);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect(encodings).toEqual(new Set(["bytes", "dictionary"]));
});
