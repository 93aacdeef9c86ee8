import { durationMs, integer, oneOf, text } from "../../options/kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "../../options/option.js";

const names: OptionKind<string[]> = {
  expected: "names separated by semicolons",
  parse(value) {
    const parts = value.split(";").map((name) => name.trim());
    return parts.includes("") ? undefined : [...new Set(parts)];
  },
};

const topics: OptionKind<string[]> = {
  expected: "names of letters, digits, '.', '_' and '-', separated by semicolons",
  parse: (value) =>
    names.parse(value)?.every((name) => /^[\w.-]{1,249}$/.test(name)) ? names.parse(value) : undefined,
};

const pattern: OptionKind<string> = {
  expected: "a regular expression",
  parse(value) {
    try {
      new RegExp(value);
      return value;
    } catch {
      return undefined;
    }
  },
};

const offsets: OptionKind<ReadonlyMap<number, number>> = {
  expected: "offsets such as 'partition:0,offset:42;partition:1,offset:7'",
  parse(value) {
    const pairs = value
      .replace(/\s/g, "")
      .replace(/;$/, "")
      .split(";")
      .map((pair) => /^partition:(\d{1,9}),offset:(\d{1,15})$/.exec(pair));
    return pairs.every((pair) => pair !== null)
      ? new Map(pairs.map(([, at, offset]) => [Number(at), Number(offset)]))
      : undefined;
  },
};

const MODES = ["latest-offset", "group-offsets", "timestamp", "specific-offsets"] as const;
const guarantees = oneOf("at-least-once", "exactly-once", "none");

export const TOPIC = unsetOption("topic", topics, "The topics.");
export const TOPIC_PATTERN = unsetOption("topic-pattern", pattern, "What the whole name of a topic must match.");
export const FORMAT = unsetOption("format", text, "The format of values.");
export const VALUE_FORMAT = unsetOption("value.format", text, "The same, with options that start with 'value.'.");
export const KEY_FORMAT = unsetOption("key.format", text, "The format of keys.");
export const KEY_FIELDS = unsetOption("key.fields", names, "The columns of the key.");
export const KEY_PREFIX = option(
  "key.fields-prefix",
  text,
  "",
  "What key columns start with, but the key's fields do not.",
);
export const VALUE_FIELDS = option(
  "value.fields-include",
  oneOf("ALL", "EXCEPT_KEY"),
  "ALL",
  "The columns of the value.",
);

export const STARTUP = {
  mode: unsetOption("scan.startup.mode", oneOf("earliest-offset", ...MODES), "Where reading starts."),
  offsets: unsetOption("scan.startup.specific-offsets", offsets, "The first offsets to read."),
  time: unsetOption("scan.startup.timestamp-millis", integer(0), "The first time to read."),
};

export const BOUND = {
  mode: option("scan.bounded.mode", oneOf("unbounded", ...MODES), "unbounded", "Where reading ends."),
  offsets: unsetOption("scan.bounded.specific-offsets", offsets, "The first offsets not to read."),
  time: unsetOption("scan.bounded.timestamp-millis", integer(0), "The first time not to read."),
};

export const DISCOVERY = option(
  "scan.topic-partition-discovery.interval",
  durationMs,
  "5 min",
  "How often to look for new partitions.",
);
export const PARTITIONER = option(
  "sink.partitioner",
  oneOf("default", "fixed", "round-robin"),
  "default",
  "Which partition gets a row.",
);
export const GUARANTEE = unsetOption("sink.delivery-guarantee", guarantees, "What a restart may do to the output.");
export const SEMANTIC = option("sink.semantic", guarantees, "at-least-once", "The older name of the same.");
export const ID_PREFIX = option("sink.transactional-id-prefix", text, "weir", "What transactional ids start with.");
const NAMING = option(
  "sink.transaction-naming-strategy",
  oneOf("INCREMENTING"),
  "INCREMENTING",
  "Each transaction has a new id.",
);
export const BUFFER_ROWS = option(
  "sink.buffer-flush.max-rows",
  integer(0),
  "0",
  "How many keys may wait for a later row.",
);
export const BUFFER_INTERVAL = option("sink.buffer-flush.interval", durationMs, "0", "How long they may wait.");

const COMMON: readonly Option<unknown>[] = [
  ...[TOPIC, TOPIC_PATTERN, VALUE_FORMAT, KEY_FORMAT, KEY_PREFIX, VALUE_FIELDS],
  ...[...Object.values(BOUND), DISCOVERY, GUARANTEE, ID_PREFIX, NAMING],
];

export const KAFKA_OPTIONS = [...COMMON, FORMAT, KEY_FIELDS, ...Object.values(STARTUP), PARTITIONER, SEMANTIC];
export const UPSERT_OPTIONS = [...COMMON, BUFFER_ROWS, BUFFER_INTERVAL];
