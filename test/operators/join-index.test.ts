import fc from "fast-check";
import { expect, test } from "vitest";
import { viewOf } from "../../src/data/byte-views.js";
import { foldBytes, foldViewed } from "../../src/data/hash.js";
import { Lease } from "../../src/data/memory.js";
import { readRows } from "../../src/data/read.js";
import { BIGINT } from "../../src/data/types.js";
import { Emit } from "../../src/runtime/codegen/emit.js";
import { Pipeline } from "../../src/runtime/codegen/pipeline.js";
import { buildJoinTable } from "../../src/runtime/operators/join/join-table.js";
import { Probe } from "../../src/runtime/operators/join/probe.js";

const [probe, build, position] = [0, 1, 2].map((id) => ({ kind: "column", id, name: "c", type: BIGINT }) as const);
const numbers = (values) => ({ encoding: "number", validity: null, values: Float64Array.from(values) });
const runs = { seed: 1, numRuns: 100 };

test("every kind of index finds each key's rows, in their order", () => {
  const keys = fc.array(fc.nat(200), { minLength: 1, maxLength: 120, size: "max" });
  const [spreads, orders] = [fc.constantFrom(1, 3, 1000, 2 ** 33 + 7), fc.constantFrom("any", "repeating", "unique")];
  const kinds = new Set<string>();
  const property = fc.property(keys, spreads, orders, (drawn, spread, order) => {
    const spreadOut = (key) => key * spread - 50;
    const built = (order === "unique" ? [...new Set(drawn)] : drawn).map(spreadOut);
    if (order !== "any") built.sort((a, b) => a - b);
    // Enough rows for the sieves to run.
    const probed = Array.from({ length: 1100 }, (_, row) => spreadOut(row - 5));
    const join = { type: "inner", buildColumns: [build, position], keys: [{ probe, build }], residual: null };
    const rows = { length: built.length, columns: [numbers(built), numbers(built.keys())] };
    const table = buildJoinTable(join, [rows], new Lease(() => {}));
    kinds.add(table.index.kind);
    const loop = new Pipeline([probe], [new Probe(join, table, null)], new Emit([probe, position]), {});
    const joined = [...loop.process({ length: probed.length, columns: [numbers(probed)] })];
    const expected = probed.flatMap((key) => built.flatMap((each, row) => (each === key ? [[key, row]] : [])));
    expect(joined.flatMap((batch) => readRows(batch, [BIGINT, BIGINT]))).toEqual(expected);
    expect(table.index.longestChain).toBeGreaterThanOrEqual(
      Math.max(...built.map((key) => built.filter((each) => each === key).length)),
    );
  });
  fc.assert(property, runs);
  expect([...kinds].sort()).toEqual(["hash", "range", "sorted"]);
});

test("text has the same hash whether it is read by bytes or by words", () => {
  const property = fc.property(fc.uint8Array({ minLength: 4, maxLength: 40, size: "max" }), fc.nat(3), (all, start) => {
    const bytes = all.subarray(1);
    expect(foldViewed(viewOf(bytes), start, bytes.length)).toBe(foldBytes(bytes, start, bytes.length));
  });
  fc.assert(property, runs);
});
