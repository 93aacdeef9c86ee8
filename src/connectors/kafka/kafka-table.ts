import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { ChangelogMode } from "../../data/row-kind.js";
import { quoteName } from "../../data/types.js";
import { type Option, type Settings, unsetOption } from "../../options/option.js";
import { fieldFinder } from "../columns/convert.js";
import type { ConnectorTable } from "../connector.js";
import { loadMessageFormat, type MessageFormat, type MessageSchema } from "../formats/message-format.js";
import { CONNECTOR } from "../table-options.js";
import { PROPERTIES, refuseUnsupportedProperties } from "./protocol/settings.js";
import type { Subscription } from "./protocol/topics.js";
import {
  FORMAT,
  KAFKA_OPTIONS,
  KEY_FIELDS,
  KEY_FORMAT,
  KEY_PREFIX,
  TOPIC,
  TOPIC_PATTERN,
  UPSERT_OPTIONS,
  VALUE_FIELDS,
  VALUE_FORMAT,
} from "./kafka-options.js";
import { checkMetadata } from "./metadata.js";

/** The key or the value of a table's messages. */
export interface MessagePart {
  readonly name: "key" | "value";
  readonly format: MessageFormat;
  readonly schema: MessageSchema;
  /** The position in the table of each of the schema's fields. */
  readonly columns: readonly number[];
}

/** A table sorted into what its messages' keys, values and metadata hold. */
export interface KafkaTable extends ConnectorTable {
  readonly subscription: Subscription;
  readonly changelog: ChangelogMode;
  readonly key: MessagePart | null;
  readonly value: MessagePart;
}

/** Where the options of a part's format are found. */
interface FormatChoice {
  readonly format: MessageFormat;
  readonly prefix: "" | "key." | "value.";
}

const isUpsert = ({ options }: ConnectorTable): boolean => CONNECTOR.read(options) === "upsert-kafka";

export async function optionsOf(table: ConnectorTable): Promise<Option<unknown>[]> {
  refuseUnsupportedProperties(table.options);
  const { key, value } = await formatsOf(table);
  const ofFormats = [...(key === null ? [] : [key]), value].flatMap(({ format, prefix }) =>
    format.options.map((inner) => unsetOption(prefix + inner.key, inner.kind, inner.description)),
  );
  return [...(isUpsert(table) ? UPSERT_OPTIONS : KAFKA_OPTIONS), ...PROPERTIES, ...ofFormats];
}

export async function kafkaTableOf(table: ConnectorTable, use: "read" | "write"): Promise<KafkaTable> {
  const subscription = subscriptionOf(table);
  const formats = await formatsOf(table);
  const keyColumns = keyColumnsOf(table, formats.key !== null);
  const keyPrefix = KEY_PREFIX.read(table.options);
  const exceptKey = VALUE_FIELDS.read(table.options) === "EXCEPT_KEY";
  if (keyPrefix !== "" && !exceptKey)
    throw new SqlError(`Option '${KEY_PREFIX.key}' needs '${VALUE_FIELDS.key}' = 'EXCEPT_KEY'.`);
  const valueColumns = physicalColumns(table).filter((index) => !(exceptKey && keyColumns.includes(index)));

  const part = (
    name: MessagePart["name"],
    { format, prefix }: FormatChoice,
    columns: number[],
    strip: string,
  ): MessagePart => {
    const fields = columns.map((index) => {
      const column = table.columns[index];
      if (column.name.startsWith(strip)) return { ...column, name: column.name.slice(strip.length) };
      throw new SqlError(`Key column ${quoteName(column.name)} must start with '${strip}', the '${KEY_PREFIX.key}'.`);
    });
    const topic = soleTopic(subscription);
    const schema = { fields, options: withoutPrefix(table.options, prefix), subject: topic && `${topic}-${name}` };
    format.check(schema, use);
    return { name, format, schema, columns };
  };
  const key = formats.key && part("key", formats.key, keyColumns, keyPrefix);
  const value = part("value", formats.value, valueColumns, "");
  checkMetadata(table.columns, value.format, use);
  return { ...table, subscription, changelog: changelogOf(table, key, value), key, value };
}

export function soleTopic(subscription: Subscription): string | undefined {
  return "topics" in subscription && subscription.topics.length === 1 ? subscription.topics[0] : undefined;
}

function subscriptionOf({ name, options }: ConnectorTable): Subscription {
  const [topics, pattern] = [TOPIC.read(options), TOPIC_PATTERN.read(options)];
  if (topics !== undefined && pattern === undefined) return { topics };
  if (pattern !== undefined && topics === undefined) return { pattern };
  throw new SqlError(`Table ${name} needs exactly one of the options '${TOPIC.key}' and '${TOPIC_PATTERN.key}'.`);
}

async function formatsOf(table: ConnectorTable): Promise<{ key: FormatChoice | null; value: FormatChoice }> {
  const [plain, prefixed, key] = [FORMAT, VALUE_FORMAT, KEY_FORMAT].map((option) => option.read(table.options));
  if (isUpsert(table) && (key === undefined || prefixed === undefined)) {
    throw new SqlError(`Table ${table.name} needs the options '${KEY_FORMAT.key}' and '${VALUE_FORMAT.key}'.`);
  }
  const value = plain ?? prefixed;
  if (value === undefined || (plain !== undefined && prefixed !== undefined)) {
    throw new SqlError(
      `Table ${table.name} needs exactly one of the options '${FORMAT.key}' and '${VALUE_FORMAT.key}'.`,
    );
  }
  return {
    key: key === undefined ? null : { format: await loadMessageFormat(key), prefix: "key." },
    value: { format: await loadMessageFormat(value), prefix: plain === undefined ? "value." : "" },
  };
}

function physicalColumns({ columns }: ConnectorTable): number[] {
  return columns.flatMap(({ metadataKey }, index) => (metadataKey === undefined ? [index] : []));
}

function keyColumnsOf(table: ConnectorTable, hasFormat: boolean): number[] {
  const names = (isUpsert(table) ? table.primaryKey : KEY_FIELDS.read(table.options)) ?? [];
  if (isUpsert(table) && names.length === 0) {
    throw new SqlError(`The upsert-kafka table ${table.name} needs a PRIMARY KEY (…) NOT ENFORCED.`);
  }
  if (hasFormat !== names.length > 0)
    throw new SqlError(`Options '${KEY_FORMAT.key}' and '${KEY_FIELDS.key}' need each other.`);
  const physical = physicalColumns(table);
  const columns = physical.map((index) => table.columns[index]);
  const find = fieldFinder(columns);
  return names.map((name) => {
    if (find(name) >= 0) return physical[find(name)];
    const advice = didYouMean(
      name,
      columns.map((column) => column.name),
    );
    throw new SqlError(
      `Option '${KEY_FIELDS.key}' names '${name}', which is not a physical column of ${table.name}.${advice}`,
    );
  });
}

function changelogOf(table: ConnectorTable, key: MessagePart | null, value: MessagePart): ChangelogMode {
  for (const part of isUpsert(table) ? [key, value] : [key]) {
    if (part === null || part.format.changelog === "insert-only") continue;
    throw new SqlError(`The ${part.name} format of table ${table.name} must hold plain rows, not changes.`);
  }
  if (isUpsert(table)) return "upsert";
  if (value.format.changelog !== "insert-only" || !table.primaryKey?.length) return value.format.changelog;
  throw new SqlError(
    `Table ${table.name} cannot have a PRIMARY KEY: its messages only insert rows. ` +
      "Use 'connector' = 'upsert-kafka' to keep one row per key.",
  );
}

export function withoutPrefix(options: Settings, prefix: string): Settings {
  const own = Object.entries(options).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(prefix.length), value]));
}
