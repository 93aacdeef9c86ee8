import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { seededRandom } from "../../src/runtime/scheduler/random.js";
import { PATIENTLY, startCluster } from "../support/cluster.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { openSession, runSql } from "../support/sessions.js";
import { publishedLines, timestamp } from "../streams/support.js";

const SEED = Number(process.env.WEIR_SEED ?? 7);
const PARTITIONS = 3;
const QUICK_HEARTBEATS = { "heartbeat.interval": "200 ms", "heartbeat.timeout": "3 s" };

const TOTALS = `SELECT window_end, shop, COUNT(*) AS n, SUM(amount) AS total, SUM(id) AS ids
  FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, shop`;

function definitions(brokers: string, orders: string, totals: string) {
  const kafka = `'connector' = 'kafka', 'properties.bootstrap.servers' = '${brokers}', 'format' = 'json'`;
  const columns = "window_end TIMESTAMP(3), shop INT, n BIGINT, total INT, ids BIGINT";
  return `
    CREATE TABLE orders (id BIGINT, shop INT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
    WITH (${kafka}, 'topic' = '${orders}', 'properties.fetch.max.wait.ms' = '50');
    CREATE TABLE totals (${columns}) WITH (${kafka}, 'topic' = '${totals}', 'sink.delivery-guarantee' = 'exactly-once');
    CREATE TABLE files (${columns}) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');`;
}

/** Writes orders without a pause, up to 1.5 s out of order. What it gives ends them with rows that close every window. */
async function feed(kafka, topic: string, random: () => number) {
  const producer = kafka.client.producer({ createPartitioner: () => (it) => it.message.partition });
  await producer.connect();
  let [id, isStopped] = [0, false];
  const pick = (count) => Math.floor(random() * count);
  const send = (count, ms) => {
    const messages = Array.from({ length: count }, () => {
      const row = { id: id++, shop: pick(8), amount: pick(100), ts: timestamp(ms()) };
      return { partition: id % PARTITIONS, value: JSON.stringify(row) };
    });
    return producer.send({ topic, messages });
  };
  const running = (async () => {
    while (!isStopped) await send(30, () => id * 20 - pick(1500)).then(() => sleep(30));
  })();
  const stop = () => ((isStopped = true), running);
  onTestFinished(() => stop().then(() => producer.disconnect()));
  return async () => {
    await stop();
    const orders = id;
    await send(PARTITIONS, () => 86_400_000);
    return orders;
  };
}

describeKafka("exactly once across processes", () => {
  test(
    "through task managers that are killed, stopped and woken, and a crash of both kinds during a rescale",
    { timeout: 600_000 },
    async () => {
      const kafka = await sharedKafka();
      const [orders, totals] = [await kafka.createTopic(PARTITIONS), await kafka.createTopic(2)];
      const cluster = await startCluster({ taskManagers: [1, 1, 1], settings: QUICK_HEARTBEATS });
      const { directory } = cluster;
      const tables = definitions(kafka.brokers, orders, totals);
      writeFileSync(
        join(directory, "job.sql"),
        `SET 'execution.checkpointing.dir' = 'checkpoints';
       SET 'execution.checkpointing.interval' = '200 ms';
       SET 'parallelism.default' = '2';
       SET 'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling' = '0';
       ${tables}
       EXECUTE STATEMENT SET BEGIN INSERT INTO totals ${TOTALS}; INSERT INTO files ${TOTALS}; END;`,
      );
      const random = seededRandom(SEED);
      const endOrders = await feed(kafka, orders, seededRandom(SEED + 1));
      const submitted = await cluster.startWeir(["run", "job.sql", "--detached"]).finish();
      expect(submitted.code, submitted.stderr).toBe(0);
      const [job] = /[0-9a-f]{32}/.exec(submitted.stdout);

      const published = () => publishedLines(join(directory, "out")).length;
      const report = () => cluster.rest(`/weir/v1/jobs/${job}/report`);
      const checkpoints = async () => (await report()).stream.completedCheckpoints;
      /** Two checkpoints, since the first may have been under way. Then on to any moment of the next. */
      const progress = async () => {
        const [rows, completed] = [published(), await checkpoints()];
        await expect
          .poll(async () => published() > rows && (await checkpoints()) > completed + 1, PATIENTLY)
          .toBe(true);
        await sleep(random() * 200);
      };
      const busyTaskManager = async () => {
        const running = async () => (await report()).attemptDetails.filter(({ outcome }) => outcome === "RUNNING");
        const attempts = await vi.waitUntil(
          async () => ((found) => found.length > 0 && found)(await running()),
          PATIENTLY,
        );
        const { taskManager } = attempts[Math.floor(random() * attempts.length)];
        return cluster.taskManagers.find(({ id }) => id === taskManager);
      };

      const strikes = ["SIGKILL", "SIGSTOP", "SIGTERM"] as const;
      for (const signal of strikes) {
        await progress();
        const victim = await busyTaskManager();
        const count = (log: string, text: string) => log.split(text).length;
        const [losses, registrations] = [
          count(cluster.jobManager.log, `${victim.id} is gone`),
          count(victim.log, "registered at"),
        ];
        victim.signal(signal);
        await cluster.jobManager.logs(`${victim.id} is gone`, losses);
        if (signal === "SIGSTOP") {
          // It wakes with its tasks in mid-stride, while their successors have transactions open.
          await progress();
          victim.signal("SIGCONT");
          await victim.logs("registered at", registrations);
        } else {
          await cluster.addTaskManager();
        }
      }
      await progress();
      const victim = await busyTaskManager();
      const requirements = `/jobs/${job}/resource-requirements`;
      const bounds = await cluster.rest(requirements);
      for (const vertex of Object.keys(bounds)) bounds[vertex].parallelism.upperBound = 1;
      await cluster.rest(requirements, "PUT", bounds);
      await sleep(random() * 100);
      await Promise.all([victim.kill(), cluster.jobManager.kill()]);
      await cluster.startJobManager();
      const before = published();
      await expect.poll(published, PATIENTLY).toBeGreaterThan(before);
      await expect
        .poll(() => cluster.rest(`/weir/v1/jobs/${job}`), PATIENTLY)
        .toMatchObject({ slots: 1, wantedSlots: 1 });

      const sent = await endOrders();
      const session = openSession({ directory, settings: { "execution.runtime-mode": "batch" } });
      await runSql(session, tables.replaceAll("'topic' =", "'scan.bounded.mode' = 'latest-offset', $&"));
      const batch = await runSql(session, `SELECT * FROM (${TOTALS}) WHERE window_end < '2024-01-02 00:00:00'`);
      expect(batch.rows.reduce((sum, row) => sum + Number(row[2]), 0)).toBeGreaterThanOrEqual(sent);
      await expect.poll(published, PATIENTLY).toBeGreaterThanOrEqual(batch.rows.length);
      cluster.jobManager.signal("SIGTERM");
      await cluster.jobManager.exited;

      const line = ([end, ...others]) => [Date.parse(`${end}Z`), ...others].join();
      const expected = batch.rows.map(line).sort();
      const inTopic = (await kafka.readCommitted(totals)).map(({ value }) => Object.values(JSON.parse(value)));
      expect(inTopic.map(line).sort()).toEqual(expected);
      expect((await runSql(session, "SELECT * FROM files")).rows.map(line).sort()).toEqual(expected);
    },
  );
});
