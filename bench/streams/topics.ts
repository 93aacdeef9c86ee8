import { randomUUID } from "node:crypto";
import kafkajs from "kafkajs";
import { Broker, freePort, HOST } from "../../scripts/kafka/broker.js";
import { connect, type Row } from "../../src/index.js";

/** A broker of the benchmark's own. Its topics stamp each message with the time at which it was stored. */
export class Topics {
  readonly kafka: kafkajs.Kafka;

  private constructor(
    readonly broker: Broker,
    readonly address: string,
  ) {
    this.kafka = new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING });
  }

  static async start(): Promise<Topics> {
    const port = await freePort();
    return new Topics(await Broker.start({ ports: { PLAINTEXT: port } }), `${HOST}:${port}`);
  }

  async create(numPartitions: number): Promise<string> {
    const topic = randomUUID();
    const admin = this.kafka.admin();
    const configEntries = [{ name: "message.timestamp.type", value: "LogAppendTime" }];
    await admin.createTopics({ waitForLeaders: false, topics: [{ topic, numPartitions, configEntries }] });
    await admin.disconnect();
    return topic;
  }

  /** The WITH clause of a table of JSON messages. */
  table(topic: string, options: Readonly<Record<string, string>> = {}): string {
    const all = { connector: "kafka", topic, "properties.bootstrap.servers": this.address, format: "json", ...options };
    const pairs = Object.entries(all).map(([key, value]) => `'${key}' = '${value}'`);
    return `WITH (${pairs.join(", ")})`;
  }

  stop(): Promise<void> {
    return this.broker.stop();
  }
}

export const UP_TO_NOW = { "scan.startup.mode": "earliest-offset", "scan.bounded.mode": "latest-offset" };

export async function rowsOf(script: string): Promise<Row[]> {
  const db = await connect({ onNotice() {} });
  try {
    const rows: Row[] = [];
    for await (const { row } of db.stream(script)) rows.push(row);
    return rows;
  } finally {
    await db.close();
  }
}
