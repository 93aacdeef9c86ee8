import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";

test("rows that an input's end sets free are not late for a join with an input that is further on", async () => {
  const db = await connect({ slots: 1, onNotice() {} });
  onTestFinished(() => db.close());
  const columns = "(id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND)";
  const at = (second: string) => `TIMESTAMP '2024-01-01 00:00:${second}'`;
  const rows = await db.rows(`
    CREATE TABLE behind ${columns}; INSERT INTO behind VALUES (1, ${at("05")});
    CREATE TABLE ahead ${columns}; INSERT INTO ahead VALUES (2, ${at("05")}), (3, ${at("18")});
    SET 'execution.runtime-mode' = 'streaming'; SET 'parallelism.default' = '1';
    SELECT a.id FROM ahead AS a
    JOIN (SELECT * FROM behind QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1) AS b ON a.ts = b.ts`);
  expect(rows).toEqual([{ id: 2 }]);
});
