import { expect, test } from "vitest";
import { Lease } from "../../src/data/memory.js";
import { BIGINT } from "../../src/data/types.js";
import { createChain } from "../../src/runtime/operators/chain.js";

const [key, count] = [0, 1].map((id) => ({ kind: "column", id, name: "c", type: BIGINT }) as const);
const PRIME = 1_000_003;
const scattered = (rows, keys) => Int32Array.from({ length: rows }, (_, row) => ((row % keys) * 7919) % PRIME);

/** Checks that the counts add up to the input's, and gives the number of groups. */
async function groupsGiven(partial: boolean, inputs: Int32Array[]): Promise<number> {
  const aggregates = [{ name: "COUNT", args: [], distinct: false, filter: null, output: count }];
  const operators = [{ kind: "aggregate", keys: [key], aggregates, partial }];
  const context = { timeZone: "UTC", startMs: 0, warn() {}, memory: new Lease(() => {}) };
  const chain = await createChain({ inputColumns: [key], operators, outputColumns: [key, count] }, context);
  const missing = new Int32Array(PRIME);
  const batches = inputs.flatMap((values) => {
    for (const value of values) missing[value]++;
    return [...chain.process({ length: values.length, columns: [{ encoding: "number", validity: null, values }] })];
  });
  batches.push(...chain.finish());
  for (const { columns } of batches.filter(({ length }) => length > 0))
    columns[0].values.forEach((value, row) => (missing[value] -= columns[1].values[row]));
  expect(missing.findIndex((rows) => rows !== 0)).toBe(-1);
  return batches.reduce((total, batch) => total + batch.length, 0);
}

const unique = scattered(260_000, PRIME);

test("a partial aggregate stops searching after a table full of keys that did not repeat", async () => {
  expect(await groupsGiven(true, [unique, scattered(50_000, 10)])).toBe(310_000);
});

test("it searches again later", async () => {
  const groups = await groupsGiven(true, [unique, scattered(4_500_000, 10)]);
  expect(groups).toBeGreaterThan(4_000_000);
  expect(groups).toBeLessThan(4_400_000);
});

test("it keeps searching while keys repeat", async () => {
  expect(await groupsGiven(true, [scattered(200_000, 100_000), unique, scattered(50_000, 10)])).toBeLessThan(260_011);
});

test("a final aggregate always searches", async () => {
  expect(await groupsGiven(false, [unique, scattered(50_000, 10)])).toBe(260_000);
});
