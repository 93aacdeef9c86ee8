import { expect, test } from "vitest";
import { columnOf } from "../../src/data/builders.js";
import { Lease } from "../../src/data/memory.js";
import { readRows } from "../../src/data/read.js";
import { BIGINT, decimal } from "../../src/data/types.js";
import { createChain } from "../../src/runtime/operators/chain.js";

const [key, sum] = [BIGINT, decimal(38, 0)].map((type, id) => ({ kind: "column", id, name: "c", type }) as const);
const outsiders = [
  null,
  -11,
  90,
  2n ** 60n,
  ...Array.from({ length: 40_000 }, (_, row) => 1000 + ((row * 7919) % 30_011)),
];
const inputs = [[0, -10, 89, 0, 7], outsiders, [7, 90, null, 2n ** 60n, 0]];

async function groupsOf(batches, keyRange?): Promise<string[]> {
  const aggregates = [{ name: "$SUM", args: [key], distinct: false, filter: null, output: sum }];
  const operators = [{ kind: "aggregate", keys: [key], aggregates, partial: false, keyRange }];
  const context = { timeZone: "UTC", startMs: 0, warn() {}, memory: new Lease(() => {}) };
  const chain = await createChain({ inputColumns: [key], operators, outputColumns: [key, sum] }, context);
  for (const keys of batches) Array.from(chain.process({ length: keys.length, columns: [columnOf(BIGINT, keys)] }));
  return [...chain.finish()].flatMap((batch) => readRows(batch, [key.type, sum.type]).map(String)).sort();
}

test.each([0, 1, 3])(
  "a key's expected range changes no group, whatever lies outside it (%i batches)",
  async (count) => {
    const batches = inputs.slice(0, count);
    const expected = await groupsOf(batches);
    expect(expected).toHaveLength(new Set(batches.flat()).size);
    expect(await groupsOf(batches, { min: -10, size: 100 })).toEqual(expected);
  },
);
