import { expect, test } from "vitest";
import { connect } from "../../src/index.js";

test.each([
  ["COUNT(*) > 1000", 10],
  ["SUM(n) >= 500000", 100],
  ["SUM(CAST(n AS DECIMAL(12, 0))) > 500000.00", 100],
  ["COUNT(*) > 11", 350],
  ["COUNT(*) < 1000", 350],
  ["SUM(signed) > 500000", 350],
])("of 1,000 groups of ten rows, HAVING %s is taken to keep %i", async (condition, groups) => {
  const db = await connect();
  try {
    await db.execute(`
      CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
        'fields.n.start' = '1', 'fields.n.end' = '10000');
      CREATE TABLE t AS SELECT MOD(n, 1000) AS k, n, n - 10 AS signed FROM numbers`);
    const plan = JSON.stringify(await db.rows(`EXPLAIN SELECT k FROM t GROUP BY k HAVING ${condition}`));
    // The number of groups comes from a sketch.
    expect(Number(/Filter [^~]*~(\d+) rows/.exec(plan)![1]) / groups).toBeCloseTo(1, 1);
  } finally {
    await db.close();
  }
});
