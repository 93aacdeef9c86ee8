import { SqlError } from "../../../common/errors.js";
import { flag, integer, oneOf, text } from "../../../options/kinds.js";
import { option, type Option, type OptionKind, type Settings, unsetOption } from "../../../options/option.js";
import { type Codec, CODECS } from "../records/codecs.js";
import type { Login } from "./kafkajs.js";
import { loginOf, SECURITY_PROPERTIES, tlsOf } from "./security.js";

export type Address = { readonly host: string; readonly port: number };

export type TlsSettings = {
  readonly checksHost: boolean;
  readonly minVersion: "TLSv1.2" | "TLSv1.3";
  readonly maxVersion: "TLSv1.2" | "TLSv1.3";
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  /** A PKCS#12 file, in base 64. */
  readonly pfx?: string;
  readonly passphrase?: string;
};

export type FetchSettings = {
  readonly committed: boolean;
  readonly maxWaitMs: number;
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly partitionBytes: number;
};

export type ProduceSettings = {
  readonly codec: Codec;
  readonly acks: number;
  readonly idempotent: boolean;
  readonly batchBytes: number;
  readonly bufferBytes: number;
  readonly messageBytes: number;
  readonly deliveryTimeoutMs: number;
  readonly transactionTimeoutMs: number;
};

/** What Java's client properties come to, as JSON. It holds secrets. */
export type ClientSettings = {
  readonly servers: readonly Address[];
  readonly clientId: string;
  readonly tls: TlsSettings | null;
  readonly login: Login | null;
  readonly connectTimeoutMs: number;
  readonly requestTimeoutMs: number;
  readonly apiTimeoutMs: number;
  readonly metadataAgeMs: number;
  readonly createsTopics: boolean;
  readonly fetch: FetchSettings;
  readonly produce: ProduceSettings;
};

export const PROPERTY_PREFIX = "properties.";

const addresses: OptionKind<Address[]> = {
  expected: "HOST:PORT, or several separated by commas",
  parse(value) {
    const parts = value
      .split(",")
      .map((part) => /^(?:\w+:\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(part.trim()));
    const servers = parts.map((match) => ({ host: match?.[1] ?? match?.[2] ?? "", port: Number(match?.[3]) }));
    return servers.every(({ port }) => port > 0 && port < 65536) ? servers : undefined;
  },
};

const positive = integer(1, 2 ** 30);
const known: Option<unknown>[] = [];

function property<T extends NonNullable<unknown>>(
  name: string,
  kind: OptionKind<T>,
  fallback: string | number,
  meaning: string,
): Option<T> {
  const defined = option(PROPERTY_PREFIX + name, kind, String(fallback), meaning);
  known.push(defined);
  return defined;
}

export const SERVERS = unsetOption("properties.bootstrap.servers", addresses, "Some of the cluster's brokers.");
export const GROUP_ID = unsetOption("properties.group.id", text, "The group whose offsets are read and stored.");
export const OFFSET_RESET = property(
  "auto.offset.reset",
  oneOf("earliest", "latest", "none"),
  "none",
  "Where to go on without a valid offset.",
);
export const TRANSACTION_TIMEOUT = property(
  "transaction.timeout.ms",
  integer(1, 2 ** 31 - 1),
  900_000,
  "When the broker aborts a transaction.",
);
export const MESSAGE_BYTES = property(
  "max.request.size",
  integer(1, 64 << 20),
  1 << 20,
  "The largest message to send.",
);
const CLIENT_ID = property("client.id", text, "weir", "The name in the broker's logs and quotas.");
const CONNECT_TIMEOUT = property(
  "socket.connection.setup.timeout.ms",
  positive,
  8000,
  "For connecting and logging in.",
);
const REQUEST_TIMEOUT = property("request.timeout.ms", positive, 30_000, "For one answer.");
const API_TIMEOUT = property("default.api.timeout.ms", positive, 60_000, "How long a batch tries to read or commit.");
const METADATA_AGE = property("metadata.max.age.ms", positive, 300_000, "How often a sink looks for new partitions.");
const CREATES_TOPICS = property(
  "allow.auto.create.topics",
  flag,
  "false",
  "Asks the broker to create a missing topic.",
);
const ISOLATION = property(
  "isolation.level",
  oneOf("read_committed", "read_uncommitted"),
  "read_committed",
  "Which transactions are read.",
);
const FETCH_WAIT = property("fetch.max.wait.ms", positive, 500, "How long a fetch waits for data.");
const FETCH_MIN = property("fetch.min.bytes", positive, 1, "How much data a fetch waits for.");
const FETCH_MAX = property("fetch.max.bytes", positive, 8 << 20, "The size of a fetch from one broker.");
const PARTITION_MAX = property("max.partition.fetch.bytes", positive, 1 << 20, "A partition's share of a fetch.");
const CODEC = property("compression.type", oneOf(...CODECS), "none", "How batches are compressed.");
const ACKS = property("acks", oneOf("all", "-1", "1"), "all", "Which replicas must have a batch.");
const IDEMPOTENCE = property("enable.idempotence", flag, "true", "Lets the broker drop a batch that is sent twice.");
const BATCH_BYTES = property("batch.size", integer(0, 64 << 20), 256 << 10, "The size of a batch, before compression.");
const BUFFER_BYTES = property("buffer.memory", positive, 8 << 20, "How much may wait to be sent.");
const DELIVERY_TIMEOUT = property("delivery.timeout.ms", integer(1), 120_000, "How long a writer keeps trying.");

/** They tune parts of the Java client that Weir does not have, and cannot change a result. */
const WITHOUT_EFFECT = `auto.commit.interval.ms check.crcs client.dns.lookup client.id.prefix client.rack
  connections.max.idle.ms enable.auto.commit heartbeat.interval.ms linger.ms max.block.ms
  max.in.flight.requests.per.connection max.poll.interval.ms max.poll.records partition.assignment.strategy
  receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms register.consumer.metrics register.producer.metrics
  retries retry.backoff.max.ms retry.backoff.ms send.buffer.bytes session.timeout.ms
  socket.connection.setup.timeout.max.ms`
  .split(/\s+/)
  .map((name) => unsetOption(PROPERTY_PREFIX + name, text, "Has no effect."));

const UNSUPPORTED =
  /^properties\.(sasl\.(kerberos|oauthbearer|login|client)\..*|.*\.class(es)?|(key|value)\.(de)?serializer|ssl\.(provider|cipher\.suites|\w+manager\.algorithm)|security\.providers|metric\.reporters|transactional\.id|group\.(instance\.id|protocol))$/;

export const PROPERTIES: readonly Option<unknown>[] = [
  SERVERS,
  GROUP_ID,
  ...known,
  ...SECURITY_PROPERTIES,
  ...WITHOUT_EFFECT,
];

export function refuseUnsupportedProperties(options: Settings): void {
  const key = Object.keys(options).find((name) => UNSUPPORTED.test(name));
  if (key !== undefined)
    throw new SqlError(`Option '${key}' is for Kafka's Java client, and Weir does not support it.`);
}

export function warnOfIdleProperties(options: Settings, context: { warn(message: string): void }): void {
  for (const { key } of WITHOUT_EFFECT)
    if (Object.hasOwn(options, key)) context.warn(`Option '${key}' has no effect in Weir.`);
}

/** Reads the files that the options name, whose paths start from `directory`. */
export async function clientSettingsOf(options: Settings, directory: string): Promise<ClientSettings> {
  const servers = SERVERS.read(options);
  if (servers === undefined) throw new SqlError(`A Kafka table needs the option '${SERVERS.key}'.`);
  const acks = ACKS.read(options) === "1" ? 1 : -1;
  return {
    servers,
    clientId: CLIENT_ID.read(options),
    tls: await tlsOf(options, directory),
    login: loginOf(options),
    connectTimeoutMs: CONNECT_TIMEOUT.read(options),
    requestTimeoutMs: REQUEST_TIMEOUT.read(options),
    apiTimeoutMs: API_TIMEOUT.read(options),
    metadataAgeMs: METADATA_AGE.read(options),
    createsTopics: CREATES_TOPICS.read(options),
    fetch: {
      committed: ISOLATION.read(options) === "read_committed",
      maxWaitMs: FETCH_WAIT.read(options),
      minBytes: FETCH_MIN.read(options),
      maxBytes: FETCH_MAX.read(options),
      partitionBytes: PARTITION_MAX.read(options),
    },
    produce: {
      codec: CODEC.read(options),
      acks,
      idempotent: IDEMPOTENCE.read(options) && acks === -1,
      batchBytes: BATCH_BYTES.read(options),
      bufferBytes: BUFFER_BYTES.read(options),
      messageBytes: MESSAGE_BYTES.read(options),
      deliveryTimeoutMs: DELIVERY_TIMEOUT.read(options),
      transactionTimeoutMs: TRANSACTION_TIMEOUT.read(options),
    },
  };
}
