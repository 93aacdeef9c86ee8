import { expect, test } from "vitest";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const TABLES = `
  CREATE TABLE endless (n INT) WITH ('connector' = 'datagen');
  CREATE TABLE a (n INT) WITH ('connector' = 'filesystem', 'path' = 'a', 'format' = 'csv');
  CREATE TABLE b WITH ('path' = 'b') LIKE a;`;
const [INTO_A, INTO_B] = ["a", "b"].map((table) => `INSERT INTO ${table} SELECT n FROM endless LIMIT 3;`);
const INTO_BOTH = `EXECUTE STATEMENT SET BEGIN ${INTO_A} ${INTO_B} END;`;

function runner() {
  const options = { directory: temporaryDirectory(), settings: { "parallelism.default": "1" } };
  const checkpoints = `SET 'execution.checkpointing.dir' = '${options.directory}/checkpoints';`;
  return (script) => runSql(openSession(options), checkpoints + TABLES + script);
}

test("a stream without an end warns that it holds up later INSERTs, and the last one does not", async () => {
  const run = runner();
  expect((await run(INTO_A + INTO_B)).warnings).toEqual([expect.stringContaining("EXECUTE STATEMENT SET")]);
});

test("a job that is named after its sinks does not start over unasked when it gains or loses one", async () => {
  const [gaining, losing] = [runner(), runner()];
  await gaining(INTO_A);
  await expect(gaining(INTO_BOTH)).rejects.toThrow("SET 'pipeline.name' = 'a' to resume it");
  await losing(INTO_BOTH);
  await expect(losing(INTO_B)).rejects.toThrow("SET 'pipeline.name' = 'a,b' to resume it");
  expect((await gaining("SELECT COUNT(*) FROM a")).rows).toEqual([["3"]]);
  expect((await gaining(`${INTO_A} ${INTO_BOTH} SELECT COUNT(*) FROM a`)).rows).toEqual([["6"]]);
});
