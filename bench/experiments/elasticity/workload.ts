import { randomUUID } from "node:crypto";
import kafkajs from "kafkajs";
import { Broker, freePort, HOST } from "../../../scripts/kafka/broker.js";
import { connect } from "../../../src/index.js";

const PARTITIONS = 8;

/** One of 256 keys, at the price of hashing 100 kB. So few rows fill a task that the broker hardly competes for the cores. */
const KEY = "SUBSTRING(SHA256(REPEAT(LPAD(CAST(id AS STRING), 10, '0'), 10000)) FROM 1 FOR 2)";

/** In rows a second, for the key alone. */
export async function measureOneTask(): Promise<number> {
  const rows = 3000;
  const db = await connect({ options: { "parallelism.default": "1" } });
  try {
    await db.execute(`CREATE TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '${rows}',
      'rows-per-second' = '1000000', 'fields.id.min' = '0', 'fields.id.max' = '999999')`);
    await db.query(`SELECT MAX(${KEY}) FROM ids`);
    const startMs = performance.now();
    await db.query(`SELECT MAX(${KEY}) FROM ids`);
    return (rows * 1000) / (performance.now() - startMs);
  } finally {
    await db.close();
  }
}

/** Numbered rows in one topic, and a running count for each key, written exactly once to another. */
export class Workload {
  sent = 0;
  private readonly topic = `elasticity-${randomUUID()}`;
  private readonly kafka: kafkajs.Kafka;
  private readonly producer: kafkajs.Producer;

  private constructor(
    private readonly brokers: string,
    private readonly broker?: Broker,
  ) {
    this.kafka = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING });
    this.producer = this.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  }

  static async open(brokers: string | undefined): Promise<Workload> {
    const port = await freePort();
    const broker = brokers === undefined ? await Broker.start({ ports: { PLAINTEXT: port } }) : undefined;
    const workload = new Workload(brokers ?? `${HOST}:${port}`, broker);
    const admin = workload.kafka.admin();
    const stamped = [{ name: "message.timestamp.type", value: "LogAppendTime" }];
    await admin.createTopics({
      waitForLeaders: false,
      topics: [
        { topic: workload.topic, numPartitions: PARTITIONS },
        { topic: `${workload.topic}-counts`, numPartitions: 1, configEntries: stamped },
      ],
    });
    await Promise.all([admin.disconnect(), workload.producer.connect()]);
    return workload;
  }

  /** Small fetches keep a barrier from waiting behind seconds of hashing while there is a backlog. */
  get script(): string {
    return `
      CREATE TABLE events (id BIGINT, arrival AS PROCTIME())
      WITH (${this.optionsOf(this.topic)}, 'properties.max.partition.fetch.bytes' = '1024');
      CREATE TABLE counts (id BIGINT, k STRING, n BIGINT)
      WITH (${this.optionsOf(`${this.topic}-counts`)}, 'sink.delivery-guarantee' = 'exactly-once');
      INSERT INTO counts
      SELECT id, k, COUNT(*) OVER (PARTITION BY k ORDER BY arrival) FROM (SELECT *, ${KEY} AS k FROM events);`;
  }

  async sendUpTo(rows: number): Promise<void> {
    const messages = Array.from({ length: rows - this.sent }, () => {
      const id = this.sent++;
      return { partition: id % PARTITIONS, value: JSON.stringify({ id }) };
    });
    if (messages.length > 0) await this.producer.send({ topic: this.topic, messages });
  }

  /** Throws if a row or a count was lost or doubled. Gives the distinct times at which output reached the broker. */
  async checkOutput(): Promise<number[]> {
    const db = await connect();
    try {
      await db.execute(`CREATE TABLE counts (id BIGINT, k STRING, n BIGINT, ms TIMESTAMP_LTZ(3) METADATA FROM 'timestamp')
        WITH (${this.optionsOf(`${this.topic}-counts`)}, 'scan.bounded.mode' = 'latest-offset')`);
      const numbersOf = async (sql: string): Promise<number[]> =>
        Array.from((await db.query(sql)).getChildAt(0)!, Number);
      const totals = await numbersOf(`SELECT COUNT(*) FROM counts UNION ALL SELECT COUNT(DISTINCT id) FROM counts
        UNION ALL SELECT COUNT(*) FROM (SELECT DISTINCT k, n FROM counts)
        UNION ALL SELECT SUM(n) FROM (SELECT MAX(n) AS n FROM counts GROUP BY k)`);
      if (totals.some((total) => total !== this.sent))
        throw new Error(`${this.sent} rows gave the totals ${totals.join()}.`);
      return await numbersOf("SELECT DISTINCT ms FROM counts ORDER BY ms");
    } finally {
      await db.close();
    }
  }

  async close(): Promise<void> {
    await this.producer.disconnect();
    await this.broker?.stop();
  }

  private optionsOf(topic: string): string {
    return `'connector' = 'kafka', 'properties.bootstrap.servers' = '${this.brokers}', 'topic' = '${topic}', 'format' = 'json'`;
  }
}
