import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { describeKafka, securedKafka, sharedKafka, TestKafka } from "../support/kafka.js";
import { startWeir, weir } from "../support/processes.js";
import { temporaryDirectory } from "../support/sessions.js";
import {
  BOUNDED,
  EXACTLY_ONCE,
  numbered,
  openReader,
  openSink,
  readAll,
  rowsOf,
  tableOf,
  until,
  valuesOf,
  withClause,
} from "./harness.js";

const JSON_FORMAT = { format: "json" };
const STREAMING = "SET 'execution.runtime-mode' = 'streaming';";
const CHECKPOINTS =
  "SET 'execution.checkpointing.dir' = 'checkpoints'; SET 'execution.checkpointing.interval' = '100 ms';";
const WINDOWS =
  "SELECT MIN(ms) AS since, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end";

const running = (script, options = {}) =>
  startWeir(["run", "--format", "jsonl", "--report", "report.json", "-e", script], options);
const linesOf = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const reportIn = (folder) => JSON.parse(readFileSync(join(folder, "report.json"), "utf8")).stream;
const event = (partition, ms) => ({ partition, value: JSON.stringify({ ms }) });

async function stop(job) {
  job.child.kill("SIGTERM");
  await job.exited;
}

describeKafka("SQL on topics", () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  async function topicWith(messages, partitions = 1) {
    const topic = await kafka.createTopic(partitions);
    await kafka.produce(topic, messages);
    return topic;
  }
  const events = (topic, more = {}) =>
    `CREATE TABLE events (ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) ${withClause(kafka, topic, { ...JSON_FORMAT, ...more })};`;
  const texts = (name, topic, more = {}) => `CREATE TABLE ${name} (v STRING) ${withClause(kafka, topic, more)};`;

  test("a LIMIT on an endless topic ends by itself", async () => {
    const { code, stdout } = await running(
      `${texts("t", await topicWith(numbered(25), 3))} SELECT * FROM t LIMIT 10`,
    ).finish();
    expect([code, linesOf(stdout).length]).toEqual([0, 10]);
  });

  test("so does one on a topic of upserts", async () => {
    const topic = await topicWith(numbered(25).map((key) => ({ key, value: key })));
    const options = { connector: "upsert-kafka", "key.format": "raw", "value.format": "raw" };
    const clause = withClause(kafka, topic, { ...options, "value.fields-include": "EXCEPT_KEY" });
    const table = `CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED, v STRING) ${clause};`;
    expect(await rowsOf(`${table} SELECT * FROM t LIMIT 10`)).toHaveLength(10);
  });

  test("situation 1: a silent partition is named, and left out after the idle timeout; a reader with none never counts", async () => {
    const messages = [event(0, 1000), event(0, 2000), event(0, 11_000)];
    const [topic, single] = [await topicWith(messages, 2), await topicWith(messages)];
    const stuck = running(events(topic) + WINDOWS);
    const idling = running(`SET 'table.exec.source.idle-timeout' = '200 ms'; ${events(topic)} ${WINDOWS}`);
    const spare = running(events(single, { "scan.parallelism": "2" }) + WINDOWS);
    for (const job of [idling, spare]) {
      await job.until(() => job.stdout.endsWith("\n"));
      expect(linesOf(job.stdout)).toEqual([{ since: 1000, n: 2 }]);
    }
    await stuck.until(() => stuck.stderr.includes("table.exec.source.idle-timeout"));
    expect([stuck.stderr, stuck.stdout]).toEqual([expect.stringContaining(`${topic}-1`), ""]);
  });

  test("situations 2 and 3: partitions that take turns, and replay at different speeds, make no row late", async () => {
    const topic = await kafka.createTopic(2);
    const times = Array.from({ length: 200 }, (_, at) => at * 500);
    // One partition comes in one fetch, and the other in two hundred.
    await kafka.produce(
      topic,
      times.map((ms) => event(0, ms)),
    );
    const slow = await openSink(tableOf(kafka, topic, { "sink.partitioner": "fixed", "properties.batch.size": "0" }));
    await (await slow.writer(1)).prepare(times.map((ms) => event(1, ms).value));
    const table = events(topic, { ...BOUNDED, "scan.parallelism": "1", "properties.fetch.max.bytes": "1" });
    const { stdout, stderr } = await running(
      `${STREAMING} SET 'table.exec.source.idle-timeout' = '1 ms'; ${table} ${WINDOWS}`,
    ).finish();
    expect(linesOf(stdout).map(({ n }) => n)).toEqual(Array(10).fill(40));
    expect(stderr).not.toMatch(/\blate\b/i);
  });

  test("situation 4: a timestamp far ahead makes later rows late, which are counted and warned of", async () => {
    const topic = await topicWith([event(0, 1000), event(0, 4e12)]);
    const cwd = temporaryDirectory();
    const job = running(
      events(topic, {
        "scan.bounded.mode": "specific-offsets",
        "scan.bounded.specific-offsets": "partition:0,offset:5",
      }) +
        STREAMING +
        WINDOWS,
      { cwd },
    );
    await job.until(() => job.stdout.endsWith("\n"));
    await kafka.produce(
      topic,
      [2000, 15_000, 25_000].map((ms) => event(0, ms)),
    );
    const { stdout, stderr } = await job.finish();
    expect(linesOf(stdout)).toEqual([
      { since: 1000, n: 1 },
      { since: 4e12, n: 1 },
    ]);
    expect(stderr).toContain("Late rows are being dropped");
    expect(reportIn(cwd).lateRows).toBe(3);
  });

  test("situation 5: a malformed message is named, or else skipped and counted, and its neighbours are intact", async () => {
    const topic = await topicWith(
      ['{"ms": 1}', '{"ms": 2', "3}", '{"ms": "x"}', '{"ms": 4}'].map((value) => ({ partition: 1, value })),
      2,
    );
    const place = `offset 1 of partition 1 of topic '${topic}'`;
    await expect(rowsOf(`${events(topic, BOUNDED)} SELECT ms FROM events`)).rejects.toThrow(place);
    expect(await running(`${events(topic)} SELECT ms FROM events`).finish()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(place),
    });
    const cwd = temporaryDirectory();
    const lenient = `CREATE TABLE t (ms BIGINT, o BIGINT METADATA FROM 'offset') ${withClause(kafka, topic, { ...BOUNDED, ...JSON_FORMAT, "json.ignore-parse-errors": "true" })};`;
    const { stdout } = await weir(
      ["run", "--format", "jsonl", "--report", "report.json", "-e", `${STREAMING} ${lenient} SELECT * FROM t`],
      { cwd },
    );
    expect(linesOf(stdout)).toEqual([
      { ms: 1, o: 0 },
      { ms: null, o: 3 },
      { ms: 4, o: 4 },
    ]);
    expect(reportIn(cwd).counters).toContainEqual({ name: "messages skipped", count: 2 });
  });

  test("situation 6: a tombstone is skipped by a JSON table, and deletes from an upsert table", async () => {
    const pair = (k, n) => ({ key: JSON.stringify({ k }), value: n && JSON.stringify({ k, n }) });
    const topic = await topicWith([pair("a", 1), pair("b", 2), pair("a", null), pair("b", 3)]);
    expect(
      await rowsOf(
        `CREATE TABLE t (k STRING, n INT) ${withClause(kafka, topic, { ...BOUNDED, ...JSON_FORMAT })}; SELECT * FROM t`,
      ),
    ).toEqual(["a | 1", "b | 2", "b | 3"]);
    const upsert = withClause(kafka, topic, {
      ...BOUNDED,
      connector: "upsert-kafka",
      "key.format": "json",
      "value.format": "json",
    });
    const { stdout } = await weir([
      "run",
      "--format",
      "json",
      "-e",
      `CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED, n INT) ${upsert}; SELECT * FROM t`,
    ]);
    expect(JSON.parse(stdout).rows).toEqual([["b", 3]]);
  });

  test("situation 10: a bare number is no timestamp until the SQL gives its unit", async () => {
    const topic = await topicWith([event(0, 1_700_000_000_000)]);
    const guessing = `CREATE TABLE t (ms TIMESTAMP_LTZ(3)) ${withClause(kafka, topic, { ...BOUNDED, ...JSON_FORMAT })}; SELECT * FROM t`;
    await expect(rowsOf(guessing)).rejects.toThrow("offset 0 of partition 0");
    expect(await rowsOf(`${events(topic, BOUNDED)} SELECT ts FROM events`)).toEqual(["2023-11-14 22:13:20.000"]);
    expect((await weir(["topics", "--brokers", kafka.brokers, topic])).stdout).toContain("`ms` BIGINT");
  });

  test("situations 11 and 14: a latest-offset job is killed, and resumes with less parallelism", async () => {
    const [input, output] = [await topicWith(numbered(6, "old"), 3), await kafka.createTopic(2)];
    const cwd = temporaryDirectory();
    const group = `group-of-${input}`;
    const start = (parallelism) =>
      running(
        `${CHECKPOINTS} SET 'parallelism.default' = '${parallelism}'; ${texts("i", input, { "scan.startup.mode": "latest-offset", "properties.group.id": group })}
        ${texts("o", output, EXACTLY_ONCE)} INSERT INTO o SELECT * FROM i`,
        { cwd },
      );
    const first = start(3);
    const stored = () => kafka.admin((admin) => admin.fetchOffsets({ groupId: group, topics: [input] }));
    await until(async () =>
      expect((await stored())[0].partitions.map(({ offset }) => offset)).toEqual(["2", "2", "2"]),
    );
    const reader = await openReader(tableOf(kafka, output, { "properties.isolation.level": "read_uncommitted" }));
    await kafka.produce(
      input,
      numbered(4, "a").map((value, at) => ({ value, partition: at % 2 })),
    );
    await reader.take(4);
    first.child.kill("SIGKILL");
    await first.exited;
    await kafka.produce(
      input,
      numbered(3, "b").map((value, partition) => ({ value, partition })),
    );
    const second = start(1);
    await until(async () =>
      expect(await readAll(kafka, output), second.stderr).toEqual(expect.arrayContaining(numbered(3, "b"))),
    );
    await stop(second);
    expect(valuesOf(await kafka.readCommitted(output)).sort()).toEqual([...numbered(4, "a"), ...numbered(3, "b")]);
  });

  test("the exactly-once sinks of one job keep their transactions apart", async () => {
    const [input, one, two] = [await topicWith(["a", "b"]), await kafka.createTopic(), await kafka.createTopic()];
    const tables = texts("i", input, BOUNDED) + texts("o1", one, EXACTLY_ONCE) + texts("o2", two, EXACTLY_ONCE);
    const inserts =
      "INSERT INTO o1 SELECT v FROM i; INSERT INTO o1 SELECT UPPER(v) FROM i; INSERT INTO o2 SELECT v FROM i;";
    const { code, stderr } = await running(
      `${STREAMING} ${CHECKPOINTS} ${tables} EXECUTE STATEMENT SET BEGIN ${inserts} END`,
    ).finish();
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("aborted")]);
    expect([(await readAll(kafka, one)).sort(), await readAll(kafka, two)]).toEqual([
      ["A", "B", "a", "b"],
      ["a", "b"],
    ]);
  });

  test.each([
    [
      "upsert-kafka with csv keys and avro values",
      { connector: "upsert-kafka", "key.format": "csv", "value.format": "avro" },
    ],
    ["debezium-json", { format: "debezium-json" }],
  ])("an updating result goes through %s and back", async (_, options) => {
    const [input, output] = [await topicWith(["a", "b", "a", "c", "c", "c"]), await kafka.createTopic(2)];
    const counts = `CREATE TABLE counts (v STRING PRIMARY KEY NOT ENFORCED, n BIGINT) ${withClause(kafka, output, { ...BOUNDED, ...options })};`;
    const script = `${STREAMING} ${texts("i", input, BOUNDED)} ${counts}
      INSERT INTO counts SELECT v, COUNT(*) FROM i GROUP BY v HAVING COUNT(*) < 3; SELECT * FROM counts`;
    const { stdout, stderr } = await weir(["run", "--format", "json", "-e", script]);
    expect(stdout, stderr).not.toBe("");
    expect(JSON.parse(stdout).rows.sort()).toEqual([
      ["a", 2],
      ["b", 1],
    ]);
  });

  test("a password reaches no plan, report, checkpoint or output", async () => {
    const { addresses, username, password } = await securedKafka();
    const plain = new TestKafka(addresses.PLAINTEXT);
    const [input, output] = [await plain.createTopic(), await plain.createTopic()];
    await plain.produce(input, ["a"]);
    const jaas = `org.apache.kafka.common.security.plain.PlainLoginModule required username="${username}" password="${password}";`;
    const login = { "properties.security.protocol": "SASL_PLAINTEXT", "properties.sasl.jaas.config": jaas };
    const table = (name, topic) =>
      `CREATE TABLE ${name} (v STRING) ${withClause({ brokers: addresses.SASL_PLAINTEXT }, topic, { ...login, ...EXACTLY_ONCE })};`;
    const cwd = temporaryDirectory();
    const insert = `INSERT INTO o SELECT * FROM i /*+ OPTIONS('properties.sasl.jaas.config' = '${jaas}') */;`;
    const job = startWeir(
      [
        "run",
        "--report",
        "report.json",
        "-e",
        `${CHECKPOINTS} ${table("i", input)} ${table("o", output)} EXPLAIN ${insert} ${insert}`,
      ],
      { cwd },
    );
    await until(async () => expect(await readAll(plain, output), job.stderr).toEqual(["a"]));
    await stop(job);
    const flags = Object.entries(login).flatMap(([key, value]) => ["-D", `${key.replace("properties.", "")}=${value}`]);
    const { stdout } = await weir(["topics", "--brokers", addresses.SASL_PLAINTEXT, input, ...flags]);
    expect(stdout).toContain("'properties.sasl.jaas.config' = '******'");
    const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.length).toBeGreaterThan(1);
    for (const text of [
      job.stdout,
      job.stderr,
      stdout,
      ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")),
    ]) {
      expect(text).not.toContain(password);
    }
  });

  test("weir topics lists topics, and prints a CREATE TABLE that reads one", async () => {
    const messages = [
      { key: "x", value: '{"id": 1, "at": "2024-05-06 07:08:09", "tags": ["a"]}' },
      { key: "y", value: null },
      { value: '{"id": 2, "price": 1.5}' },
    ];
    const [topic, empty] = [await topicWith(messages, 2), await kafka.createTopic()];
    const topics = (...args) => weir(["topics", "--brokers", kafka.brokers, ...args]);
    expect(linesOf((await topics("--format", "jsonl")).stdout)).toContainEqual({ topic, partitions: 2, offsets: 3 });
    const query = `SELECT key_message, id, price, tags[1], YEAR(\`at\`) FROM \`${topic}\` /*+ OPTIONS('scan.bounded.mode' = 'latest-offset') */`;
    expect(await rowsOf((await topics(topic)).stdout + query)).toEqual([
      "NULL | 2 | 1.5 | NULL | NULL",
      "x | 1 | NULL | a | 2024",
    ]);
    expect(await topics(empty)).toMatchObject({ code: 1, stderr: expect.stringContaining("no messages") });
  });
});
