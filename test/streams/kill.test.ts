import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { withClient } from "../../src/connectors/kafka/protocol/client.js";
import { clientSettingsOf } from "../../src/connectors/kafka/protocol/settings.js";
import { openTransactionIds } from "../../src/connectors/kafka/sink/transactions.js";
import { seededRandom } from "../../src/runtime/scheduler/random.js";
import { describeKafka, privateKafka } from "../support/kafka.js";
import { startWeir } from "../support/processes.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";
import { publishedFiles, publishedLines, timestamp } from "./support.js";

const SEED = Number(process.env.WEIR_SEED ?? 7);
const PARTITIONS = 3;

/** Each run dies at a step of a checkpoint, by its own SIGKILL, or at any moment by ours. */
const MOMENTS = ["stored", "outside", "acknowledged", "stored", "committed", "outside", "triggered"];
const KILLS = 3 * MOMENTS.length;
const BROKER_RESTARTS_AFTER = 10;

const TOTALS = `SELECT window_end, shop, COUNT(*) AS n, SUM(amount) AS total, SUM(id) AS ids, CAST(shop % 3 AS STRING) AS region
  FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, shop`;

function definitions(brokers) {
  const kafka = `'connector' = 'kafka', 'properties.bootstrap.servers' = '${brokers}', 'format' = 'json'`;
  const columns = "window_end TIMESTAMP(3), shop INT, n BIGINT, total INT, ids BIGINT, region STRING";
  return `
    CREATE TABLE orders (id BIGINT, shop INT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
    WITH (${kafka}, 'topic' = 'orders', 'properties.fetch.max.wait.ms' = '50');
    CREATE TABLE totals (${columns}, part INT METADATA FROM 'partition' VIRTUAL, pos BIGINT METADATA FROM 'offset' VIRTUAL)
    WITH (${kafka}, 'topic' = 'totals', 'sink.delivery-guarantee' = 'exactly-once');
    CREATE TABLE files (${columns}) PARTITIONED BY (region)
    WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json', 'sink.rolling-policy.file-size' = '2 kb');
    CREATE TABLE started (note STRING) WITH ('connector' = 'filesystem', 'path' = 'started', 'format' = 'csv');`;
}

/** Writes orders without a pause, up to 1.5 s out of order. `stop` ends with a row that closes every window. */
async function feed(kafka, random) {
  const producer = kafka.client.producer({
    createPartitioner:
      () =>
      ({ message }) =>
        message.partition,
  });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  let [id, isPaused, isStopped, sending] = [0, false, false, Promise.resolve()];
  const pick = (count) => Math.floor(random() * count);
  const send = (count, ms) => {
    const messages = Array.from({ length: count }, () => {
      const row = { id: id++, shop: pick(8), amount: pick(100), ts: timestamp(ms()) };
      return { partition: id % PARTITIONS, value: JSON.stringify(row) };
    });
    return producer.send({ topic: "orders", messages });
  };
  onTestFinished(() => void (isStopped = true));
  const running = (async () => {
    while (!isStopped) {
      if (!isPaused) await (sending = send(30, () => id * 20 - pick(1500)));
      await sleep(20);
    }
  })();
  return {
    pause: () => ((isPaused = true), sending),
    resume: () => (isPaused = false),
    async stop() {
      isStopped = true;
      await running;
      const orders = id;
      await send(PARTITIONS, () => 86_400_000);
      return orders;
    },
  };
}

/** Their ids name the subtask and the attempt that left them. */
async function openTransactions(brokers) {
  const settings = await clientSettingsOf({ "properties.bootstrap.servers": brokers }, ".");
  return withClient(settings, openTransactionIds);
}

describeKafka("exactly once", () => {
  test(
    `through ${KILLS} kills or more, changes of parallelism and a broker's crash`,
    { timeout: 900_000 },
    async () => {
      const cwd = temporaryDirectory();
      const kafka = await privateKafka();
      onTestFinished(() => kafka.broker.stop());
      await kafka.createTopic(PARTITIONS, {}, "orders");
      await kafka.createTopic(2, {}, "totals");
      writeFileSync(
        join(cwd, "job.sql"),
        `SET 'execution.checkpointing.dir' = 'checkpoints';
       SET 'execution.checkpointing.interval' = '150 ms';
       ${definitions(kafka.brokers)}
       INSERT INTO started VALUES ('once');
       EXECUTE STATEMENT SET BEGIN INSERT INTO totals ${TOTALS}; INSERT INTO files ${TOTALS}; END;`,
      );
      const random = seededRandom(SEED);
      const orders = await feed(kafka, seededRandom(SEED + 1));
      const start = (settings) => {
        const flags = Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
        return startWeir(["run", "job.sql", ...flags], { cwd });
      };
      const published = () => publishedLines(join(cwd, "out")).length;
      const session = openSession({ directory: cwd, settings: { "execution.runtime-mode": "batch" } });
      await runSql(
        session,
        definitions(kafka.brokers).replaceAll("'topic' =", "'scan.bounded.mode' = 'latest-offset', $&"),
      );
      const lastOffsets = async (level) => {
        const table = `totals /*+ OPTIONS('properties.isolation.level' = '${level}') */`;
        return (await runSql(session, `SELECT part, MAX(pos) FROM ${table} GROUP BY part ORDER BY part`)).rows.join();
      };
      /** Whether the job died with results in the topic that no consumer could see yet. */
      const hasUncommittedResults = async (before) => {
        const written = await lastOffsets("read_uncommitted");
        return written !== before && written !== (await lastOffsets("read_committed"));
      };

      const kills = [];
      const count = (condition) => kills.filter(condition).length;
      // A kill that finds the job still starting proves little, so on a slow machine there are more, and later.
      const areEnough = () =>
        kills.length >= KILLS &&
        count(({ wasInFlight }) => wasInFlight) >= 10 &&
        count(({ moment, wasInFlight }) => moment === "stored" && wasInFlight) >= 3 &&
        count(({ progressed }) => progressed) >= 7;
      for (let run = 0; !areEnough(); run++) {
        expect(run, JSON.stringify(kills)).toBeLessThan(4 * KILLS);
        const meanMs = 300 * (1 + Math.floor(run / KILLS));
        const moment = MOMENTS[run % MOMENTS.length];
        const chaos = {
          "chaos.kind": "process",
          "chaos.checkpoint-step": moment,
          "chaos.mean-time-between-failures": `${meanMs} ms`,
          "chaos.seed": Math.floor(random() * 1e9),
        };
        const [before, offsetsBefore] = [published(), await lastOffsets("read_uncommitted")];
        const job = start({ "parallelism.default": 1 + ((run * 2) % 3), ...(moment !== "outside" && chaos) });
        if (moment === "outside") {
          await job.until(() => job.stderr.includes("Delivery guarantee") && (run % 2 === 0 || published() > before));
          await sleep(random() * 600);
          job.child.kill("SIGKILL");
        }
        await job.exited;
        expect(job.child.signalCode, `Run ${run}: ${job.stderr}`).toBe("SIGKILL");
        kills.push({
          moment,
          wasInFlight: await hasUncommittedResults(offsetsBefore),
          progressed: published() > before,
        });
        if (run === BROKER_RESTARTS_AFTER) {
          await orders.pause();
          await kafka.broker.restart();
          orders.resume();
        }
      }

      // The last run sees the broker crash under it, and is then left to finish.
      const last = start({ "parallelism.default": 2 });
      const before = published();
      await last.until(() => last.stderr.includes("Resuming") && published() > before);
      await orders.pause();
      await kafka.broker.restart();
      const sent = await orders.stop();

      const batch = await runSql(session, `SELECT * FROM (${TOTALS}) WHERE window_end < '2024-01-02 00:00:00'`);
      expect(batch.rows.reduce((sum, row) => sum + Number(row[2]), 0)).toBeGreaterThanOrEqual(sent);
      await last.until(() => published() >= batch.rows.length, 200_000);
      last.child.kill("SIGTERM");
      expect(await last.exited, last.stderr).toBe(143);
      expect(await openTransactions(kafka.brokers), last.stderr).toEqual([]);

      const line = ([end, ...others]) => [Date.parse(`${end}Z`), ...others].join();
      const expected = batch.rows.map(line).sort();
      const inTopic = (await kafka.readCommitted("totals")).map(({ value }) => Object.values(JSON.parse(value)));
      expect(inTopic.map(line).sort()).toEqual(expected);
      expect((await runSql(session, "SELECT * FROM files")).rows.map(line).sort()).toEqual(expected);
      expect(publishedFiles(join(cwd, "out", "region=2")).length).toBeGreaterThan(5);
      expect(publishedLines(join(cwd, "started"))).toEqual(["once"]);
    },
  );
});
