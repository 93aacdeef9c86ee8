import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../scripts/kafka/broker.js";
import { Session } from "../../src/client/session.js";
import { MemoryPool } from "../../src/data/memory.js";
import { JobManager } from "../../src/runtime/cluster/job-manager.js";
import type { JobReport } from "../../src/runtime/cluster/report.js";
import { acceptTaskManagers } from "../../src/runtime/cluster/transport/control-port.js";
import { Security } from "../../src/runtime/cluster/transport/security.js";
import { PATIENTLY, TestCluster } from "../support/cluster.js";
import { runSql } from "../support/sessions.js";

const PRODUCERS = 8;
/** Enough rows for every producer to get some. */
const QUERY = `
  CREATE TABLE numbers (n BIGINT) WITH (
    'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000000');
  SELECT COUNT(*), SUM(total) FROM (SELECT SUM(n) AS total FROM numbers GROUP BY n % 10000)`;
const ANSWER = [["10000", "500000500000"]];

/** The job manager runs in this process, so that a test can strike at an exact point of a job. */
async function startCluster(settings = {}) {
  const jobManager = new JobManager();
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const listen = (epoch?: number) =>
    acceptTaskManagers(server, jobManager, { security: new Security({}, {}), settings, log() {}, epoch });
  let dropAll = listen(5);
  const cluster = new TestCluster();
  cluster.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(async () => {
    await cluster.close();
    await jobManager.close();
    dropAll();
    server.close();
  });

  /** Calls `strike` once, before the job takes another step, when `isDue` holds for its report. */
  async function run(isDue: (report: JobReport) => boolean = () => false, strike = () => {}, options = {}) {
    let hasStruck = false;
    const watched = Object.assign(Object.create(jobManager), {
      submit(graph, submission) {
        const onProgress = () => {
          if (hasStruck || !isDue(job.report())) return;
          hasStruck = true;
          strike();
        };
        const job = jobManager.submit(graph, { ...submission, onProgress });
        return job;
      },
    });
    const session = new Session({
      shared: { cluster: watched, memory: new MemoryPool(), cores: () => 2 },
      settings: { "execution.runtime-mode": "batch", "parallelism.default": String(PRODUCERS), ...options },
    });
    const { rows, report } = await runSql(session, QUERY).finally(() => session.close());
    expect(rows).toEqual(ANSWER);
    return report;
  }

  const changeLeader = (epoch: number) => {
    dropAll();
    dropAll = listen(epoch);
  };
  return { cluster, jobManager, run, changeLeader, ids: () => jobManager.taskManagers().map(({ id }) => id) };
}

const producersOn = (report: JobReport, id: string) =>
  report.attemptDetails.filter(({ vertex, taskManager }) => vertex === report.vertices[0].id && taskManager === id);

const finishedOn = (report: JobReport, id: string) =>
  producersOn(report, id).filter(({ outcome }) => outcome === "FINISHED").length;

const bothHoldResults = (report: JobReport) => finishedOn(report, "tm-0") > 0 && finishedOn(report, "tm-1") > 0;

async function startPair(settings = {}) {
  const started = await startCluster(settings);
  await Promise.all([started.cluster.addTaskManager(), started.cluster.addTaskManager()]);
  return started;
}

function expectOnlyItsWorkRedone(report: JobReport, lost: string, survivor: string) {
  const lostSubtasks = producersOn(report, lost).map(({ subtask }) => subtask);
  const redone = producersOn(report, survivor).filter(({ attempt }) => attempt > 0);
  expect(new Set(redone.map(({ subtask }) => subtask))).toEqual(new Set(lostSubtasks));
  expect(finishedOn(report, lost)).toBeGreaterThan(0);
  expect(finishedOn(report, survivor)).toBe(PRODUCERS);
  expect(redone.length).toBeLessThan(PRODUCERS);
}

test("after SIGKILL of a task manager, a batch recomputes only what it held", async () => {
  const { cluster, jobManager, run, ids } = await startPair();
  let holders;
  const report = await run(bothHoldResults, () => {
    holders = jobManager.taskManagers().map(({ holdsResults }) => holdsResults);
    cluster.taskManagers[1].signal("SIGKILL");
  });
  expectOnlyItsWorkRedone(report, "tm-1", "tm-0");
  expect([holders, ids()]).toEqual([[true, true], ["tm-0"]]);
  expect(jobManager.taskManagers()[0].holdsResults).toBe(false);
});

test("a stopped task manager is given up, and when it wakes it starts clean", async () => {
  const { cluster, run, ids } = await startPair({ "heartbeat.interval": "200 ms", "heartbeat.timeout": "3 s" });
  const victim = cluster.taskManagers[1];
  const report = await run(bothHoldResults, () => victim.signal("SIGSTOP"));
  expectOnlyItsWorkRedone(report, "tm-1", "tm-0");
  expect(ids()).toEqual(["tm-0"]);
  expect(readdirSync(victim.temporaryDirectory)).toHaveLength(1);

  victim.signal("SIGCONT");
  await victim.logs(/registered at/, 2);
  expect(readdirSync(victim.temporaryDirectory)).toEqual([]);
  const next = await run();
  expect([next.failures, finishedOn(next, "tm-1") > 0]).toEqual([0, true]);
});

test("a result that is damaged on its task manager's disk is produced again", async () => {
  const { cluster, run } = await startPair();
  const { temporaryDirectory } = cluster.taskManagers[1];
  const report = await run(bothHoldResults, () => {
    const names = readdirSync(temporaryDirectory, { recursive: true, encoding: "utf8" });
    const path = join(
      temporaryDirectory,
      names.find((name) => name.endsWith(".result")),
    );
    writeFileSync(path, readFileSync(path).fill(7));
  });
  expect(report.failureDetails).toMatchObject([{ kind: "result", cause: expect.stringContaining("is corrupt") }]);
  expect(finishedOn(report, "tm-0") + finishedOn(report, "tm-1")).toBe(PRODUCERS + 1);
});

test.each([
  ["ALL_EXCHANGES_PIPELINED", /The link to task manager tm-\d failed/],
  ["ALL_EXCHANGES_BLOCKING", /cannot be fetched from task manager tm-\d/],
])("with %s, a data connection that breaks costs a restart and no task manager", async (shuffles, cause) => {
  const { cluster, run, ids } = await startCluster();
  let hasCut = false;
  for (let count = 0; count < 2; count++) {
    const bindPort = await freePort();
    const relay = createTcpServer((near) => {
      const far = connect(bindPort, "127.0.0.1");
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        from.on("error", () => to.destroy()).pipe(to);
        from.prependListener("data", () => {
          if (hasCut || from.bytesRead < 10_000) return;
          hasCut = true;
          for (const socket of [near, far]) socket.destroy();
        });
      }
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void relay.close());
    await once(relay, "listening");
    const port = (relay.address() as AddressInfo).port;
    await cluster.addTaskManager(1, { "taskmanager.data.port": port, "taskmanager.data.bind-port": bindPort });
  }
  const report = await run(undefined, undefined, {
    "execution.batch-shuffle-mode": shuffles,
    "parallelism.default": "2",
  });
  expect(report.failureDetails[0].cause).toMatch(cause);
  expect(ids()).toHaveLength(2);
});

test("a task manager follows a new leader, never a former one, and exits when it is released", async () => {
  const { cluster, jobManager, changeLeader, ids } = await startCluster();
  const taskManager = await cluster.addTaskManager();
  changeLeader(4);
  await taskManager.logs(/It is a former leader/);
  expect(ids()).toEqual([]);
  changeLeader(6);
  await taskManager.logs(/registered at/, 2);

  const namesake = cluster.launchTaskManager(3, { "taskmanager.resource-id": taskManager.id });
  await namesake.logs(/tm-0 is registered already/);
  jobManager.release(taskManager.id);
  expect([ids(), await taskManager.exited]).toEqual([[], 0]);
  await expect.poll(() => jobManager.resources.demand().totalSlots, PATIENTLY).toBe(3);
});
