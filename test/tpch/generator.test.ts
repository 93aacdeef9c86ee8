import { describe, expect, test } from "vitest";
import { generateRange } from "../../tpch/generator/range.js";
import { encodeTbl } from "../../tpch/generator/tbl.js";
import { buildTextPool } from "../../tpch/generator/text-pool.js";
import { tpchQuery } from "../../tpch/queries.js";
import { parseScaleFactor } from "../../tpch/scale.js";
import { SCHEMA } from "../../tpch/schema.js";

const textPool = buildTextPool();

function tbl(table, scaleFactor, firstUnit, units) {
  const batch = generateRange({ table, scaleFactor, firstUnit, units }, textPool);
  return Buffer.from(encodeTbl(batch, SCHEMA[table])).toString();
}

test.each(["supplier", "customer", "part", "partsupp", "orders", "lineitem"])("ranges of %s add up", (table) => {
  expect(tbl(table, 100, 900_000, 1) + tbl(table, 100, 900_001, 299)).toBe(tbl(table, 100, 900_000, 300));
});

test("nine suppliers have a review at scale factor 1", () => {
  expect(tbl("supplier", 1, 0, 10_000).match(/Customer .*(Complaints|Recommends)/g)).toHaveLength(9);
});

test("order keys go beyond 32 bits", () => {
  expect(tbl("orders", 1000, 1_499_999_999, 1)).toMatch(/^6000000000\|/);
});

test("query 11 scales its fraction", () => {
  expect(tpchQuery(11, 1)).toContain("* 0.0001000000");
  expect(tpchQuery(11, 0.01)).toContain("* 0.0100000000");
});

describe("a scale factor", () => {
  test.each(["0.001", "0.07", "0.29", "1", "10"])("may be %s", (text) =>
    expect(parseScaleFactor(text)).toBe(Number(text)),
  );
  test.each(["", "0", "-1", "1.5", "0.0005", "0.0123", "30000", "big"])("may not be '%s'", (text) => {
    expect(() => parseScaleFactor(text)).toThrow(/whole number/);
  });
});
