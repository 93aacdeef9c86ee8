import { afterAll, beforeAll, expect, test } from "vitest";
import { TestCluster } from "../support/cluster.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { runSql } from "../support/sessions.js";

const [KEYS, RECORDS] = [40, 20_000];

describeKafka("a Kafka source, a map and a sink on task managers with one slot", () => {
  let cluster: TestCluster;
  let kafka;
  let input: string;

  beforeAll(async () => {
    kafka = await sharedKafka();
    cluster = new TestCluster({ taskManagers: [1, 1, 1] });
    [input] = await Promise.all([kafka.createTopic(2), cluster.start()]);
    const message = (_, n: number) => ({ key: `k${n % KEYS}`, value: JSON.stringify({ k: `k${n % KEYS}`, n }) });
    await kafka.produce(input, Array.from({ length: RECORDS }, message));
  }, 240_000);
  afterAll(() => cluster?.close());

  /** Gives the task managers of each vertex's tasks, once it has checked that each key's records arrived once, in order. */
  async function run(sinkOptions: string, mode = "streaming") {
    const output = await kafka.createTopic(3);
    const common = `'connector' = 'kafka', 'properties.bootstrap.servers' = '${kafka.brokers}', 'value.format' = 'json'`;
    const session = await cluster.openSession({ "execution.runtime-mode": mode, "parallelism.default": "1" });
    await runSql(
      session,
      // Small fetches make many batches, which two writers would interleave.
      `CREATE TABLE input (k STRING, n INT) WITH (${common}, 'topic' = '${input}', 'scan.bounded.mode' = 'latest-offset',
         'properties.max.partition.fetch.bytes' = '20000');
       CREATE TABLE output (k STRING, n INT) WITH (${common}, 'topic' = '${output}', 'key.format' = 'raw',
         'key.fields' = 'k' ${sinkOptions})`,
    );
    const insert = "INSERT INTO output SELECT UPPER(k), n * 2 FROM input";
    const [[plan]] = (await runSql(session, `EXPLAIN ${insert}`)).rows;
    const { report } = await runSql(session, insert);

    const written = (await kafka.readCommitted(output)).map(({ value }) => JSON.parse(value));
    for (let key = 0; key < KEYS; key++) {
      const expected = Array.from({ length: RECORDS / KEYS }, (_, at) => 2 * (key + at * KEYS));
      expect(written.filter(({ k }) => k === `K${key}`).map(({ n }) => n)).toEqual(expected);
    }
    expect(report.attemptDetails.every(({ recordsIn }) => recordsIn > 0)).toBe(true);
    const places = report.vertices.map(({ id }) =>
      report.attemptDetails.filter(({ vertex }) => vertex === id).map(({ taskManager }) => taskManager),
    );
    return { plan, shape: places.map(({ length }) => length), taskManagers: new Set(places.flat()).size };
  }

  const own = ", 'sink.slot-sharing-group' = 'out'";
  const twice = `${own}, 'sink.parallelism' = '2'`;

  test.each([
    ["all share one slot", "", [1], 1],
    ["the sink has its own group, on another task manager", own, [1, 1], 2],
    ["the sink also has twice the parallelism", twice, [1, 2], 3],
  ])("%s", { timeout: 240_000 }, async (_, options, shape, slots) => {
    expect(await run(options)).toEqual({
      plan: expect.stringContaining(`Slots needed: ${slots}`),
      shape,
      taskManagers: slots,
    });
  });

  test("a batch keeps each key in order too", { timeout: 240_000 }, async () => {
    expect((await run(twice, "batch")).shape).toEqual([1, 2]);
  });
});
