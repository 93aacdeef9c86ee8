import { SqlError } from "../../common/errors.js";
import { groupBy } from "../../common/group-by.js";
import { columnOf } from "../../data/builders.js";
import { BYTES, type Field } from "../../data/types.js";
import { checkSettings, type Settings } from "../../options/option.js";
import {
  loadMessageFormat,
  MESSAGE_FORMAT_NAMES,
  type Messages,
  type MessageSchema,
} from "../formats/message-format.js";
import { messagesOf } from "../formats/raw/raw-format.js";
import { CONNECTOR } from "../table-options.js";
import { type KafkaClient, withClient } from "./protocol/client.js";
import { EARLIEST, LATEST, type Partition, partitionId } from "./protocol/requests.js";
import {
  clientSettingsOf,
  PROPERTIES,
  PROPERTY_PREFIX,
  refuseUnsupportedProperties,
  SERVERS,
} from "./protocol/settings.js";
import { currentPartitions, offsetsAt, requirePartitions } from "./protocol/topics.js";
import { FORMAT, KEY_FIELDS, KEY_FORMAT, KEY_PREFIX, TOPIC, VALUE_FIELDS } from "./kafka-options.js";
import { withoutPrefix } from "./kafka-table.js";
import { Fetcher } from "./source/fetcher.js";

const SAMPLED_PARTITIONS = 10;
const SAMPLE_PER_PARTITION = 500;
const SAMPLE_BYTES = 16 << 20;
const KEY_COLUMN_PREFIX = "key_";

export interface TopicSummary {
  readonly topic: string;
  readonly partitions: number;
  /** More than its messages where there are transaction markers, or gaps left by compaction. */
  readonly offsets: number;
}

type Inferred = Pick<MessageSchema, "fields" | "options">;

/** Table options from a command line, where Java's properties need no prefix. */
export async function exploringOptions(brokers: string, given: Settings): Promise<Settings> {
  const isProperty = (key: string): boolean => PROPERTIES.some((known) => known.key === PROPERTY_PREFIX + key);
  const entries = Object.entries(given).map(
    ([key, value]) => [isProperty(key) ? PROPERTY_PREFIX + key : key, value] as const,
  );
  const options = { [SERVERS.key]: brokers, ...Object.fromEntries(entries) };
  const ofFormats = (await Promise.all(MESSAGE_FORMAT_NAMES.map(loadMessageFormat))).flatMap(
    (format) => format.options,
  );
  const ofKeys = ofFormats.map((option) => ({ ...option, key: `key.${option.key}` }));
  refuseUnsupportedProperties(options);
  checkSettings(options, [...PROPERTIES, FORMAT, KEY_FORMAT, ...ofFormats, ...ofKeys], "Kafka");
  return options;
}

export async function listTopics(options: Settings, directory: string): Promise<TopicSummary[]> {
  return withClient(await clientSettingsOf(options, directory), async (client) => {
    const spans = await spansOf(client, await client.retry(() => currentPartitions(client, { pattern: ".*" })));
    return [...groupBy(spans, ({ topic }) => topic)].map(([topic, own]) => ({
      topic,
      partitions: own.length,
      offsets: own.reduce((total, { offset, end }) => total + end - offset, 0),
    }));
  });
}

/** The columns and options of a table that reads a topic, guessed from its first messages. */
export async function inferTopicTable(topic: string, given: Settings, directory: string): Promise<Inferred> {
  TOPIC.read({ topic });
  const sample = await withClient(await clientSettingsOf(given, directory), (client) => sampleOf(client, topic));
  if (sample.values.length === 0) throw new SqlError(`Topic '${topic}' has no messages to infer columns from.`);
  const value = await inferPart(sample.values, given, MESSAGE_FORMAT_NAMES);
  const properties = Object.entries(given).filter(([key]) => key.startsWith(PROPERTY_PREFIX));
  const options = { [CONNECTOR.key]: "kafka", [TOPIC.key]: topic, ...Object.fromEntries(properties), ...value.options };
  if (sample.keys.length === 0) return { fields: value.fields, options };

  // Any text would pass for CSV, and a key cannot hold changes.
  const keyFormats = MESSAGE_FORMAT_NAMES.filter((name) => name !== "csv" && !name.startsWith("debezium"));
  const key = await inferPart(sample.keys, withoutPrefix(given, "key."), keyFormats);
  let prefix = KEY_COLUMN_PREFIX;
  while (value.fields.some(({ name }) => name.startsWith(prefix))) prefix = `_${prefix}`;
  const keyFields = key.fields.map(({ name, type }): Field => ({ name: prefix + name, type }));
  const keyOptions = {
    ...Object.fromEntries(Object.entries(key.options).map(([name, text]) => [`key.${name}`, text])),
    [KEY_FIELDS.key]: keyFields.map(({ name }) => name).join(";"),
    [KEY_PREFIX.key]: prefix,
    [VALUE_FIELDS.key]: "EXCEPT_KEY",
  };
  return { fields: [...keyFields, ...value.fields], options: { ...options, ...keyOptions } };
}

/** The first format that fits, unless the options name one. */
async function inferPart(
  sample: readonly Uint8Array[],
  given: Settings,
  candidates: readonly string[],
): Promise<Inferred> {
  const chosen = FORMAT.read(given);
  const messages = messagesOf(columnOf(BYTES, sample), sample.length);
  for (const name of chosen === undefined ? candidates : [chosen]) {
    const own = Object.fromEntries(Object.entries(given).filter(([key]) => key.startsWith(`${name}.`)));
    const inferred = await (await loadMessageFormat(name)).infer?.(messages, own);
    if (inferred?.fields.length)
      return { fields: inferred.fields, options: { [FORMAT.key]: name, ...own, ...inferred.options } };
  }
  throw new SqlError(`No columns can be inferred from the topic's messages in the format '${chosen}'.`);
}

async function spansOf(
  client: KafkaClient,
  partitions: readonly Partition[],
): Promise<(Partition & { offset: number; end: number })[]> {
  const [firsts, ends] = await client.retry(async () => [
    await offsetsAt(client, partitions, EARLIEST),
    await offsetsAt(client, partitions, LATEST),
  ]);
  return partitions.map((partition) => ({
    ...partition,
    offset: firsts.get(partitionId(partition)) ?? 0,
    end: ends.get(partitionId(partition)) ?? 0,
  }));
}

async function sampleOf(client: KafkaClient, topic: string): Promise<{ keys: Uint8Array[]; values: Uint8Array[] }> {
  const spans = await spansOf(client, await requirePartitions(client, { topics: [topic] }));
  const [keys, values]: Uint8Array[][] = [[], []];
  let bytes = 0;
  const take = ({ bytes: all, starts, ends }: Messages, row: number, into: Uint8Array[]): void => {
    if (starts[row] >= 0) into.push(all.slice(starts[row], ends[row]));
    bytes += ends[row] - starts[row];
  };
  for (const span of spans.filter(({ offset, end }) => offset < end).slice(0, SAMPLED_PARTITIONS)) {
    const wanted = values.length + SAMPLE_PER_PARTITION;
    const isFull = (): boolean => values.length >= wanted || bytes >= SAMPLE_BYTES;
    const fetcher = new Fetcher(client, "earliest", { warn: () => undefined, count: () => undefined });
    fetcher.add([span]);
    for await (const event of fetcher.events(false)) {
      for (let row = 0; event.kind === "records" && row < event.records.values.length && !isFull(); row++) {
        if (event.records.values.starts[row] >= 0) take(event.records.keys, row, keys);
        take(event.records.values, row, values);
      }
      if (isFull() || event.kind === "caught-up") break;
    }
  }
  return { keys, values };
}
