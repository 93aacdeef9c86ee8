import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";
import { until, withClause } from "../kafka/harness.js";
import { publishedLines, timestamp } from "../streams/support.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { temporaryDirectory } from "../support/sessions.js";

const SHOPS = 5;
const ORDERS_PER_STEP = 150;

describeKafka("event time", () => {
  test("windows that are open during a rescale come out once and whole, even with more readers than partitions", async () => {
    const kafka = await sharedKafka();
    const [topic, folder] = [await kafka.createTopic(2), temporaryDirectory()];
    let [wanted, running] = [1, 0];
    const db = await connect({
      rescalingPolicy: {
        decide({ vertices }) {
          running = Math.max(...vertices.map(({ parallelism }) => parallelism));
          return { targets: Object.fromEntries(vertices.map(({ id }) => [id, wanted])), reason: "The test says so." };
        },
      },
      options: {
        "parallelism.default": "1",
        "execution.checkpointing.dir": join(folder, "checkpoints"),
        "execution.checkpointing.interval": "100 ms",
        "job.autoscaler.interval": "50 ms",
        "job.autoscaler.metrics.window": "200 ms",
        "job.autoscaler.stabilization.interval": "0",
        "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "0",
      },
    });
    onTestFinished(() => db.close());
    await db.execute(`
      CREATE TABLE orders (shop INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
      ${withClause(kafka, topic, { format: "json", "properties.fetch.max.wait.ms": "50" })};
      CREATE TABLE totals (window_second BIGINT, shop INT, n BIGINT)
      WITH ('connector' = 'filesystem', 'path' = '${join(folder, "out")}', 'format' = 'csv')`);
    const insert = `INSERT INTO totals SELECT EXTRACT(SECOND FROM window_start), shop, COUNT(*)
      FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, shop`;
    db.execute(insert).catch(() => undefined);

    // A step is a window and a half, so each leaves one open.
    const published = () => publishedLines(join(folder, "out"));
    for (const [step, parallelism] of [1, 3, 2, 1, 3].entries()) {
      wanted = parallelism;
      await until(() => expect(running).toBe(parallelism));
      const ids = Array.from({ length: ORDERS_PER_STEP }, (_, index) => step * ORDERS_PER_STEP + index);
      const orderOf = (id: number) => JSON.stringify({ shop: id % SHOPS, ts: timestamp(id * 10) });
      await kafka.produce(
        topic,
        ids.map((id) => ({ partition: id % 2, value: orderOf(id) })),
      );
      await until(() => expect(published().length).toBeGreaterThanOrEqual(SHOPS * Math.floor(ids.at(-2) / 100)));
    }
    const expected = Array.from({ length: 7 * SHOPS }, (_, row) => `${Math.floor(row / SHOPS)},${row % SHOPS},20`);
    expect(published().sort()).toEqual(expected);
  });
});
