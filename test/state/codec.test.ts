import fc from "fast-check";
import { expect, test } from "vitest";
import { compareValues } from "../../src/data/compare.js";
import { hashRows } from "../../src/data/hash.js";
import { readRows } from "../../src/data/read.js";
import * as types from "../../src/data/types.js";
import { ChangelogBuilder } from "../../src/runtime/operators/stream/changelog-builder.js";
import { encodedOf } from "../../src/runtime/state/bytes.js";
import { foldEncoded } from "../../src/runtime/state/fold-encoded.js";
import { RowCodec } from "../../src/runtime/state/row-codec.js";
import { encode, valueOfType } from "../data/arbitraries.js";

const { BOOLEAN, INT, BIGINT, FLOAT, DOUBLE, STRING, BYTES, decimal, arrayOf, rowOf } = types;
const nested = rowOf([
  { name: "a", type: DOUBLE },
  { name: "b", type: arrayOf(STRING) },
]);
const anyType = fc.constantFrom(BOOLEAN, INT, BIGINT, decimal(38, 2), FLOAT, DOUBLE, STRING, BYTES, nested);
const tables = fc.array(anyType, { minLength: 1, maxLength: 3 }).chain((types) =>
  fc.record({
    types: fc.constant(types),
    rows: fc.array(fc.tuple(...types.map(valueOfType)), { minLength: 2, maxLength: 6 }),
    form: fc.nat(2),
  }),
);
const options = { seed: 1, numRuns: 400 };

const copy = ({ bytes, start, end }) => encodedOf(bytes.slice(start, end));
const columnsOf = ({ types, rows, form }) =>
  types.map((type, index) =>
    encode(
      type,
      rows.map((row) => row[index]),
      form,
    ),
  );

test("a row has the same bytes in every encoding, and comes back as it was", () => {
  const property = fc.property(tables, (table) => {
    const { types, rows } = table;
    const codec = new RowCodec(types);
    const output = new ChangelogBuilder({ columns: types.map((type) => ({ type })), rowKind: null });
    rows.forEach((values, row) => {
      const encoded = copy(codec.encode(columnsOf(table), row));
      expect(copy(codec.encodeValues(values))).toEqual(encoded);
      expect(codec.decode(encoded)).toEqual(values);
      expect(types.map((_, index) => codec.valueAt(encoded, index))).toEqual(values);
      expect(codec.hasNull(encoded)).toBe(values.includes(null));
      output.encoded(encoded).endRow();
    });
    expect(readRows(output.take()[0], types)).toEqual(rows);
  });
  fc.assert(property, options);
});

test("stored keys hash, compare and coincide as their values do", () => {
  const directions = fc.record({ descending: fc.boolean(), nullsFirst: fc.boolean() });
  const property = fc.property(tables, directions, (table, direction) => {
    const { types, rows } = table;
    const codec = new RowCodec(types, "equal");
    const keys = rows.map((_, row) => copy(codec.encode(columnsOf(table), row)));
    const hashes = hashRows(columnsOf(table), types, rows.length);
    expect(keys.map((key) => codec.hash(key, types.length))).toEqual([...hashes]);

    const orders = rows[0].map((a, index) => {
      const b = rows[1][index];
      const flips = a === null || b === null ? !direction.nullsFirst : direction.descending;
      return Math.sign(compareValues(a, b)) * (flips ? -1 : 1);
    });
    const expected = orders.find((order) => order !== 0) ?? 0;
    expect(
      Math.sign(
        codec.compare(
          keys[0],
          keys[1],
          types.map(() => direction),
        ),
      ),
    ).toBe(expected);
    expect(Buffer.from(keys[0].bytes).equals(keys[1].bytes)).toBe(expected === 0);
  });
  fc.assert(property, options);
});

test("zeros of both signs are one key, and so are all NaNs", () => {
  const codec = new RowCodec([DOUBLE], "equal");
  const values = new Float64Array([0, -0, NaN, NaN]);
  new Uint8Array(values.buffer).fill(0xff, 24);
  const keyAt = (row) => copy(codec.encode([{ encoding: "number", validity: null, values }], row));
  expect(keyAt(1)).toEqual(keyAt(0));
  expect(keyAt(3)).toEqual(keyAt(2));
});

test("a whole batch is encoded and folded as its rows are one by one", () => {
  const sameness = fc.constantFrom("equal", "identical");
  const property = fc.property(tables, sameness, fc.nat(200), (table, sameness, padding) => {
    const padded = (value, row) => (typeof value === "string" ? value + "x".repeat((row * padding) % 300) : value);
    const rows = Array.from({ length: 80 }, (_, row) =>
      table.rows[row % table.rows.length].map((value) => padded(value, row)),
    );
    const columns = columnsOf({ ...table, rows });
    const codec = new RowCodec(table.types, sameness);
    const all = codec.encodeAll(columns, rows.length);
    const spell = ({ bytes, start, end }, fold) => `${Buffer.from(bytes.subarray(start, end)).toString("hex")} ${fold}`;
    expect(rows.map((_, row) => spell(all.at(row), all.folds[row]))).toEqual(
      rows.map((_, row) => spell(codec.encode(columns, row), foldEncoded(codec.encode(columns, row)))),
    );
  });
  fc.assert(property, options);
});

test("a batch is encoded even if its rows outgrow the kernel's memory", () => {
  const text = "x".repeat(200_000);
  const rows = new RowCodec([STRING]).encodeAll([encode(STRING, new Array(64).fill(text), 2)], 64);
  expect(new RowCodec([STRING]).decode(rows.at(63))).toEqual([text]);
});
