import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const ROWS = 12_000;

/** Each key comes twice, and only its first row is written, so a key that the state forgot would be written again. */
const SCRIPT = `
  SET 'execution.runtime-mode' = 'streaming'; SET 'parallelism.default' = '1';
  SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '20 ms';
  CREATE TABLE numbers (n INT, t AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '${ROWS}',
    'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '${2 * ROWS - 1}');
  CREATE TABLE firsts (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
  INSERT INTO firsts SELECT n FROM (
    SELECT n, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t) AS place
    FROM (SELECT n, t, LPAD(CAST(MOD(n, ${ROWS}) AS STRING), 1000, '.') AS k FROM numbers)) WHERE place = 1`;

test("state that outgrows the budget stops the job, which resumes under a larger one", async () => {
  const directory = temporaryDirectory();
  const run = (budget) => {
    const settings = { "taskmanager.memory.managed.size": budget, "restart-strategy.type": "exponential-delay" };
    return runSql(openSession({ directory, settings }), SCRIPT);
  };
  await expect(run("10 mb")).rejects.toThrow(
    /The state of '.*dedup.*' has outgrown the memory budget of 10.0 MB.*table.exec.state.ttl.*managed.size.*more task managers/i,
  );

  const { notices, report } = await run("100 mb");
  expect(notices.join()).toMatch(/resum/i);
  expect(report!.stream!.recordsIn).toBeLessThan(2 * ROWS);
  const written = readdirSync(join(directory, "out"))
    .filter((name) => !/^[._]/.test(name))
    .flatMap((name) =>
      readFileSync(join(directory, "out", name), "utf8")
        .split("\n")
        .slice(0, -1),
    );
  expect(written.map(Number).sort((a, b) => a - b)).toEqual(Array.from({ length: ROWS }, (_, n) => n));
});
