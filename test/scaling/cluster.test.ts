import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { withClause } from "../kafka/harness.js";
import { PATIENTLY, startCluster, type TestCluster } from "../support/cluster.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";

const KEYS = 10;
const PARTITIONS = 4;
const SETTINGS = {
  "execution.checkpointing.dir": "checkpoints",
  "execution.checkpointing.interval": "300 ms",
  "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "100 ms",
  "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout": "100 ms",
  "jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout": "100 ms",
};

/** A count that is lost with its state, or a row that is read twice, shows in `n`. */
const COUNTED = "SELECT id, k, COUNT(*) OVER (PARTITION BY k ORDER BY at_time) AS n FROM events";

const eventually = (get: () => unknown) => expect.poll(get, PATIENTLY);

/** Writes events without a pause. `stop` gives how many there were. */
async function feed(kafka) {
  const topic = await kafka.createTopic(PARTITIONS);
  const producer = kafka.client.producer({ createPartitioner: () => (it) => it.message.partition });
  await producer.connect();
  let [id, isStopped] = [0, false];
  const next = () => ({ partition: id % PARTITIONS, value: JSON.stringify({ id, k: id++ % KEYS }) });
  const running = (async () => {
    while (!isStopped)
      await producer.send({ topic, messages: Array.from({ length: KEYS }, next) }).then(() => sleep(30));
  })();
  const stop = () => ((isStopped = true), running.then(() => id));
  onTestFinished(() => stop().then(() => producer.disconnect()));
  return { topic, stop };
}

async function submit(cluster: TestCluster, kafka, input: string, query: string, settings = {}, sink = {}) {
  const output = await kafka.createTopic(1);
  const sets = Object.entries({ ...SETTINGS, "pipeline.name": output, ...settings });
  const script = `${sets.map(([key, value]) => `SET '${key}' = '${value}';`).join("\n")}
    CREATE TABLE events (id INT, k INT, at_time AS PROCTIME())
    ${withClause(kafka, input, { format: "json", "properties.fetch.max.wait.ms": "50" })};
    CREATE TABLE results (id INT, k INT, n BIGINT)
    ${withClause(kafka, output, { format: "json", "sink.delivery-guarantee": "exactly-once", ...sink })};
    INSERT INTO results ${query};`;
  const submitted = await cluster.startWeir(["run", "-e", script, "--detached"]).finish();
  expect(submitted.code, submitted.stderr).toBe(0);
  const [id] = /[0-9a-f]{32}/.exec(submitted.stdout);
  const get = (path = "") => cluster.rest(`/weir/v1/jobs/${id}${path}`);
  const report = () => get("/report");
  const running = async () => (await report()).attemptDetails.filter(({ outcome }) => outcome === "RUNNING");
  return {
    id,
    get,
    report,
    running,
    /** Also waits until rows have been committed at that parallelism. */
    async runsAt(parallelism: number) {
      const current = async () => [...new Set((await report()).vertices.map((vertex) => vertex.parallelism))];
      await eventually(current).toEqual([parallelism]);
      const { recordsOut, completedCheckpoints } = (await report()).stream;
      await eventually(async () => (await report()).stream.recordsOut).toBeGreaterThan(recordsOut);
      await eventually(async () => (await report()).stream.completedCheckpoints).toBeGreaterThan(
        completedCheckpoints + 1,
      );
    },
    /** Gives the committed rows, once the job has caught up. */
    async finish(events: number) {
      const read = async () => (await kafka.readCommitted(output, { leaveOpen: true })).length;
      await eventually(async () => (await report()).stream.lag).toBe(0);
      await eventually(read).toBeGreaterThanOrEqual(events);
      await cluster.rest(`/jobs/${id}`, "PATCH");
      const rows = (await kafka.readCommitted(output)).map(({ value }) => JSON.parse(value));
      expect(rows.map((row) => row.id).sort((a, b) => a - b)).toEqual([...Array(events).keys()]);
      return rows;
    },
  };
}

function expectEachCountOnce(rows: { k: number; n: number }[]) {
  const counts = rows.map(({ k, n }) => (n - 1) * KEYS + k).sort((a, b) => a - b);
  expect(counts).toEqual([...rows.keys()]);
}

describeKafka("the adaptive scheduler, across processes", () => {
  test("a job of two groups follows the slots as they come and go", { timeout: 400_000 }, async () => {
    const kafka = await sharedKafka();
    const [cluster, events] = await Promise.all([startCluster(), feed(kafka)]);
    const settings = {
      "parallelism.default": "2",
      "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout": "1 h",
    };
    const job = await submit(cluster, kafka, events.topic, COUNTED, settings, { "sink.slot-sharing-group": "sink" });
    const waitingFor = "The job waits for 2 slots, but the cluster has none. Start a task manager.";
    await eventually(job.get).toMatchObject({ scheduler: "adaptive", slots: 0, wantedSlots: 4, waitingFor });
    expect(await job.running()).toEqual([]);

    await cluster.addTaskManager(2);
    await job.runsAt(1);
    expect((await job.get()).waitingFor).toBe("The job runs on 2 of the 4 slots that it wants, and waits for more.");

    const second = await cluster.addTaskManager(2);
    await job.runsAt(2);
    expect(await job.get()).toMatchObject({ slots: 4, waitingFor: null });
    const sink = (await job.report()).vertices.at(-1).id;
    const running = await job.running();
    const hostsOf = (isSink: boolean) =>
      new Set(running.filter(({ vertex }) => (vertex === sink) === isSink).map(({ taskManager }) => taskManager));
    expect([...hostsOf(false), ...hostsOf(true)].sort()).toEqual(["tm-0", "tm-1"]);
    const { stream, failures } = await job.report();
    expect([failures, stream.abortedCheckpoints]).toEqual([0, 0]);

    await second.kill();
    await job.runsAt(1);
    expect((await job.get("/rescales")).rescales).toMatchObject([
      { reason: "more slots are available", fromSlots: 2, toSlots: 4, pauseMs: expect.any(Number) },
      { reason: "a task manager was lost", fromSlots: 4, toSlots: 2, pauseMs: expect.any(Number) },
    ]);
    expectEachCountOnce(await job.finish(await events.stop()));
  });

  test(
    "a reactive job takes every slot but its neighbour's, which keeps region failover",
    { timeout: 400_000 },
    async () => {
      const kafka = await sharedKafka();
      const [cluster, events] = await Promise.all([startCluster({ taskManagers: [1] }), feed(kafka)]);
      const reactive = await submit(cluster, kafka, events.topic, COUNTED, { "scheduler-mode": "reactive" });
      await reactive.runsAt(1);
      await Promise.all([1, 1, 1, 1].map((slots) => cluster.addTaskManager(slots)));
      await reactive.runsAt(5);

      const copy = await submit(cluster, kafka, events.topic, "SELECT id, k, 0 FROM events", {
        "parallelism.default": "2",
      });
      await Promise.all([copy.runsAt(2), reactive.runsAt(3)]);

      // Lowered bounds leave a slot free, which takes the place of a lost one.
      const bounds = await cluster.rest(`/jobs/${reactive.id}/resource-requirements`);
      for (const vertex of Object.keys(bounds)) bounds[vertex].parallelism.upperBound = 2;
      await cluster.rest(`/jobs/${reactive.id}/resource-requirements`, "PUT", bounds);
      await reactive.runsAt(2);
      const [lost, spared] = await copy.running();
      await cluster.taskManagers.find(({ id }) => id === lost.taskManager).kill();
      await eventually(copy.running).toMatchObject([spared, { subtask: lost.subtask, attempt: lost.attempt + 1 }]);

      const sent = await events.stop();
      expectEachCountOnce(await reactive.finish(sent));
      await copy.finish(sent);
    },
  );
});

test("a batch says what it waits for, and gives up in the end", async () => {
  const cluster = await startCluster();
  const { code, stderr } = await cluster
    .startWeir(["run", "-e", "SELECT 1", "-D", "slot.request.timeout=200ms"])
    .finish();
  expect(code).toBe(1);
  expect(stderr).toContain(
    "The job waits for 1 slot, but the cluster has none. Start a task manager. It gave up after",
  );
});
