import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import { javaArguments } from "../../scripts/kafka/java-client.js";
import type { Topics } from "../streams/topics.js";
import { Audit, type Count, type Event, KEYS, type Visit, VISIT_EVENTS } from "./audit.js";

/** How far the time of the closing events is ahead of the others. */
export const CLOSING_AHEAD_MS = 86_400_000;

const EVENTS_PER_SECOND = 1000;
const PARTITIONS = 6;
const SEND_EVERY_MS = 100;
/** Less than the watermark's delay, so that a send that is repeated is never late. */
const MAX_SEND = 1000;
const MAX_OUTAGE_MS = 300_000;

/** Numbered events in one topic. The job writes a running count to a second, and the sums of windows to a third. */
export class Workload {
  /** The events below this one have been acknowledged by the broker. */
  acknowledged = 0;
  private closing = 0;
  private readonly producer: kafkajs.Producer;

  private constructor(
    private readonly topics: Topics,
    private readonly names: { readonly events: string; readonly counts: string; readonly visits: string },
  ) {
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
    this.producer = topics.kafka.producer({ createPartitioner, retry: { retries: 0 } });
  }

  static async open(topics: Topics): Promise<Workload> {
    const [events, counts, visits] = [await topics.create(PARTITIONS), await topics.create(2), await topics.create(2)];
    return new Workload(topics, { events, counts, visits });
  }

  get script(): string {
    const { topics, names } = this;
    const exactlyOnce = { "sink.delivery-guarantee": "exactly-once" };
    return `
      CREATE TABLE events (
        id BIGINT, ms BIGINT, arrival AS PROCTIME(),
        ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
      ) ${topics.table(names.events)};
      CREATE TABLE counts (id BIGINT, n BIGINT) ${topics.table(names.counts, exactlyOnce)};
      CREATE TABLE visits (visit BIGINT, events BIGINT, ids BIGINT) ${topics.table(names.visits, exactlyOnce)};
      CREATE VIEW keyed AS SELECT *, MOD(id, ${KEYS}) AS k, id / ${VISIT_EVENTS} AS visit FROM events;
      EXECUTE STATEMENT SET BEGIN
        INSERT INTO counts SELECT id, COUNT(*) OVER (PARTITION BY k ORDER BY arrival) FROM keyed;
        INSERT INTO visits SELECT visit, COUNT(*), SUM(id)
        FROM TUMBLE(TABLE keyed, DESCRIPTOR(ts), INTERVAL '5' SECOND) GROUP BY window_start, window_end, visit;
      END;`;
  }

  /** Keeps to the rate, and makes up for the broker's outages. Ends with an event of a later day in each partition. */
  async feed(durationMs: number, elapsedMs: () => number, signal: AbortSignal): Promise<void> {
    const eventsBy = (ms: number): number => Math.floor((Math.min(ms, durationMs) * EVENTS_PER_SECOND) / 1000);
    while (this.acknowledged < eventsBy(durationMs)) {
      const due = eventsBy(elapsedMs()) - this.acknowledged;
      if (due > 0) await this.send(Math.min(due, MAX_SEND), 0, signal);
      if (due < MAX_SEND) await sleep(SEND_EVERY_MS, undefined, { signal });
    }
    this.closing = this.acknowledged;
    await this.send(PARTITIONS, CLOSING_AHEAD_MS, signal);
  }

  /** Reads all three topics with Kafka's own consumer and `read_committed`. Rejects if a transaction was left open. */
  async audit(): Promise<Audit> {
    const { names } = this;
    const audit = new Audit(this.acknowledged, this.closing);
    const args = await javaArguments("KafkaClient", ["consume-settled", this.topics.address, ...Object.values(names)]);
    const java = spawn("java", args, { stdio: ["ignore", "pipe", "inherit"] });
    const closed = once(java, "close");
    for await (const line of createInterface({ input: java.stdout })) {
      const [topic, , , , , value] = line.split(" ");
      const row: unknown = JSON.parse(Buffer.from(value, "hex").toString());
      if (topic === names.events) audit.addEvent(row as Event);
      else if (topic === names.counts) audit.addCount(row as Count);
      else audit.addVisit(row as Visit);
    }
    await closed;
    if (java.exitCode !== 0) throw new Error("Kafka's consumer could not read the topics to their ends.");
    return audit;
  }

  close(): Promise<void> {
    return this.producer.disconnect();
  }

  private async send(count: number, aheadMs: number, signal: AbortSignal): Promise<void> {
    const messages = Array.from({ length: count }, (_, index) => {
      const id = this.acknowledged + index;
      return { partition: id % PARTITIONS, value: JSON.stringify({ id, ms: id + aheadMs }) };
    });
    for (const endMs = performance.now() + MAX_OUTAGE_MS; ; await sleep(500, undefined, { signal })) {
      try {
        await this.producer.connect();
        await this.producer.send({ topic: this.names.events, acks: -1, messages });
        break;
      } catch (error) {
        if (performance.now() > endMs) throw error;
      }
    }
    this.acknowledged += count;
  }
}
