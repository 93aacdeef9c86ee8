import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import { dropFile, watched } from "./support.js";

const KEYS = 20_000;

const COUNTS = `
  SET 'execution.checkpointing.dir' = 'checkpoints';
  SET 'execution.checkpointing.interval' = '50 ms';
  CREATE TABLE events (k INT) ${watched("events")};
  CREATE TABLE shown (k INT, n BIGINT) WITH ('connector' = 'print');
  INSERT INTO shown SELECT k, COUNT(*) FROM events GROUP BY k HAVING COUNT(*) > 1;`;

test("a checkpoint writes only the keys that changed, and its files go once nothing needs them", async () => {
  const cwd = temporaryDirectory();
  const shared = join(cwd, "checkpoints", "shown", "shared");
  const sizes = () => {
    try {
      return readdirSync(shared).map((name) => statSync(join(shared, name)).size);
    } catch {
      return [];
    }
  };
  let files = 0;
  const add = (keys: number[]) =>
    dropFile(
      join(cwd, "events"),
      `${files++}.json`,
      keys.map((k) => ({ k })),
    );
  const start = (parallelism: number, ...flags: string[]) =>
    startWeir(["run", "-e", COUNTS, "-D", `parallelism.default=${parallelism}`, ...flags], { cwd });
  const stopAfter = async (job, row: string) => {
    await job.until(() => job.stdout.includes(row));
    job.child.kill("SIGTERM");
    return (await job.finish()).stderr;
  };

  add([...Array(KEYS).keys(), 0]);
  await stopAfter(start(2), "[0, 2]");

  const job = start(1, "-D", "execution.checkpointing.savepoint-dir=saved");
  await job.until(() => job.stderr.includes("Delivery guarantee") && sizes().length === 1);
  const [whole] = sizes();
  for (const [round, key] of [7, 8, 7].entries()) {
    add([key]);
    await job.until(() => sizes().length === round + 2);
  }
  const [, savepoint] = /^Savepoint: (.*)$/m.exec(await stopAfter(job, "[7, 3]"))!;
  expect(sizes().filter((size) => size >= whole / 1000)).toEqual([whole]);

  add([7, 8, KEYS - 1]);
  const fromSavepoint = ["--fresh", "-D", `execution.state-recovery.path=${savepoint}`];
  for (const flags of [[], [...fromSavepoint, "-D", "execution.checkpointing.incremental=false"]]) {
    const resumed = start(3, ...flags);
    await resumed.until(() => ["[7, 4]", "[8, 3]"].every((row) => resumed.stdout.includes(row)));
    await stopAfter(resumed, `[${KEYS - 1}, 2]`);
  }
  expect(sizes()).toEqual([]);
});

/** The fixture is this job, killed early on, with its state in several files. */
const FIXTURE_JOB = (rate: number) => `
  SET 'execution.runtime-mode' = 'streaming';
  SET 'execution.checkpointing.dir' = 'checkpoints';
  SET 'execution.checkpointing.interval' = '100 ms';
  CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '${rate}',
    'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '199');
  CREATE TABLE shown (k INT, total INT) WITH ('connector' = 'print');
  INSERT INTO shown SELECT MOD(n, 50), SUM(n) FROM numbers GROUP BY MOD(n, 50) HAVING COUNT(*) = 4;`;

test("an incremental checkpoint of version 1 is resumed", async () => {
  const cwd = temporaryDirectory();
  cpSync(join(import.meta.dirname, "fixtures", "incremental-v1"), join(cwd, "checkpoints"), { recursive: true });
  const { stdout, stderr } = await weir(["run", "-e", FIXTURE_JOB(10_000), "-D", "parallelism.default=2"], { cwd });
  expect(stderr).toContain("from checkpoint");
  expect(stdout.match(/\[.*\]/g)!.sort()).toEqual(
    Array.from({ length: 50 }, (_, k) => `[${k}, ${4 * k + 300}]`).sort(),
  );
});
