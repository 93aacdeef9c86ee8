import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buffersOf } from "../../src/data/batch.js";
import { compactBatch } from "../../src/data/compact.js";
import { concatBatches } from "../../src/data/concat.js";
import { gatherBatch } from "../../src/data/gather.js";
import { foldValue, hashRows, mix } from "../../src/data/hash.js";
import { readRows } from "../../src/data/read.js";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  BYTES,
  decimal,
  DOUBLE,
  INT,
  rowOf,
  STRING,
  typeName,
} from "../../src/data/types.js";
import { encode, valueOfType } from "./arbitraries.js";

const record = rowOf([
  { name: "a", type: arrayOf(STRING) },
  { name: "b", type: BIGINT },
]);
const types = [BOOLEAN, INT, BIGINT, decimal(38, 2), DOUBLE, STRING, BYTES, arrayOf(record), record];
const settings = { seed: 1, numRuns: 150 };

describe.each(types.map((type) => [typeName(type), type]))("%s", (_name, type) => {
  const part = fc.record({ values: fc.array(valueOfType(type), { maxLength: 20 }), form: fc.nat(2) });
  const batchOf = ({ values, form }) => ({ length: values.length, columns: [encode(type, values, form)] });
  const valuesOf = (batch) => readRows(batch, [type]).map(([value]) => value);

  test("concatenation keeps the values of parts in different encodings", () => {
    const property = fc.property(fc.array(part, { maxLength: 4 }), (parts) => {
      expect(valuesOf(concatBatches(parts.map(batchOf), [type]))).toEqual(parts.flatMap(({ values }) => values));
    });
    fc.assert(property, settings);
  });

  test("gathering picks the rows asked for", () => {
    const property = fc.property(part, fc.array(fc.nat(19)), (source, picks) => {
      const rows = picks.filter((row) => row < source.values.length);
      expect(valuesOf(gatherBatch(batchOf(source), Int32Array.from(rows)))).toEqual(
        rows.map((row) => source.values[row]),
      );
    });
    fc.assert(property, settings);
  });

  test("a compact batch has the same values and no spare bytes", () => {
    const property = fc.property(part, (source) => {
      const compact = compactBatch(batchOf(source));
      expect(valuesOf(compact)).toEqual(source.values);
      for (const view of buffersOf(compact.columns[0])) expect(view.byteLength).toBe(view.buffer.byteLength);
    });
    fc.assert(property, settings);
  });

  test("a hash depends on the value and not on the encoding", () => {
    const property = fc.property(part, (source) => {
      const hashes = hashRows(batchOf(source).columns, [type], source.values.length);
      expect([...hashes]).toEqual(source.values.map((value) => mix(0, foldValue(value, type))));
    });
    fc.assert(property, settings);
  });
});
