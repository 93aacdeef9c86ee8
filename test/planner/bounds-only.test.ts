import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/index.js";

test("a file's key is not taken for unique because its bounds lie further apart than it has rows", async () => {
  const folder = mkdtempSync(join(tmpdir(), "weir-bounds-"));
  const db = await connect();
  try {
    await db.execute(`
      CREATE TABLE lines (k BIGINT) WITH ('connector' = 'filesystem', 'format' = 'parquet', 'path' = '${folder}');
      INSERT INTO lines VALUES (1), (1), (1), (900), (900), (900);
      SET 'parallelism.default' = '2'`);
    const plan = JSON.stringify(await db.rows("EXPLAIN SELECT k, COUNT(*) FROM lines GROUP BY k"));
    expect(plan.includes("PartialAggregate")).toBe(true);
  } finally {
    await db.close();
    rmSync(folder, { recursive: true });
  }
});
