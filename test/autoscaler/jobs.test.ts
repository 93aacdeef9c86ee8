import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/index.js";
import { JobManager } from "../../src/runtime/cluster/job-manager.js";
import { publishedLines } from "../streams/support.js";
import { PATIENTLY, startCluster } from "../support/cluster.js";
import { temporaryDirectory } from "../support/sessions.js";

vi.setConfig({ testTimeout: 240_000 });

const quickly = (directory: string) => ({
  "execution.runtime-mode": "streaming",
  "parallelism.default": "1",
  "execution.checkpointing.dir": join(directory, "checkpoints"),
  "execution.checkpointing.interval": "300 ms",
  "job.autoscaler.enabled": "true",
  "job.autoscaler.interval": "100 ms",
  "job.autoscaler.stabilization.interval": "0",
  "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "0",
  "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout": "0",
});

const numbers = (rate: number) => `
  CREATE TABLE numbers (n BIGINT, arrival AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '${rate}',
    'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000000000000');`;

const counts = (directory: string) => `${numbers(200)}
  CREATE TABLE counts (n BIGINT, c BIGINT) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${join(directory, "out")}');
  INSERT INTO counts SELECT n, COUNT(*) OVER (PARTITION BY MOD(n, 5) ORDER BY arrival) FROM numbers`;

const rowsIn = (directory: string) => publishedLines(join(directory, "out")).map((line) => JSON.parse(line));

function goesOn(directory: string) {
  const before = rowsIn(directory).length;
  return expect.poll(() => rowsIn(directory).length, { ...PATIENTLY, interval: 200 }).toBeGreaterThan(before);
}

/** Each key has every fifth number, so a row that was lost or doubled shows in the counts. */
function expectExactCounts(directory: string) {
  const rows = rowsIn(directory);
  expect(rows.filter(({ n, c }) => c !== Math.ceil(n / 5))).toEqual([]);
  expect(new Set(rows.map(({ n }) => n)).size).toBe(rows.length);
}

/** Runs a stream until the test ends. */
async function follow(sql: string, options) {
  const warnings: string[] = [];
  const db = await connect({ ...options, onWarning: (message) => warnings.push(message), onNotice() {} });
  const ending = new AbortController();
  const running = db
    .execute(sql, { signal: ending.signal })
    .catch((error) => (ending.signal.aborted ? undefined : error));
  onTestFinished(async () => {
    ending.abort();
    expect(await running).toBeUndefined();
    await db.close();
  });
  return { warnings };
}

/** The same in this process, where the test can look at the job. */
async function followEmbedded(sql: string, options) {
  const submissions = vi.spyOn(JobManager.prototype, "submitStream");
  onTestFinished(() => submissions.mockRestore());
  const stream = await follow(sql, options);
  const job = await vi.waitUntil(() => submissions.mock.results[0]?.value, PATIENTLY);
  const tasks = () => job.currentGraph().vertices.map(({ parallelism }) => parallelism);
  return { ...stream, job, runsAt: (...wanted: number[]) => expect.poll(tasks, PATIENTLY).toEqual(wanted) };
}

test("a vertex that really cannot keep up gets more tasks", async () => {
  const heavy = `CREATE TABLE lucky (n BIGINT) WITH ('connector' = 'blackhole');
    INSERT INTO lucky SELECT /*+ SLOT_SHARING_GROUP('heavy') */ n FROM numbers
    WHERE SHA256(REPEAT(CAST(n AS STRING), 20)) LIKE '0000%'`;
  const more = { "job.autoscaler.metrics.window": "1 s", "job.autoscaler.vertex.max-parallelism": "2" };
  const options = { ...quickly(temporaryDirectory()), ...more };
  const { job } = await followEmbedded(numbers(1_000_000) + heavy, { options });
  await expect.poll(() => job.rescales().at(0)?.to, PATIENTLY).toEqual({ 0: 1, 1: 2 });
  const [source, filter] = job.scalingDecisions().find(({ outcome }) => outcome === "applied").input.vertices;
  expect(filter.busy).toBeGreaterThan(0.5);
  expect(source).toMatchObject({ splits: 1, lag: null });
  expect(source.backPressured).toBeGreaterThan(filter.backPressured);
  await expect.poll(() => job.metrics()[1].subtasks.filter((task) => task.recordsIn > 0).length, PATIENTLY).toBe(2);
});

test("a module rescales a job, which outlives its endless loop and its exit", async () => {
  const directory = temporaryDirectory();
  const [policy, orders] = ["policy.mjs", "orders"].map((name) => join(directory, name));
  writeFileSync(orders, "3");
  writeFileSync(
    policy,
    `import { readFileSync } from "node:fs";
     export default {
       decide({ vertices }) {
         const order = readFileSync(${JSON.stringify(orders)}, "utf8");
         while (order === "loop");
         if (order === "exit") process.exit(3);
         return order === "" ? null : { targets: { [vertices.at(-1).id]: Number(order) }, reason: "told " + order };
       },
     };`,
  );
  const options = { ...quickly(directory), "job.autoscaler.policy": policy, "job.autoscaler.policy.timeout": "3 s" };
  const { job, warnings, runsAt } = await followEmbedded(counts(directory), { options });
  await runsAt(1, 3);
  for (const [order, reason] of [
    ["loop", "did not answer within 3000 ms"],
    ["exit", "exited with code 3"],
  ]) {
    writeFileSync(orders, order);
    await expect.poll(() => job.scalingDecisions().at(-1).reason, PATIENTLY).toContain(reason);
    await goesOn(directory);
  }
  writeFileSync(orders, "2");
  await runsAt(1, 2);
  await goesOn(directory);
  expectExactCounts(directory);
  const { scalingDecisions, failures } = job.report();
  expect(scalingDecisions.filter(({ outcome }) => outcome === "applied").map(({ reason }) => reason)).toEqual([
    "told 3",
    "told 2",
  ]);
  expect([failures, warnings]).toEqual([0, [expect.stringMatching(/^The policy failed: .* keeps its parallelism\.$/)]]);
});

test.each([
  [{ "job.autoscaler.policy": "utilisation" }, "expected utilization, schedule or the path of a JavaScript module"],
  [{ "job.autoscaler.policy": "schedule" }, "needs 'job.autoscaler.schedule'"],
  [{ "job.autoscaler.vertex.min-parallelism": "300" }, "must not be above"],
])("a job is refused with %j", async (more, message) => {
  const db = await connect({ options: { ...quickly(temporaryDirectory()), ...more } });
  onTestFinished(() => db.close());
  await expect(db.execute(counts(temporaryDirectory()))).rejects.toThrow(message);
});

test("an object in the client rescales a job on a cluster", async () => {
  const cluster = await startCluster({ taskManagers: [2] });
  let decide = () => ({ targets: new Map() });
  const rescalingPolicy = { decide: () => decide() };
  const { directory } = cluster;
  await follow(counts(directory), {
    target: cluster.url,
    options: quickly(directory),
    rescalingPolicy,
  });
  await goesOn(directory);
  const [{ jid }] = (await cluster.rest("/jobs/overview")).jobs;
  const decisions = async () => JSON.stringify(await cluster.rest(`/weir/v1/jobs/${jid}/scaling-decisions`));
  await expect.poll(decisions, PATIENTLY).toContain("it answered { targets: Map");
  decide = () => ({ targets: { 1: 2 }, reason: "from afar" }) as never;
  const tasks = async () => (await cluster.rest(`/jobs/${jid}`)).vertices.map(({ parallelism }) => parallelism);
  await expect.poll(tasks, PATIENTLY).toEqual([1, 2]);
  await goesOn(directory);
  expectExactCounts(directory);
  expect(await decisions()).toContain("from afar");
});
