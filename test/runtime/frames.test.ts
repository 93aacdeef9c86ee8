import { mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tableFromIPC } from "apache-arrow";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { type Batch, buffersOf, type BytesColumn, type Column } from "../../src/data/batch.js";
import { batchOf, columnOf } from "../../src/data/builders.js";
import { readRows } from "../../src/data/read.js";
import { sliceBatch } from "../../src/data/slice.js";
import { arrayOf, BIGINT, BOOLEAN, DOUBLE, INT, mapOf, rowOf, STRING } from "../../src/data/types.js";
import { decodeFrame } from "../../src/runtime/exchange/decode-frame.js";
import { encodeFrame } from "../../src/runtime/exchange/encode-frame.js";
import { readStoredRows, readSubpartition } from "../../src/runtime/exchange/result-file.js";
import { ResultWriter } from "../../src/runtime/exchange/result-writer.js";

const numbers = (values): Column => ({ encoding: "number", validity: null, values });
const dictionaryOf = (entries: string[], codes, validity: Uint8Array | null = null): Column => ({
  encoding: "dictionary",
  validity,
  codes,
  dictionary: columnOf(STRING, entries) as BytesColumn,
});
const point = rowOf([
  { name: "x", type: INT },
  { name: "tags", type: arrayOf(STRING) },
]);

const everyEncoding: Batch = {
  length: 3,
  columns: [
    numbers(Uint8Array.of(1, 2, 255)),
    numbers(Int16Array.of(-1, 2, 3)),
    numbers(Int32Array.of(-70_000, 2, 3)),
    numbers(Float32Array.of(0.5, 1, 2)),
    numbers(Float64Array.of(0.1, -0, NaN)),
    columnOf(BIGINT, [2n ** 62n, null, -5]),
    columnOf(STRING, ["é", null, ""]),
    dictionaryOf(["no", "yes"], Uint8Array.of(1, 0, 1), Uint8Array.of(0b101)),
    dictionaryOf(["x"], Int16Array.of(0, 0, 0)),
    columnOf(point, [[1, ["a", null]], null, [null, []]]),
  ],
};

describe("a frame", () => {
  test("is an IPC stream that apache-arrow reads", () => {
    const table = tableFromIPC(encodeFrame(everyEncoding));
    const plain = (value) => {
      if (value instanceof Uint8Array) return Buffer.from(value).toString();
      if (value instanceof Uint32Array) return BigInt(String(value));
      return value?.toArray ? value.toArray().map(plain) : value;
    };
    expect(table.schema.fields.slice(0, 9).map((field) => String(field.type))).toEqual([
      ...["Uint8", "Int16", "Int32", "Float32", "Float64", "Decimal[38e0]", "Binary"],
      ...["Dictionary<Uint8, Binary>", "Dictionary<Int16, Binary>"],
    ]);
    expect(everyEncoding.columns.map((_, index) => [...table.getChildAt(index)!].map(plain))).toEqual([
      [1, 2, 255],
      [-1, 2, 3],
      [-70_000, 2, 3],
      [0.5, 1, 2],
      [0.1, -0, NaN],
      [2n ** 62n, null, -5n],
      ["é", null, ""],
      ["yes", null, "yes"],
      ["x", "x", "x"],
      [[1, ["a", null]], null, [null, []]],
    ]);
  });

  test("keeps every encoding and is read without copying", () => {
    const frame = encodeFrame(everyEncoding);
    const batch = decodeFrame(frame);
    expect(batch).toEqual(everyEncoding);
    expect(batch.columns.flatMap(buffersOf).every((view) => view.buffer === frame.buffer)).toBe(true);
  });

  test("may have rows but no columns, or thousands of columns", () => {
    expect(decodeFrame(encodeFrame({ length: 7, columns: [] }))).toEqual({ length: 7, columns: [] });
    const wide = { length: 1, columns: Array.from({ length: 2000 }, (_, index) => numbers(Int32Array.of(index))) };
    expect(decodeFrame(encodeFrame(wide))).toEqual(wide);
  });

  test("holds only what its rows use of large buffers and dictionaries", () => {
    const texts = Array.from({ length: 5000 }, (_, index) => `text ${index}`);
    const lists = texts.map((text) => [text]);
    const columns = [
      columnOf(STRING, texts),
      dictionaryOf(texts, Int32Array.from(texts.keys())),
      columnOf(arrayOf(STRING), lists),
    ];
    const frame = encodeFrame(sliceBatch({ length: 5000, columns }, 4000, 4001));
    expect(frame.length).toBeLessThan(2000);
    expect(readRows(decodeFrame(frame), [STRING, STRING, arrayOf(STRING)])).toEqual([
      ["text 4000", "text 4000", ["text 4000"]],
    ]);
  });

  test("carries any slice of any rows", () => {
    const types = [BIGINT, DOUBLE, BOOLEAN, STRING, arrayOf(point), mapOf(STRING, INT)];
    const text = fc.string({ unit: "grapheme" });
    const values = [
      fc.oneof(fc.integer(), fc.bigInt(2n ** 60n, 2n ** 62n)),
      fc.double(),
      fc.boolean(),
      text,
      fc.array(fc.option(fc.tuple(fc.option(fc.integer()), fc.array(fc.option(text), { maxLength: 2 }))), {
        maxLength: 3,
      }),
      fc.array(fc.tuple(text, fc.integer()), { maxLength: 1 }),
    ];
    const anyRows = fc.array(fc.tuple(...values.map((value) => fc.option<unknown>(value))), {
      maxLength: 30,
      size: "max",
    });
    const property = fc.property(anyRows, fc.nat(), fc.nat(), (rows, x, y) => {
      const [start, end] = [x % (rows.length + 1), y % (rows.length + 1)].sort((a, b) => a - b);
      const frame = encodeFrame(sliceBatch(batchOf(types, rows as never), start, end));
      expect(readRows(decodeFrame(frame), types)).toEqual(rows.slice(start, end));
      const nulls = rows.slice(start, end).filter((row) => row[3] === null).length;
      expect(tableFromIPC(frame).getChildAt(3)!.nullCount).toBe(nulls);
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });
});

describe("a result file", () => {
  const root = mkdtempSync(join(tmpdir(), "weir-test-"));
  afterAll(() => rmSync(root, { recursive: true }));
  const ints = (...values: number[]): Batch => ({ length: values.length, columns: [numbers(Int32Array.from(values))] });
  const valuesOf = (batches: Iterable<Batch>) => [...batches].map((batch) => readRows(batch, [INT]).flat());
  const first = { edge: 4, index: 0 };

  function published(name: string, value = 1) {
    const writer = new ResultWriter(join(root, name));
    writer.openEdge(first.edge, [INT])(first.index, ints(value, 2, 3));
    return writer.publish()!;
  }

  test("keeps subpartitions apart and in order, and joins small batches", () => {
    const writer = new ResultWriter(join(root, "mixed"));
    const subpartitions = [first, { edge: 4, index: 1 }, { edge: 5, index: 0 }];
    const append = writer.openEdge(4, [INT]);
    const many = [...Array(8192).keys()];
    append(0, ints(1));
    append(1, ints(7));
    for (const batch of [ints(2), ints(...many), ints(3)]) append(0, batch);
    const file = writer.publish()!;
    expect(subpartitions.map((wanted) => valuesOf(readSubpartition(file, wanted)))).toEqual([
      [[1, 2], many, [3]],
      [[7]],
      [],
    ]);
  });

  test("reaches the disk while it is written, but has no name until it is published", () => {
    const folder = join(root, "drafts");
    const writer = new ResultWriter(join(folder, "result"));
    const append = writer.openEdge(0, [INT]);
    const batch = ints(...Array(1000).keys());
    for (let count = 0; count < 3000; count++) append(count % 500, batch);
    expect(readdirSync(folder)).toEqual(["result.draft"]);
    writer.discard();
    expect(readdirSync(folder)).toEqual([]);
  });

  test.each([
    [1e6, "inline"],
    [10, "file"],
  ])("with a buffer of %i bytes, stores rows as %s", (bufferBytes, kind) => {
    const writer = new ResultWriter(join(root, kind), bufferBytes);
    writer.openRows([INT])(ints(1, 2));
    const rows = writer.store();
    expect([rows.kind, valuesOf(readStoredRows(rows))]).toEqual([kind, [[1, 2]]]);
  });

  test("is refused when any one byte is altered", () => {
    const file = published("altered");
    const bytes = readFileSync(file.path);
    for (const at of bytes.keys()) {
      writeFileSync(
        file.path,
        bytes.map((byte, index) => (index === at ? byte ^ 1 : byte)),
      );
      expect(() => [...readSubpartition(file, first)]).toThrow("is corrupt");
    }
  });

  test("is refused when it is replaced, truncated or missing", () => {
    const file = published("damaged");
    const read = () => [...readSubpartition(file, first)];
    writeFileSync(file.path, readFileSync(published("other", 9).path));
    expect(read).toThrow("is corrupt");
    truncateSync(file.path, file.index.offset + 8);
    expect(read).toThrow("is truncated");
    rmSync(file.path);
    expect(read).toThrow(`${file.path} is missing`);
  });
});
