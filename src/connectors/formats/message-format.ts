import { DataError, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { Batch } from "../../data/batch.js";
import type { ChangelogMode } from "../../data/row-kind.js";
import type { Field, SqlType } from "../../data/types.js";
import type { Option, Settings } from "../../options/option.js";
import type { StreamContext } from "../stream-connector.js";

/** How rows are laid out in the keys or the values of messages. */
export interface MessageFormat {
  /** Their keys start with the format's name. The connector adds and strips prefixes such as `value.`. */
  readonly options: readonly Option<unknown>[];
  /** Unless it is `insert-only`, batches end with a column of row kinds, both ways. */
  readonly changelog: Exclude<ChangelogMode, "upsert">;
  /** What a decoder can give besides the fields, by key, such as `source.table`. */
  readonly metadata?: ReadonlyMap<string, SqlType>;
  /** Refuses types and combinations of options that the format cannot handle. */
  check(schema: MessageSchema, use: "read" | "write"): void;
  /** The fields of sampled messages, none of them null, and the options that read them. `null` if they do not fit. */
  infer?(messages: Messages, options: Settings): Awaitable<Pick<MessageSchema, "fields" | "options"> | null>;
  decoder(schema: MessageSchema, request: MessageRequest, context: MessageContext): MessageDecoder;
  encoder(schema: MessageSchema, context: MessageContext): MessageEncoder;
}

type Awaitable<T> = T | Promise<T>;

export interface MessageSchema {
  /** What the messages themselves hold: no metadata. */
  readonly fields: readonly (Field & { readonly nullable?: boolean })[];
  readonly options: Settings;
  /** What a schema registry files them under by default, such as `orders-value`. Unset with several topics. */
  readonly subject?: string;
}

export interface MessageRequest {
  /** The positions, among the schema's fields, of the first columns of each batch. There may be none. */
  readonly fields: readonly number[];
  /** The keys of the metadata columns that follow them. */
  readonly metadata: readonly string[];
}

export type MessageContext = Pick<StreamContext, "warn" | "count" | "signal">;

/**
 * Message `i` is `bytes[starts[i]]` up to `bytes[ends[i]]`. A null message, or tombstone, has -1 for both. Other data may
 * lie between messages, and nobody may change the bytes.
 */
export interface Messages {
  readonly length: number;
  readonly bytes: Uint8Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Throws a `MessageError` for a bad message. A null one gives no row, except in `raw`. Calls never overlap. */
export type MessageDecoder = (messages: Messages) => Awaitable<DecodedRows>;

export interface DecodedRows {
  readonly batch: Batch;
  /** The message that each row came from, never decreasing. `null` when every message gave exactly one row. */
  readonly origins: Int32Array | null;
}

/** Takes the schema's fields, and gives one message per row, whose bytes stay valid. Calls never overlap. */
export type MessageEncoder = (batch: Batch) => Awaitable<Messages>;

/** Says what is wrong with a message. The connector adds where it lies. */
export class MessageError extends DataError {
  constructor(
    message: string,
    /** Its position among those that the decoder was given. */
    readonly index: number,
  ) {
    super(message);
  }
}

/** In the order in which inference tries them. */
const FORMATS = new Map<string, () => Promise<{ format: MessageFormat }>>([
  ["avro", () => import("./avro/avro-format.js")],
  ["avro-confluent", () => import("./avro/confluent-format.js")],
  ["debezium-json", () => import("./debezium/debezium-messages.js")],
  ["json", () => import("./json/json-messages.js")],
  ["csv", () => import("./csv/csv-messages.js")],
  ["raw", () => import("./raw/raw-format.js")],
]);

export const MESSAGE_FORMAT_NAMES: readonly string[] = [...FORMATS.keys()];

export async function loadMessageFormat(name: string): Promise<MessageFormat> {
  const load = FORMATS.get(name);
  if (load !== undefined) return (await load()).format;
  const advice = didYouMean(name, MESSAGE_FORMAT_NAMES) || ` There are: ${MESSAGE_FORMAT_NAMES.join(", ")}.`;
  throw new SqlError(`Unknown format '${name}' for messages.${advice}`);
}
