import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, expect, test, vi } from "vitest";
import { KafkaClient } from "../../src/connectors/kafka/protocol/client.js";
import { KafkaError, UNREACHABLE } from "../../src/connectors/kafka/protocol/errors.js";
import { connector } from "../../src/connectors/kafka/kafka-connector.js";
import { CODECS } from "../../src/connectors/kafka/records/codecs.js";
import { batchOf } from "../../src/data/builders.js";
import { DELETE, INSERT, UPDATE_AFTER } from "../../src/data/row-kind.js";
import { INT, STRING } from "../../src/data/types.js";
import { describeKafka, runJava, sharedKafka } from "../support/kafka.js";
import { Launched, numbersBelow, ROOT } from "../support/processes.js";
import {
  BOUNDED,
  EXACTLY_ONCE,
  numbered,
  openReader,
  openSink,
  PLANNING,
  readAll,
  rowsOf,
  tableOf,
  until,
  valuesOf,
  withClause,
} from "./harness.js";

const KEYED = { "key.format": "raw", "key.fields": "k", "value.fields-include": "EXCEPT_KEY" };
const PAIR = ["k", "v"].map((name) => ({ name, type: STRING }));
const PARTITION = { name: "p", type: INT, metadataKey: "partition" };

describeKafka("writing topics", () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  test("a new process commits the transaction of one that was killed with SIGKILL", async () => {
    const topic = await kafka.createTopic();
    const table = tableOf(kafka, topic, EXACTLY_ONCE);
    const id = { job: randomUUID(), attempt: 0, subtask: 0 };
    const contents = `
      import { connector } from "./src/connectors/kafka/kafka-connector.js";
      import { batchOf } from "./src/data/builders.js";
      const [table, context, writer] = ${JSON.stringify([table, PLANNING, id])};
      const { spec } = await connector.streamSink(table, context);
      const opened = await connector.writeStream(spec, { ...context, subtask: 0, writer });
      const prepare = async (text) => (await opened.write(batchOf([table.columns[0].type], [[text]])), opened.prepare());
      const checkpointed = await prepare("checkpointed");
      await prepare("not checkpointed");
      console.log(JSON.stringify(checkpointed));
      process.stdin.resume();`;
    const outfile = join(ROOT, "dist", "bench", "doomed-writer.js");
    await build({
      stdin: { contents, resolveDir: ROOT },
      bundle: true,
      packages: "external",
      platform: "node",
      format: "esm",
      outfile,
    });
    const doomed = new Launched(process.execPath, [outfile]);
    await doomed.until(() => doomed.stdout.endsWith("\n"));
    doomed.child.kill("SIGKILL");
    await doomed.exited;
    expect(await readAll(kafka, topic)).toEqual([]);

    const prepared = JSON.parse(doomed.stdout);
    const sink = await openSink(table);
    for (let restart = 0; restart < 2; restart++) {
      await sink.commit([prepared]);
      await sink.discard([{ ...id, lastPrepared: prepared }]);
    }
    await kafka.produce(topic, ["after"]);
    const flags = [
      "--bootstrap-server",
      kafka.brokers,
      "--topic",
      topic,
      "--isolation-level",
      "read_committed",
      "--partition",
      "0",
      "--offset",
      "earliest",
      "--max-messages",
      "2",
    ];
    expect(await runJava("org.apache.kafka.tools.consumer.ConsoleConsumer", flags)).toBe("checkpointed\nafter\n");
  });

  test("situation 15: Java and Weir read each other in every codec, and put equal keys in one partition", async () => {
    const rows = numbered(1500, "ключ").map((key, at) => [
      key.slice(at % 5),
      `${randomUUID()} ${"ab".repeat(at % 300)}`,
    ]);
    const topics = await Promise.all([...CODECS, ...CODECS].map(() => kafka.createTopic(3)));
    const [ours, theirs] = [topics.slice(0, CODECS.length), topics.slice(CODECS.length)];
    await kafka.produceWithJava(
      CODECS.flatMap((codec, at) => rows.map(([key, value]) => ({ codec, topic: theirs[at], key, value }))),
    );
    for (const [at, codec] of CODECS.entries()) {
      const sink = await openSink(tableOf(kafka, ours[at], { ...KEYED, "properties.compression.type": codec }, PAIR));
      await (await sink.writer()).prepare(rows);
    }
    const readByJava = await kafka.readCommitted(ours);
    for (const [at, codec] of CODECS.entries()) {
      const reader = await openReader(tableOf(kafka, theirs[at], { ...KEYED, ...BOUNDED }, [...PAIR, PARTITION]));
      await reader.readUntil();
      expect(reader.rows.map(([key, value]) => key + value).sort(), codec).toEqual(
        rows.map((row) => row.join("")).sort(),
      );
      const written = readByJava
        .filter(({ topic }) => topic === ours[at])
        .map(({ key, value, partition }) => [key, value, partition]);
      expect(written, codec).toEqual(reader.rows.sort((a, b) => a[2] - b[2]));
    }
  });

  test("writes topics, headers and timestamps that Java reads, also those that kafkajs gets wrong", async () => {
    const topics = await Promise.all([0, 1].map(() => kafka.createTopic(1, { "retention.ms": -1 })));
    const table = `CREATE TABLE t (v STRING, topic STRING METADATA, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', headers MAP<STRING, STRING> METADATA, p INT METADATA FROM 'partition' VIRTUAL) ${withClause(kafka, topics.join(";"))};`;
    const row = (value, topic, ms, headers) => `('${value}', '${topic}', TO_TIMESTAMP_LTZ(${ms}, 3), ${headers})`;
    const rows = [
      row("a", topics[0], 999, "MAP['h', 'x']"),
      row("b", topics[0], 1000, "NULL"),
      row("c", topics[1], 0, "MAP['h', CAST(NULL AS STRING)]"),
    ];
    await rowsOf(`${table} INSERT INTO t VALUES ${rows.join(", ")}`);
    expect((await kafka.readCommitted(topics)).sort((a, b) => a.value.localeCompare(b.value))).toMatchObject([
      { value: "a", key: null, topic: topics[0], timestamp: 999, headers: [["h", "x"]] },
      { value: "b", key: null, topic: topics[0], timestamp: 1000, headers: [] },
      { value: "c", key: null, topic: topics[1], timestamp: 0, headers: [["h", null]] },
    ]);
    await expect(rowsOf(`${table} INSERT INTO t VALUES ${row("d", "other", 1, "NULL")}`)).rejects.toThrow(
      "topic 'other', which is not one of table",
    );
  });

  test("the fixed and round-robin partitioners", async () => {
    const partitionsWith = async (partitioner) => {
      const topic = await kafka.createTopic(3);
      await (
        await (await openSink(tableOf(kafka, topic, { "sink.partitioner": partitioner }))).writer(4)
      ).prepare(numbered(3));
      return (await (await openReader(tableOf(kafka, topic, BOUNDED, [PARTITION, PAIR[1]]))).readUntil()).sort();
    };
    expect([await partitionsWith("fixed"), await partitionsWith("round-robin")]).toEqual([
      [1, 1, 1],
      [0, 1, 2],
    ]);
  });

  test("upserts become values and tombstones, and a buffer keeps only the last of each key", async () => {
    const changes = [
      ["a", "1", INSERT],
      ["b", "1", INSERT],
      ["a", "2", UPDATE_AFTER],
      ["b", "1", DELETE],
    ];
    const written = async (more, count) => {
      const topic = await kafka.createTopic();
      const options = {
        connector: "upsert-kafka",
        "key.format": "raw",
        "value.format": "raw",
        "value.fields-include": "EXCEPT_KEY",
        ...more,
      };
      await (
        await (await openSink({ ...tableOf(kafka, topic, options, PAIR), primaryKey: ["k"] })).writer()
      ).write(changes);
      const reader = await openReader(tableOf(kafka, topic, KEYED, PAIR));
      await reader.take(count);
      return reader.rows.map(([key, value]) => `${key}=${value}`);
    };
    expect(await written({}, 4)).toEqual(["a=1", "b=1", "a=2", "b=null"]);
    expect(await written({ "sink.buffer-flush.max-rows": "9", "sink.buffer-flush.interval": "10 ms" }, 2)).toEqual([
      "a=2",
      "b=null",
    ]);
  });

  test("a batch that is sent again after a lost answer is stored once", async () => {
    const topic = await kafka.createTopic();
    const writer = await (await openSink(tableOf(kafka, topic, { "properties.batch.size": "30" }))).writer();
    const original = KafkaClient.prototype.send;
    let sent = 0;
    const send = vi.spyOn(KafkaClient.prototype, "send").mockImplementation(async function (...args) {
      const answer = await original.apply(this, args);
      if (args[1].request.apiName === "Produce" && sent++ % 2 === 0) throw new KafkaError("lost", UNREACHABLE, true);
      return answer;
    });
    await writer.prepare(numbered(10)).finally(() => send.mockRestore());
    expect(sent).toBeGreaterThan(4);
    expect(await readAll(kafka, topic)).toEqual(numbered(10));
  });

  test("a message that is too large is an error of the data", async () => {
    const topic = await kafka.createTopic(1, { "max.message.bytes": 1000 });
    const sink = await openSink(tableOf(kafka, topic));
    const failure = async (size) => (await sink.writer()).prepare(["x".repeat(size)]).catch((error) => `${error}`);
    expect(await failure(2000)).toMatch(/^DataError: .*partition 0 of topic .*max.message.bytes/);
    expect(await failure(2_000_000)).toMatch(/^DataError: .*partition 0 of topic .*max.request.size/);
  });

  test("a batch's rows can be read as soon as it ends, and a batch that fails leaves nothing open", async () => {
    const topic = await kafka.createTopic(2);
    const table = `CREATE TABLE t (v STRING) ${withClause(kafka, topic, { ...EXACTLY_ONCE, "properties.buffer.memory": "1" })};`;
    await expect(
      rowsOf(`${table} INSERT INTO t SELECT CAST(1 / (n - 54321) AS STRING) FROM (${numbersBelow(5)})`),
    ).rejects.toThrow(/zero/);
    await rowsOf(`${table} INSERT INTO t SELECT CAST(n AS STRING) FROM (${numbersBelow(4)})`);
    expect((await readAll(kafka, topic)).length).toBe(10_000);
    expect(valuesOf(await kafka.readCommitted(topic)).sort()).toEqual(numbered(10_000, "").sort());
  });

  test("of a batch task's attempts, only the one that counts is committed", async () => {
    const topic = await kafka.createTopic();
    const sink = await connector.sink(tableOf(kafka, topic, EXACTLY_ONCE), PLANNING, null);
    const prepared = [];
    for (const attempt of [0, 1]) {
      const writer = await connector.write(sink.spec, { ...PLANNING, subtask: 0, attempt });
      await writer.write(batchOf([STRING], [[`attempt ${attempt}`]]));
      prepared.push(await writer.prepare());
    }
    expect(await readAll(kafka, topic)).toEqual([]);
    await sink.commit([prepared[1]]);
    await sink.cleanUp();
    expect(await readAll(kafka, topic)).toEqual(["attempt 1"]);
  });

  test("situation 13: a transaction timeout above the broker's, or below the checkpoint interval, is refused", async () => {
    const table = (ms) => tableOf(kafka, topic, { ...EXACTLY_ONCE, "properties.transaction.timeout.ms": ms });
    const topic = await kafka.createTopic();
    await expect(openSink(table("3600000"))).rejects.toThrow(
      /'properties.transaction.timeout.ms' is 3600000.*transaction.max.timeout.ms/,
    );
    await expect(openSink(table("1000"))).rejects.toThrow(/must be well above 'execution.checkpointing.interval'/);
  });

  test("situation 13: a transaction that expires before its commit is reported as lost, and the others are committed", async () => {
    const topic = await kafka.createTopic();
    const hasty = await openSink(
      tableOf(kafka, topic, { ...EXACTLY_ONCE, "properties.transaction.timeout.ms": "1500" }),
      { settings: { "execution.checkpointing.interval": "1 ms" } },
    );
    const sink = await openSink(tableOf(kafka, topic, EXACTLY_ONCE));
    const prepared = [
      await until(async () => (await hasty.writer()).prepare(["lost", "lost"])),
      await (await sink.writer()).prepare(["kept"]),
    ];
    // The end that consumers see moves once the first transaction is aborted.
    await until(async () =>
      expect(Number((await kafka.admin((admin) => admin.fetchTopicOffsets(topic)))[0].high)).toBeGreaterThan(0),
    );
    const loss = new RegExp(
      `messages are lost: 2 in partition 0 of topic '${topic}' from offset \\d.*transaction.timeout.ms`,
    );
    await expect(sink.commit(prepared)).rejects.toMatchObject({
      name: "DataError",
      message: expect.stringMatching(loss),
    });
    expect(await readAll(kafka, topic)).toEqual(["kept"]);
  });

  test("a commit is repeated without alarm after its coordinator has forgotten it", async () => {
    const sink = await openSink(tableOf(kafka, await kafka.createTopic(), EXACTLY_ONCE));
    const prepared = await (await sink.writer()).prepare(["a"]);
    const forgotten = { ...prepared, transaction: { ...prepared.transaction, transactionalId: randomUUID() } };
    await expect(sink.commit([forgotten])).rejects.toThrow("so its messages may be lost");
    await sink.commit([prepared]);
    await sink.commit([forgotten]);
  });

  test("situation 14: the transactions of vanished writers are committed if checkpointed, and otherwise aborted", async () => {
    const topic = await kafka.createTopic();
    const sink = await openSink(tableOf(kafka, topic, EXACTLY_ONCE));
    const old = await Promise.all([0, 1, 2].map((subtask) => sink.writer(subtask, 0)));
    const checkpoint = [await old[0].prepare(["a"]), await old[1].prepare([]), await old[2].prepare(["b"])];
    for (const writer of [...old, ...old]) await writer.prepare(["after the checkpoint"]);
    await sink.commit(checkpoint);
    await sink.discard(old.map(({ id }, at) => ({ ...id, lastPrepared: checkpoint[at] })));
    const successor = await (await sink.writer(0, 1)).prepare(["c"]);
    // A stalled writer that wakes up can neither harm its successor nor hold consumers back.
    await expect(old[0].prepare(["from a zombie"])).rejects.toThrow("this writer has been replaced");
    await sink.commit([successor]);
    expect(valuesOf(await kafka.readCommitted(topic))).toEqual(["a", "b", "c"]);
  });
});
