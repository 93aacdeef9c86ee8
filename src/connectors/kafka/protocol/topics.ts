import { SqlError } from "../../../common/errors.js";
import { didYouMean } from "../../../common/nearest.js";
import { nameTest } from "../../name-pattern.js";
import type { KafkaClient } from "./client.js";
import { addressText } from "./connection.js";
import { check, CODE } from "./errors.js";
import {
  describePartition,
  flattened,
  listOffsets,
  type Metadata,
  offsetCommit,
  offsetFetch,
  type Partition,
  partitionId,
  type PartitionOffset,
} from "./requests.js";

/** Topics by name, or all but Kafka's own whose whole name matches a regular expression. */
export type Subscription = { readonly topics: readonly string[] } | { readonly pattern: string };

export function topicTest(subscription: Subscription): (topic: string) => boolean {
  if ("topics" in subscription) return (topic) => subscription.topics.includes(topic);
  return nameTest(new RegExp(`^(?:${subscription.pattern})$`), "Option 'topic-pattern'");
}

/** The partitions that there are now. A missing topic has none. */
export async function currentPartitions(client: KafkaClient, subscription: Subscription): Promise<Partition[]> {
  if ("topics" in subscription) return partitionsOf(await client.describe(subscription.topics));
  const matches = topicTest(subscription);
  return partitionsOf((await client.describe([])).filter(({ topic, isInternal }) => !isInternal && matches(topic)));
}

/** As `currentPartitions`, but a named topic must exist. */
export function requirePartitions(client: KafkaClient, subscription: Subscription): Promise<Partition[]> {
  const { createsTopics, servers } = client.settings;
  let triesLeft = createsTopics ? 12 : 4;
  return client.retry(async () => {
    if ("pattern" in subscription) return currentPartitions(client, subscription);
    const described = await client.describe(subscription.topics, createsTopics);
    for (const { topic, topicErrorCode } of described) {
      // It takes a moment for every broker to hear of a new topic.
      if (topicErrorCode === CODE.unknownTopic && triesLeft-- <= 0) {
        const names = (await client.describe([])).map((other) => other.topic);
        const create = createsTopics ? "" : " Create it, or set 'properties.allow.auto.create.topics' to 'true'.";
        throw new SqlError(
          `Kafka at ${addressText(servers[0])} has no topic '${topic}'.${didYouMean(topic, names) || create}`,
        );
      }
      check(topicErrorCode, `describe topic '${topic}'`);
    }
    return partitionsOf(described);
  });
}

function partitionsOf(topics: Metadata["topicMetadata"]): Partition[] {
  return topics
    .flatMap(({ topic, partitionMetadata }) =>
      partitionMetadata.map((entry) => ({ topic, partition: entry.partitionId })),
    )
    .sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
}

/** By partition id. One is left out where there is no such offset. */
export type Offsets = Map<string, number>;

/** The first offsets at or after a time, or at `EARLIEST` or `LATEST`. */
export async function offsetsAt(client: KafkaClient, partitions: readonly Partition[], time: number): Promise<Offsets> {
  const offsets: Offsets = new Map();
  await client.atLeaders(partitions, async (leader, share) => {
    const { responses } = await client.send(leader, listOffsets(share, time, client.settings.fetch.committed));
    for (const entry of flattened(responses)) {
      check(entry.errorCode, `list the offsets of ${describePartition(entry)}`);
      if (Number(entry.offset) >= 0) offsets.set(partitionId(entry), Number(entry.offset));
    }
  });
  return offsets;
}

export async function groupOffsets(
  client: KafkaClient,
  group: string,
  partitions: readonly Partition[],
): Promise<Offsets> {
  const { responses, errorCode } = await client.sendToCoordinator("group", group, offsetFetch(group, partitions));
  const entries = flattened(responses);
  for (const code of [errorCode ?? 0, ...entries.map((entry) => entry.errorCode)])
    check(code, `read the offsets of group '${group}'`);
  return new Map(
    entries.filter(({ offset }) => Number(offset) >= 0).map((entry) => [partitionId(entry), Number(entry.offset)]),
  );
}

export async function commitOffsets(
  client: KafkaClient,
  group: string,
  offsets: readonly PartitionOffset[],
): Promise<void> {
  const { responses } = await client.sendToCoordinator("group", group, offsetCommit(group, offsets));
  for (const { errorCode } of flattened(responses)) check(errorCode, `store the offsets of group '${group}'`);
}
