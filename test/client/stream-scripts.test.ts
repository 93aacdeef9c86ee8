import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CancelledError } from "../../src/common/errors.js";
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
  return async (script, executeOptions?) => {
    const [session, text] = [openSession(options), checkpoints + TABLES + script];
    if (executeOptions === undefined) return runSql(session, text);
    for (const statement of session.prepare({ text })) await statement.execute(executeOptions);
  };
}

test("a stream without an end warns that it holds up later INSERTs, and one with a LIMIT does not", async () => {
  expect((await runner()(INTO_A + INTO_B)).warnings).toEqual([]);
  const [warnings, stopping] = [[], new AbortController()];
  const observer = { onWarning: (message) => warnings.push(message), onStarted: () => stopping.abort() };
  const script = `INSERT INTO a SELECT n FROM endless; ${INTO_B}`;
  await expect(runner()(script, { observer, signal: stopping.signal })).rejects.toThrow(CancelledError);
  expect(warnings).toEqual([expect.stringContaining("EXECUTE STATEMENT SET")]);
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

test("a stream that has checkpoints is not written again as a batch", async () => {
  const run = runner();
  const script = (rows, mode) => `
    SET 'execution.runtime-mode' = '${mode}';
    CREATE TABLE numbers (n INT) WITH ('connector' = 'filesystem', 'path' = '${rows}', 'format' = 'csv');
    INSERT INTO a SELECT n FROM numbers;`;
  const folder = temporaryDirectory();
  writeFileSync(join(folder, "1.csv"), "1\n");
  const watched = script(`${folder}', 'source.monitor-interval' = '1 s`, "streaming");
  const stop = new AbortController();
  const observer = { onStreamProgress: ({ recordsOut }) => recordsOut > 0 && stop.abort() };
  await expect(run(watched, { signal: stop.signal, observer })).rejects.toThrow(CancelledError);
  await expect(run(script(folder, "automatic"))).rejects.toThrow("would now run as a batch");
  await run(script(folder, "streaming"));
  expect((await run(`${script(folder, "automatic")} SELECT n FROM a`)).rows).toEqual([["1"]]);
});
