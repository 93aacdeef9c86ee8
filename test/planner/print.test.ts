import { expect, test } from "vitest";
import { printExpr } from "../../src/expr/print.js";
import { bindQuery } from "../sql/support/bind.js";

async function reprinted(expr: string): Promise<string> {
  const { plan } = await bindQuery(
    `CREATE TABLE t (a INT, b INT, s STRING, d DATE, r ROW<x INT>); SELECT ${expr} FROM t`,
  );
  return printExpr(plan.assignments[0].expr);
}

test.for([
  "a - (b - 1) * 2 - (a - b)",
  "(a = 1 OR b = 2) AND NOT s IS NULL",
  "(a < b) = (b < a)",
  "-(-a)",
  "a IN (1, 2) OR s LIKE 'it''s!%' ESCAPE '!'",
  "CASE WHEN a > 0 THEN r.x ELSE ARRAY[a, b][1] END",
  "COALESCE(TRY_CAST(s AS DATE), d) > DATE '2024-02-29'",
])("%s prints as it is written", async (expr) => {
  expect(await reprinted(expr)).toBe(expr);
});

test("a long list is cut short", async () => {
  const values = Array.from({ length: 1000 }, (_, index) => index);
  expect(await reprinted(`a IN (${values})`)).toBe(`a IN (${values.slice(0, 20).join(", ")}, ... 980 more)`);
});
