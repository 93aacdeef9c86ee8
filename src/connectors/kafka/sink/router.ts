import { DataError } from "../../../common/errors.js";
import type { SlotContext } from "../../connector.js";
import type { KafkaClient } from "../protocol/client.js";
import { requirePartitions, topicTest } from "../protocol/topics.js";
import { PARTITIONER } from "../kafka-options.js";
import { type KafkaTable, soleTopic } from "../kafka-table.js";
import { murmur2 } from "../records/checksums.js";
import type { Encoded } from "./encode-rows.js";
import type { Producer, Queue } from "./producer.js";

/** Chooses the topic and partition of each message. */
export class Router {
  private readonly topics = new Map<string, { readonly queues: readonly Queue[]; readonly staleAt: number }>();
  private readonly partitioner: "default" | "fixed" | "round-robin";
  private turn: number;

  constructor(
    private readonly client: KafkaClient,
    private readonly producer: Producer,
    private readonly table: KafkaTable,
    private readonly slot: SlotContext,
  ) {
    this.partitioner = PARTITIONER.read(table.options);
    this.turn = slot.subtask;
  }

  async route({ keys, values, topics }: Encoded): Promise<Queue[]> {
    const byTopic = new Map<string | null, readonly Queue[]>();
    for (const topic of new Set(topics ?? [null])) byTopic.set(topic, await this.queuesOf(topic));
    // Messages without a key stick together, which makes for larger batches.
    const sticky = this.partitioner === "fixed" ? this.slot.subtask : this.partitioner === "default" ? this.turn++ : 0;
    const routes = new Array<Queue>(values.length);
    for (let row = 0; row < values.length; row++) {
      let choice = this.partitioner === "round-robin" ? this.turn++ : sticky;
      if (this.partitioner === "default" && keys !== null && keys.starts[row] >= 0) {
        choice = murmur2(keys.bytes, keys.starts[row], keys.ends[row]) & 0x7fffffff;
      }
      const queues = byTopic.get(topics?.[row] ?? null) ?? [];
      routes[row] = queues[choice % queues.length];
    }
    return routes;
  }

  private async queuesOf(chosen: string | null): Promise<readonly Queue[]> {
    const { name, subscription } = this.table;
    const topic = chosen ?? soleTopic(subscription);
    if (topic === undefined) throw new DataError(`Table ${name} has several topics, so a row's topic cannot be NULL.`);
    const known = this.topics.get(topic);
    if (known !== undefined && performance.now() < known.staleAt) return known.queues;
    if (!topicTest(subscription)(topic))
      throw new DataError(`A row is for topic '${topic}', which is not one of table ${name}.`);
    const queues = (await requirePartitions(this.client, { topics: [topic] })).map((partition) =>
      this.producer.queueOf(partition),
    );
    this.topics.set(topic, { queues, staleAt: performance.now() + this.client.settings.metadataAgeMs });
    return queues;
  }
}
