import { randomUUID } from "node:crypto";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { describe, test } from "vitest";
import { Broker, freePort, HOST } from "../../scripts/kafka/broker.js";
import { missingTool, run } from "../../scripts/kafka/install.js";
import { javaArguments } from "../../scripts/kafka/java-client.js";
import { TEST_BROKER_PROPERTIES } from "./kafka-setup.js";

type Bytes = string | Uint8Array | null;

export interface TestMessage {
  key?: Bytes;
  value: Bytes;
  partition?: number;
  timestamp?: number;
}

/** Like `describe`, for tests that need a broker. Without Java they are skipped with a warning, or fail in CI. */
export function describeKafka(name: string, body: () => void) {
  const missing = missingTool();
  if (missing === undefined) return describe(name, body);
  const reason = `The Kafka tests "${name}" need ${missing}.`;
  if (process.env.CI) return test(name, () => Promise.reject(new Error(reason)));
  process.stderr.write(`SKIPPED: ${reason}\n`);
  return describe.skip(name, body);
}

/** The broker that all tests share: the one at `KAFKA_BROKERS`, or else one that is started on first use. */
export async function sharedKafka() {
  return new TestKafka(process.env.KAFKA_BROKERS || (await securedKafka()).addresses.PLAINTEXT);
}

/** The shared broker's address by security protocol, its PEM files, and its account. SSL wants a client certificate. */
export async function securedKafka() {
  const response = await fetch(process.env.WEIR_TEST_KAFKA);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** A broker of the test's own, to `kafka.broker.kill()` and `.restart()`. Call `kafka.broker.stop()` at the end. */
export async function privateKafka(properties = {}) {
  const port = await freePort();
  const broker = await Broker.start({
    ports: { PLAINTEXT: port },
    properties: { ...TEST_BROKER_PROPERTIES, ...properties },
  });
  return Object.assign(new TestKafka(`${HOST}:${port}`), { broker });
}

/** A loopback address at which nothing listens. */
export async function closedAddress() {
  return `${HOST}:${await freePort()}`;
}

/** Works on a broker with clients that are not Weir's. */
export class TestKafka {
  readonly client: Kafka;

  constructor(readonly brokers: string) {
    const retry = { initialRetryTime: 50, maxRetryTime: 1000, retries: 30 };
    this.client = new Kafka({
      brokers: brokers.split(","),
      logLevel: logLevel.NOTHING,
      connectionTimeout: 30_000,
      retry,
    });
  }

  async admin(use) {
    return using(this.client.admin(), use);
  }

  /** Makes a topic, by default with a name that no other has, and gives the name once every partition answers. */
  async createTopic(partitions = 1, config = {}, topic = `test-${randomUUID()}`): Promise<string> {
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value: String(value) }));
    await this.admin(async (admin) => {
      await admin.createTopics({
        topics: [{ topic, numPartitions: partitions, configEntries }],
        waitForLeaders: false,
      });
      for (let tries = 0; ; tries++) {
        try {
          return await admin.fetchTopicOffsets(topic);
        } catch (error) {
          if (tries === 100) throw error;
          await new Promise((resolve) => setTimeout(resolve, 50));
        }
      }
    });
    return topic;
  }

  /** Sends with kafkajs, which starts at once. A string is a value without a key. */
  async produce(topic: string, messages: (string | TestMessage)[]) {
    const producer = this.client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await using(producer, async () => {
      for (let at = 0; at < messages.length; at += 2000) {
        const part = messages
          .slice(at, at + 2000)
          .map((message) => (typeof message === "string" ? { value: message } : message));
        await producer.send({ topic, messages: part });
      }
    });
  }

  /** Sends with Kafka's Java producer. */
  async produceWithJava(messages: (TestMessage & { topic: string; codec?: string; headers?: [string, Bytes][] })[]) {
    const hex = (bytes) => (bytes === null || bytes === undefined ? "-" : Buffer.from(bytes).toString("hex"));
    const lines = messages.map(
      ({ codec = "none", topic, partition = "-", timestamp = "-", key, value, headers = [] }) =>
        [codec, topic, partition, timestamp, ...[key, value, ...headers.flat()].map(hex)].join(" "),
    );
    await runJava("KafkaClient", ["produce", this.brokers], lines.join("\n"));
  }

  /**
   * All that Kafka's Java consumer sees with read_committed, by partition and offset. It waits for open transactions to
   * end, and fails if one does not; with `leaveOpen` it stops before them.
   */
  async readCommitted(topics: string | string[], { leaveOpen = false, encoding = "utf8" } = {}) {
    const output = await runJava(
      "KafkaClient",
      [leaveOpen ? "consume" : "consume-settled", this.brokers, topics].flat(),
    );
    const messages = output
      .split("\n")
      .slice(0, -1)
      .map((line) => {
        const [topic, ...fields] = line.split(" ");
        const [partition, offset, timestamp] = fields.slice(0, 3).map(Number);
        const [key, value, ...rest] = fields
          .slice(3)
          .map((hex) => (hex === "-" ? null : Buffer.from(hex, "hex").toString(encoding)));
        const headers = rest.flatMap((name, at) => (at % 2 === 0 ? [[name, rest[at + 1]]] : []));
        return { topic, partition, offset, timestamp, key, value, headers };
      });
    return messages.sort((a, b) => a.partition - b.partition || a.offset - b.offset);
  }
}

/** Runs our `KafkaClient` or one of Kafka's tools, such as `org.apache.kafka.tools.consumer.ConsoleConsumer`. */
export async function runJava(mainClass: string, args: string[], input = ""): Promise<string> {
  const running = run("java", await javaArguments(mainClass, args), { maxBuffer: 1 << 29, timeout: 110_000 });
  running.child.stdin.end(input);
  return (await running).stdout;
}

async function using(client, use) {
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.disconnect();
  }
}
