import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dropFile, publishedLines, watched } from "../streams/support.js";
import { PATIENTLY, TestCluster } from "../support/cluster.js";
import { runSql } from "../support/sessions.js";

const cluster = new TestCluster({ taskManagers: [1, 1, 1] });
beforeAll(() => cluster.start());
afterAll(() => cluster.close());

test("a stream's updates and in-memory tables cross between task managers and reach the client", async () => {
  const session = await cluster.openSession({ "execution.runtime-mode": "streaming", "parallelism.default": "3" });
  const { rows, report } = await runSql(
    session,
    `CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000',
       'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '29999');
     CREATE TABLE names AS SELECT * FROM (VALUES (0, 'even'), (1, 'odd')) AS t (parity, name);
     SELECT name, COUNT(*) FROM numbers JOIN names ON n % 2 = parity GROUP BY name`,
  );
  expect(rows.sort()).toEqual([
    ["even", "15000"],
    ["odd", "15000"],
  ]);
  expect(new Set(report.attemptDetails.map(({ taskManager }) => taskManager)).size).toBe(3);
});

test("a stream restarts only the region that was on a killed task manager, and repeats no row", async () => {
  const [input, output] = ["in", "out"].map((name) => join(cluster.directory, name));
  const written: string[] = [];
  const writeMore = () => {
    for (let file = 0; file < 8; file++) {
      const n = written.push(String(written.length)) - 1;
      dropFile(input, `${n}.json`, [{ n }]);
    }
  };
  const allPublished = () => expect.poll(() => publishedLines(output), PATIENTLY).toEqual(written.toSorted());
  writeMore();
  const script = `
    SET 'parallelism.default' = '2';
    SET 'execution.checkpointing.dir' = 'checkpoints';
    SET 'execution.checkpointing.interval' = '100 ms';
    CREATE TABLE numbers (n INT) ${watched(input)};
    CREATE TABLE copies (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
    INSERT INTO copies SELECT n FROM numbers /*+ OPTIONS('scan.parallelism' = '2') */`;
  const { stdout, stderr } = await cluster.startWeir(["run", "--detached", "-e", script]).finish();
  expect(stdout, stderr).toMatch(/[0-9a-f]{32}/);
  const report = () => cluster.rest(`/weir/v1/jobs/${/[0-9a-f]{32}/.exec(stdout)[0]}/report`);
  await allPublished();

  const [struck, spared] = (await report()).attemptDetails.map(({ taskManager }) => taskManager);
  writeMore();
  await cluster.taskManagers.find(({ id }) => id === struck).kill();
  writeMore();
  await allPublished();

  const { attemptDetails, failureDetails } = await report();
  expect(failureDetails).toMatchObject([
    { kind: "slot", cause: expect.stringContaining(`Task manager ${struck} was lost`), restarted: [{ subtask: 0 }] },
  ]);
  expect(attemptDetails).toMatchObject([
    { subtask: 0, outcome: "FAILED" },
    { subtask: 1, outcome: "RUNNING", taskManager: spared },
    { subtask: 0, outcome: "RUNNING", attempt: 1 },
  ]);
});
