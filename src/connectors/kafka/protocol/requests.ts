// The requests that Weir sends, each in one version that Kafka 2.3 to 4.x all accept. 64-bit numbers come as text.
import { groupBy } from "../../../common/group-by.js";
import type { AbortedTransaction } from "../records/read-batches.js";
import { builtInCall, type Call, Decoder, Encoder } from "./kafkajs.js";
import type { Address, FetchSettings } from "./settings.js";

export interface Partition {
  readonly topic: string;
  readonly partition: number;
}

/** As Kafka's tools print it. */
export const partitionId = ({ topic, partition }: Partition): string => `${topic}-${partition}`;

export const describePartition = ({ topic, partition }: Partition): string =>
  `partition ${partition} of topic '${topic}'`;

type ByTopic<Entry> = { topic: string; partitions: Entry[] }[];
export type Outcome = Partition & { readonly errorCode: number };

function byTopic<Entry extends Partition>(entries: readonly Entry[]): ByTopic<Entry> {
  return [...groupBy(entries, ({ topic }) => topic)].map(([topic, partitions]) => ({ topic, partitions }));
}

/** One entry per partition, from an answer that groups them by topic. */
export function flattened<Entry>(topics: ByTopic<Entry>): (Entry & { topic: string })[] {
  return topics.flatMap(({ topic, partitions }) => partitions.map((entry) => ({ ...entry, topic })));
}

export interface Metadata {
  readonly brokers: readonly (Address & { nodeId: number })[];
  readonly topicMetadata: readonly {
    topic: string;
    topicErrorCode: number;
    isInternal: boolean;
    partitionMetadata: readonly { partitionId: number; leader: number }[];
  }[];
}

/** No topics means all. */
export function metadata(topics: readonly string[], allowAutoTopicCreation: boolean): Call<Metadata> {
  return builtInCall("metadata", 6, { topics, allowAutoTopicCreation });
}

type Offsets = { responses: ByTopic<{ partition: number; errorCode: number; offset: string }>; errorCode?: number };

export const EARLIEST = -2;
export const LATEST = -1;

export function listOffsets(partitions: readonly Partition[], timestamp: number, committed: boolean): Call<Offsets> {
  const topics = byTopic(partitions.map(({ topic, partition }) => ({ topic, partition, timestamp })));
  return builtInCall("listOffsets", 3, { replicaId: -1, isolationLevel: Number(committed), topics });
}

export function offsetFetch(groupId: string, partitions: readonly Partition[]): Call<Offsets> {
  return builtInCall("offsetFetch", 4, { groupId, topics: byTopic(partitions) });
}

export type PartitionOffset = Partition & { readonly offset: number };

/** From outside the group, which the broker allows while the group has no members. */
export function offsetCommit(
  groupId: string,
  offsets: readonly PartitionOffset[],
): Call<{ responses: ByTopic<Outcome> }> {
  return builtInCall("offsetCommit", 5, { groupId, groupGenerationId: -1, memberId: "", topics: byTopic(offsets) });
}

export type CoordinatorKind = "group" | "transaction";

export function findCoordinator(kind: CoordinatorKind, id: string): Call<{ errorCode: number; coordinator: Address }> {
  return builtInCall("findCoordinator", 2, { groupId: id, coordinatorType: Number(kind === "transaction") });
}

export function initProducerId(
  transactionalId: string | null,
  transactionTimeout: number,
): Call<{ errorCode: number; producerId: string; producerEpoch: number }> {
  return builtInCall("initProducerId", 1, { transactionalId, transactionTimeout });
}

export type ProducerIdentity = {
  readonly transactionalId: string | null;
  readonly producerId: string;
  readonly producerEpoch: number;
};

export function addPartitionsToTxn(
  producer: ProducerIdentity,
  partitions: readonly Partition[],
): Call<{ errors: { topic: string; partitionErrors: { partition: number; errorCode: number }[] }[] }> {
  const topics = byTopic(partitions).map((group) => ({
    ...group,
    partitions: group.partitions.map((entry) => entry.partition),
  }));
  return builtInCall("addPartitionsToTxn", 1, { ...producer, topics });
}

export function commitTxn(producer: ProducerIdentity): Call<{ errorCode: number }> {
  return builtInCall("endTxn", 1, { ...producer, transactionResult: true });
}

/** The ids of the open transactions that one broker coordinates. It needs Kafka 3.0. */
export function listOpenTransactions(): Call<{ errorCode: number; ids: string[] }> {
  // This version is a flexible one: arrays count from 1, and both headers and each entry end with tagged fields.
  const encode = (): Encoder =>
    new Encoder().writeUVarInt(0).writeUVarInt(2).writeUVarIntString("Ongoing").writeUVarInt(1).writeUVarInt(0);
  return {
    request: { apiKey: 66, apiVersion: 0, apiName: "ListTransactions", encode },
    decode(payload) {
      const decoder = new Decoder(payload);
      const array = <T>(read: () => T): T[] => Array.from({ length: decoder.readUVarInt() - 1 }, read);
      const skipTags = (): void => {
        for (let left = decoder.readUVarInt(); left > 0; left--)
          decoder.forward((decoder.readUVarInt(), decoder.readUVarInt()));
      };
      skipTags();
      decoder.readInt32();
      const errorCode = decoder.readInt16();
      array(() => decoder.readUVarIntString());
      const ids = array(() => {
        const [id] = [decoder.readUVarIntString(), decoder.readInt64(), decoder.readUVarIntString(), skipTags()];
        return id;
      });
      return { errorCode, ids };
    },
  };
}

export interface Fetched extends Outcome {
  /** The end of what may be read at the fetch's isolation level. */
  readonly available: number;
  readonly aborted: readonly AbortedTransaction[];
  readonly data: Buffer;
}

interface Answers<Entry> {
  readonly partitions: readonly Entry[];
  /** Kept to by kafkajs, before the connection's next request. */
  readonly clientSideThrottleTime: number;
}

export function fetch(
  positions: readonly PartitionOffset[],
  settings: FetchSettings,
): Call<Answers<Fetched> & { errorCode: number }> {
  const { committed, maxWaitMs, minBytes, maxBytes, partitionBytes } = settings;
  const topics = byTopic(
    positions.map(({ topic, partition, offset }) => ({
      topic,
      partition,
      fetchOffset: offset,
      maxBytes: partitionBytes,
    })),
  );
  const fields = {
    replicaId: -1,
    isolationLevel: Number(committed),
    maxWaitTime: maxWaitMs,
    minBytes,
    maxBytes,
    topics,
  };
  return {
    request: builtInCall("fetch", 11, { ...fields, sessionId: 0, sessionEpoch: -1, forgottenTopics: [], rackId: "" })
      .request,
    decode(payload) {
      const decoder = new Decoder(payload);
      const [clientSideThrottleTime, errorCode] = [decoder.readInt32(), decoder.readInt16(), decoder.readInt32()];
      const partitions = readOutcomes(decoder, () => {
        const [highWatermark, lastStable] = [readNumber(decoder), readNumber(decoder), readNumber(decoder)];
        const aborted = decoder.readArray(() => ({
          producerId: BigInt(decoder.readInt64().toString()),
          firstOffset: readNumber(decoder),
        }));
        decoder.readInt32();
        return {
          available: committed ? lastStable : highWatermark,
          aborted,
          data: decoder.readBytes() ?? Buffer.alloc(0),
        };
      });
      return { clientSideThrottleTime, errorCode, partitions };
    },
  };
}

export function produce(
  batches: readonly (Partition & { readonly data: Buffer })[],
  { transactionalId, acks, timeoutMs }: { transactionalId: string | null; acks: number; timeoutMs: number },
): Call<Answers<Outcome & { baseOffset: number }>> {
  const encode = (): Encoder => {
    const topics = byTopic(batches);
    const encoder = new Encoder()
      .writeString(transactionalId)
      .writeInt16(acks)
      .writeInt32(timeoutMs)
      .writeInt32(topics.length);
    for (const { topic, partitions } of topics) {
      encoder.writeString(topic).writeInt32(partitions.length);
      for (const { partition, data } of partitions) encoder.writeInt32(partition).writeBytes(data);
    }
    return encoder;
  };
  return {
    request: { apiKey: 0, apiVersion: 7, apiName: "Produce", encode },
    decode(payload) {
      const decoder = new Decoder(payload);
      const partitions = readOutcomes(decoder, () => {
        const [baseOffset] = [readNumber(decoder), readNumber(decoder), readNumber(decoder)];
        return { baseOffset };
      });
      return { partitions, clientSideThrottleTime: decoder.readInt32() };
    },
  };
}

function readOutcomes<Rest>(decoder: Decoder, readRest: () => Rest): (Outcome & Rest)[] {
  const topics = decoder.readArray(() => ({
    topic: decoder.readString(),
    partitions: decoder.readArray(() => ({
      partition: decoder.readInt32(),
      errorCode: decoder.readInt16(),
      ...readRest(),
    })),
  }));
  return flattened(topics);
}

const readNumber = (decoder: Decoder): number => Number(decoder.readInt64().toString());
