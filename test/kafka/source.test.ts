import { randomUUID } from "node:crypto";
import { beforeAll, expect, test, vi } from "vitest";
import { KafkaClient } from "../../src/connectors/kafka/protocol/client.js";
import { DELETE, UPDATE_AFTER } from "../../src/data/row-kind.js";
import { STRING } from "../../src/data/types.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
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
  withClause,
} from "./harness.js";

describeKafka("reading topics", () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  async function topicWith(messages, partitions = 1, config = {}) {
    const topic = await kafka.createTopic(partitions, config);
    await kafka.produce(topic, messages);
    return topic;
  }
  const timed = () =>
    topicWith(
      [0, 1, 2, 3].map((at) => ({ value: `m${at}`, timestamp: 1000 * (at + 1) })),
      1,
      { "retention.ms": -1 },
    );

  test("a reader that is not asked for events still sees its lag grow", async () => {
    const topic = await topicWith([{ value: "first" }]);
    const { reader, take } = await openReader(tableOf(kafka, topic));
    await take(1);
    expect(reader.lag()).toBe(0);
    await kafka.produce(
      topic,
      numbered(5).map((value) => ({ value })),
    );
    await vi.waitFor(() => expect(reader.lag()).toBe(5), 30_000);
  });

  test("starts and ends where its modes say", async () => {
    const topic = await timed();
    const from = (mode, more) => readAll(kafka, topic, { "scan.startup.mode": mode, ...more });
    const upTo = (mode, more) => readAll(kafka, topic, { "scan.bounded.mode": mode, ...more });
    expect(await readAll(kafka, topic)).toEqual(numbered(4));
    expect(await from("latest-offset")).toEqual([]);
    expect(await from("timestamp", { "scan.startup.timestamp-millis": "2500" })).toEqual(["m2", "m3"]);
    expect(await from("timestamp", { "scan.startup.timestamp-millis": "9000" })).toEqual([]);
    expect(await from("specific-offsets", { "scan.startup.specific-offsets": "partition:0,offset:3" })).toEqual(["m3"]);
    expect(await upTo("timestamp", { "scan.bounded.timestamp-millis": "3000" })).toEqual(["m0", "m1"]);
    expect(await upTo("specific-offsets", { "scan.bounded.specific-offsets": "partition:0,offset:1" })).toEqual(["m0"]);
    await expect(from("specific-offsets", { "scan.startup.specific-offsets": "partition:5,offset:3" })).rejects.toThrow(
      "last partition is 0",
    );
  });

  test("stores the group's offsets after a checkpoint, and starts or ends at them", async () => {
    const topic = await topicWith(["a", "b"]);
    const group = { "properties.group.id": randomUUID() };
    await expect(readAll(kafka, topic, group)).rejects.toThrow(/has no offset for partition 0 .*auto.offset.reset/);
    const first = await openReader(tableOf(kafka, topic, { ...group, "properties.auto.offset.reset": "earliest" }));
    await first.take(2);
    await first.reader.checkpointed(first.stored());
    expect(first.warnings).toEqual([]);
    const stored = await kafka.admin((admin) =>
      admin.fetchOffsets({ groupId: group["properties.group.id"], topics: [topic] }),
    );
    expect(stored[0].partitions[0].offset).toBe("2");
    await kafka.produce(topic, ["c"]);
    expect(await readAll(kafka, topic, group)).toEqual(["c"]);
    expect(
      await readAll(kafka, topic, {
        ...group,
        "scan.startup.mode": "earliest-offset",
        "scan.bounded.mode": "group-offsets",
      }),
    ).toEqual(["a", "b"]);
  });

  test("finds new partitions and new topics of a pattern, and reads them from their start", async () => {
    const stem = randomUUID();
    const topic = await kafka.createTopic(1, {}, `${stem}-1`);
    await kafka.produce(await kafka.createTopic(1, {}, `${stem}-1-other`), ["unmatched"]);
    const options = {
      "topic-pattern": `${stem}-\\d`,
      "scan.startup.mode": "latest-offset",
      "scan.topic-partition-discovery.interval": "50 ms",
    };
    const reader = await openReader(tableOf(kafka, null, options));
    await kafka.admin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] }));
    await kafka.produce(await kafka.createTopic(1, {}, `${stem}-2`), ["in a new topic"]);
    await kafka.produce(topic, [{ partition: 1, value: "in a new partition" }]);
    expect((await reader.take(2)).sort()).toEqual(["in a new partition", "in a new topic"]);
    expect([...reader.positions.keys()].sort()).toEqual([`${stem}-1-0`, `${stem}-1-1`, `${stem}-2-0`]);
  });

  test("a resumed bounded read keeps the end that it first had", async () => {
    const topic = await topicWith(["a"]);
    const first = await openReader(tableOf(kafka, topic, BOUNDED));
    await first.readUntil((event) => event?.kind === "assigned");
    await kafka.produce(topic, ["b"]);
    expect(await (await openReader(tableOf(kafka, topic, BOUNDED), { restored: first.stored() })).readUntil()).toEqual([
      "a",
    ]);
  });

  test("gives every metadata column, and the columns of keys", async () => {
    const topic = await topicWith(
      [
        { key: "k", value: "v", timestamp: 1500, headers: { h: ["1", "2"] } },
        { value: null, timestamp: 2000 },
      ],
      1,
      { "retention.ms": -1 },
    );
    const options = { ...BOUNDED, "key.format": "raw", "key.fields": "k", "value.fields-include": "EXCEPT_KEY" };
    const table = `CREATE TABLE t (k STRING, v STRING, topic STRING METADATA, p BIGINT METADATA FROM 'partition', o INT METADATA FROM 'offset',
      instant TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', wall TIMESTAMP(3) METADATA FROM 'timestamp', kind STRING METADATA FROM 'timestamp-type',
      epoch INT METADATA FROM 'leader-epoch', headers MAP<STRING, STRING> METADATA, list ARRAY<ROW<key STRING, value STRING>> METADATA FROM 'header-list')`;
    expect(
      await rowsOf(`${table} ${withClause(kafka, topic, options)}; SELECT * FROM t`, {
        "table.local-time-zone": "Asia/Tokyo",
      }),
    ).toEqual([
      `NULL | NULL | ${topic} | 0 | 1 | 1970-01-01 09:00:02.000 | 1970-01-01 09:00:02.000 | CreateTime | 0 | {} | []`,
      `k | v | ${topic} | 0 | 0 | 1970-01-01 09:00:01.500 | 1970-01-01 09:00:01.500 | CreateTime | 0 | {h=2} | [(h, 1), (h, 2)]`,
    ]);
  });

  test("a bounded topic runs as a batch, also through a hint and LIKE", async () => {
    const topic = await topicWith(numbered(3000), 3);
    const table = `CREATE TABLE t (v STRING) ${withClause(kafka, topic)};`;
    const batch = { "execution.runtime-mode": "batch" };
    const count = "SELECT COUNT(*), COUNT(DISTINCT v) FROM";
    expect(await rowsOf(`${table} ${count} t /*+ OPTIONS('scan.bounded.mode' = 'latest-offset') */`, batch)).toEqual([
      "3000 | 3000",
    ]);
    expect(
      await rowsOf(
        `${table} CREATE TABLE u WITH ('scan.bounded.mode' = 'latest-offset') LIKE t; SELECT COUNT(*) FROM u`,
        batch,
      ),
    ).toEqual(["3000"]);
    await expect(rowsOf(`${table} ${count} t`, batch)).rejects.toThrow(/batch/);
  });

  test("a reader that is not asked for more stops fetching", async () => {
    const topic = await kafka.createTopic();
    const writer = await (await openSink(tableOf(kafka, topic, { "properties.batch.size": "0" }))).writer();
    await writer.prepare(numbered(30));
    const table = tableOf(kafka, topic, { "properties.max.partition.fetch.bytes": "1" });
    const send = vi.spyOn(KafkaClient.prototype, "send");
    const fetches = () =>
      send.mock.calls.flatMap(([, call], at) =>
        call.request.apiName === "Fetch" ? [send.mock.results[at].value] : [],
      );
    const reader = await openReader(table);
    await reader.take(1);
    await Promise.all(fetches());
    await kafka.produce(topic, ["meanwhile"]);
    expect(fetches()).toHaveLength(2);
    send.mockRestore();
    expect(await reader.take(31)).toEqual([...numbered(30), "meanwhile"]);
  });

  test("an idle connection sets no timers, as one of kafkajs would", async () => {
    const writer = await (await openSink(tableOf(kafka, await kafka.createTopic()))).writer();
    await writer.prepare(["a"]);
    const wait = setTimeout;
    const timers = vi.spyOn(globalThis, "setTimeout");
    await writer.prepare(["b"]);
    await new Promise((resolve) => wait(resolve, 20));
    expect(timers.mock.calls.filter(([, ms]) => ms < 0)).toEqual([]);
    timers.mockRestore();
  });

  test("situation 2: only an empty fetch at its end shows that a partition is quiet", async () => {
    const topic = await topicWith(
      [0, 1].flatMap((partition) => numbered(3).map((value) => ({ partition, value }))),
      3,
    );
    // Each fetch has room for one partition, so the others wait their turn with nothing.
    const reader = await openReader(
      tableOf(kafka, topic, { "properties.fetch.max.bytes": "1", "properties.fetch.max.wait.ms": "20" }),
    );
    await reader.readUntil(() => reader.events.filter(({ kind }) => kind === "caught-up").length === 3);
    const story = (partition) =>
      reader.events
        .filter(({ split, batch }) => split === `${topic}-${partition}` && batch?.length !== 0)
        .map(({ kind }) => kind);
    expect([0, 1, 2].map(story)).toEqual([["rows", "caught-up"], ["rows", "caught-up"], ["caught-up"]]);
  });

  test("situation 6: a tombstone deletes its key from an upsert table", async () => {
    const topic = await topicWith([
      { key: "a", value: "1" },
      { key: "a", value: null },
      { value: null },
      { key: "b", value: "2" },
    ]);
    const options = {
      ...BOUNDED,
      connector: "upsert-kafka",
      "key.format": "raw",
      "value.format": "raw",
      "value.fields-include": "EXCEPT_KEY",
    };
    const reader = await openReader({
      ...tableOf(
        kafka,
        topic,
        options,
        ["k", "v"].map((name) => ({ name, type: STRING })),
      ),
      primaryKey: ["k"],
    });
    await reader.readUntil();
    expect(reader.rows).toEqual([
      ["a", "1", UPDATE_AFTER],
      ["a", null, DELETE],
      ["b", "2", UPDATE_AFTER],
    ]);
  });

  test("situation 7: a bounded read ends on a transaction marker", async () => {
    const topic = await kafka.createTopic();
    const sink = await openSink(tableOf(kafka, topic, EXACTLY_ONCE));
    await sink.commit([await (await sink.writer()).prepare(["a", "b"])]);
    const reader = await openReader(tableOf(kafka, topic, BOUNDED));
    expect(await reader.readUntil()).toEqual(["a", "b"]);
    expect(reader.events.at(-1)).toMatchObject({ kind: "finished", position: { offset: 3 } });
  });

  test("situation 8: compaction leaves gaps, and all that remains is read", async () => {
    const compacting = { "cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0 };
    const topic = await kafka.createTopic(1, compacting);
    const batches = [["a1", "b1", "c1"], ["a2", "c2"], ["a3", "c3"], ["z1"]];
    const timestamp = Date.now();
    for (const [at, values] of batches.entries()) {
      await kafka.produce(
        topic,
        values.map((value) => ({ key: value[0], value, timestamp: timestamp + 10 * at })),
      );
    }
    await until(async () => expect(await readAll(kafka, topic)).toEqual(["b1", "a3", "c3", "z1"]));
    const inGap = { "scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:0,offset:2" };
    expect(await readAll(kafka, topic, inGap)).toEqual(["a3", "c3", "z1"]);
  });

  test("situation 9: a fetch of nothing but aborted data gives no rows, and moves on", async () => {
    const topic = await kafka.createTopic();
    const sink = await openSink(tableOf(kafka, topic, EXACTLY_ONCE));
    const writers = [await sink.writer(0), await sink.writer(1)];
    for (const writer of writers) await writer.prepare(["aborted", "aborted"]);
    await kafka.produce(topic, ["kept"]);
    expect(await readAll(kafka, topic)).toEqual([]);
    await sink.discard(writers.map(({ id }) => ({ ...id, lastPrepared: null })));
    const reader = await openReader(tableOf(kafka, topic, { "properties.max.partition.fetch.bytes": "1" }));
    expect(await reader.take(1)).toEqual(["kept"]);
    expect(reader.events.filter(({ batch }) => batch?.length === 0).map(({ position }) => position.offset)).toEqual([
      0, 2, 4,
    ]);
    expect(await readAll(kafka, topic, { "properties.isolation.level": "read_uncommitted" })).toHaveLength(5);
  });

  test("situation 11: 'latest' becomes numbers once, and a partition added later starts at its first offset", async () => {
    const topic = await topicWith([{ partition: 0, value: "old" }], 2);
    const table = tableOf(kafka, topic, { "scan.startup.mode": "latest-offset" });
    const first = await openReader(table);
    await first.readUntil((event) => event?.kind === "assigned");
    await kafka.admin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 3 }] }));
    await until(async () => expect(await kafka.admin((admin) => admin.fetchTopicOffsets(topic))).toHaveLength(3));
    await kafka.produce(
      topic,
      [0, 1, 2].map((partition) => ({ partition, value: `m${partition}` })),
    );
    expect((await (await openReader(table, { restored: first.stored() })).take(3)).sort()).toEqual(numbered(3));
  });

  test("situation 12: offsets that retention deleted are named, and then fail the job or follow the reset policy", async () => {
    const topic = await topicWith(["read"]);
    const first = await openReader(tableOf(kafka, topic));
    await first.take(1);
    await kafka.produce(topic, ["gone", "gone", "kept"]);
    await kafka.admin(async (admin) => {
      await admin.fetchTopicOffsets(topic);
      await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: "3" }] });
    });
    const resume = (more) => openReader(tableOf(kafka, topic, more), { restored: first.stored() });
    const loss = expect.stringContaining(`Offsets 1 to 2 of partition 0 of topic '${topic}' were deleted`);
    await expect((await resume({})).take(1)).rejects.toMatchObject({ name: "DataError", message: loss });
    const lenient = await resume({ "properties.auto.offset.reset": "earliest" });
    expect(await lenient.take(1)).toEqual(["kept"]);
    expect(lenient.warnings).toEqual([loss]);
    expect(await readAll(kafka, topic)).toEqual(["kept"]);
  });

  test("situation 14: with fewer readers, each partition keeps its offset and has one reader", async () => {
    const spread = (prefix) => numbered(5, prefix).map((value, partition) => ({ partition, value }));
    const topic = await topicWith(spread("old"), 5);
    const readWith = async (parallelism, restored) => {
      const readers = await Promise.all(
        Array.from({ length: parallelism }, (_, subtask) =>
          openReader(tableOf(kafka, topic), { subtask, parallelism, restored }),
        ),
      );
      const values = await Promise.all(
        readers.map((reader) => reader.readUntil((event) => event && reader.rows.length >= reader.positions.size)),
      );
      return { values: values.flat().sort(), stored: new Map(readers.flatMap((reader) => [...reader.stored()])) };
    };
    const before = await readWith(7, null);
    await kafka.produce(topic, spread("new"));
    expect([before.values, (await readWith(2, before.stored)).values]).toEqual([
      numbered(5, "old"),
      numbered(5, "new"),
    ]);
  });
});
