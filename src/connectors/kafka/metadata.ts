import { DataError, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { Column } from "../../data/batch.js";
import { columnOf } from "../../data/builders.js";
import type { Exact } from "../../data/exact.js";
import { readValue } from "../../data/read.js";
import { msOf, nanosOf, ticksOf } from "../../data/time/ticks.js";
import { timeZoneNamed, toInstant, toLocal } from "../../data/time/zones.js";
import {
  arrayOf,
  BIGINT,
  BYTES,
  INT,
  isTimestamp,
  mapOf,
  quoteName,
  rowOf,
  type SqlType,
  STRING,
  timestampLtz,
  typeName,
} from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { constantColumn } from "../columns/constant.js";
import { type Converter, converter } from "../columns/convert.js";
import type { ConnectorColumn } from "../connector.js";
import type { MessageFormat } from "../formats/message-format.js";
import type { Partition } from "./protocol/requests.js";
import { AT, ATTRIBUTE } from "./records/batch-layout.js";
import { has, headersOf, type Records } from "./records/read-batches.js";

interface Metadata {
  readonly type: SqlType;
  readonly writable: boolean;
  /** One value per message. */
  read(records: Records, partition: Partition): Column;
}

/** What comes before the keys of the value format's metadata. */
export const VALUE_METADATA = "value.";

const numbers = (values: Float64Array): Column => ({ encoding: "number", validity: null, values });

function computed(type: SqlType, writable: boolean, valueOf: (records: Records, row: number) => Value): Metadata {
  return {
    type,
    writable,
    read: (records) =>
      columnOf(
        type,
        records.batches.map((_, row) => valueOf(records, row)),
      ),
  };
}

function constant(type: SqlType, writable: boolean, field: keyof Partition): Metadata {
  return { type, writable, read: ({ offsets }, partition) => constantColumn(type, partition[field], offsets.length) };
}

const HEADER = rowOf([
  { name: "key", type: STRING },
  { name: "value", type: BYTES },
]);

export const METADATA: ReadonlyMap<string, Metadata> = new Map([
  ["topic", constant(STRING, true, "topic")],
  ["partition", constant(INT, false, "partition")],
  ["offset", { type: BIGINT, writable: false, read: ({ offsets }) => numbers(offsets) }],
  ["timestamp", { type: timestampLtz(3), writable: true, read: ({ timestamps }) => numbers(timestamps) }],
  [
    "timestamp-type",
    computed(STRING, false, ({ batches }, row) =>
      has(batches[row], ATTRIBUTE.logAppendTime) ? "LogAppendTime" : "CreateTime",
    ),
  ],
  [
    "leader-epoch",
    computed(INT, false, ({ batches }, row) =>
      batches[row].readInt32BE(AT.leaderEpoch) < 0 ? null : batches[row].readInt32BE(AT.leaderEpoch),
    ),
  ],
  ["headers", computed(mapOf(STRING, BYTES), true, (records, row) => [...new Map(headersOf(records, row))])],
  ["header-list", computed(arrayOf(HEADER), true, headersOf)],
]);

export function checkMetadata(
  columns: readonly ConnectorColumn[],
  valueFormat: MessageFormat,
  use: "read" | "write",
): void {
  const written = new Set<string>();
  for (const column of columns) {
    const { name, metadataKey: key } = column;
    if (key === undefined) continue;
    metadataConverter(column, valueFormat, use, "UTC");
    if (use === "read") continue;
    if (!METADATA.get(key)?.writable)
      throw new SqlError(`Metadata '${key}' cannot be written. Declare column ${quoteName(name)} as VIRTUAL.`);
    const target = key === "header-list" ? "headers" : key;
    if (written.has(target))
      throw new SqlError(`Only one column can write a message's ${target}. Declare ${quoteName(name)} as VIRTUAL.`);
    written.add(target);
  }
}

/** From the metadata's own type to the column's for reading, and back for writing. */
export function metadataConverter(
  { name, type, metadataKey: key = name }: ConnectorColumn,
  valueFormat: MessageFormat,
  use: "read" | "write",
  timeZone: string,
): Converter {
  const types = new Map([...METADATA].map(([known, metadata]) => [known, metadata.type]));
  for (const [known, inner] of valueFormat.metadata ?? []) types.set(VALUE_METADATA + known, inner);
  const own = types.get(key);
  if (own === undefined) {
    const keys = [...types.keys()];
    throw new SqlError(
      `Kafka messages have no metadata '${key}'.${didYouMean(key, keys) || ` They have: ${keys.join(", ")}.`}`,
    );
  }
  const [from, to] = use === "read" ? [own, type] : [type, own];
  const convert = zoneConverter(from, to, timeZone) ?? converter(from, to);
  if (convert === undefined)
    throw new SqlError(`Column ${quoteName(name)} cannot be ${typeName(type)}: '${key}' is ${typeName(own)}.`);
  return (column, rows) => {
    try {
      return convert(column, rows);
    } catch (error) {
      throw error instanceof DataError
        ? new DataError(`Cannot ${use} metadata column ${quoteName(name)}: ${error.message}`)
        : error;
    }
  };
}

/** Between TIMESTAMP and TIMESTAMP_LTZ, as CAST does it. */
function zoneConverter(from: SqlType, to: SqlType, timeZone: string): Converter | undefined {
  if (!isTimestamp(from) || !isTimestamp(to) || from.kind === to.kind || timeZone === "UTC") return undefined;
  const zone = timeZoneNamed(timeZone);
  const shift = to.kind === "TIMESTAMP" ? toLocal : toInstant;
  const convert = (ticks: Exact | null): Value =>
    ticks === null ? null : ticksOf(shift(msOf(ticks, from), zone), nanosOf(ticks, from), to);
  return (column, rows) =>
    columnOf(
      to,
      Array.from({ length: rows }, (_, row) => convert(readValue(column, from, row) as Exact | null)),
    );
}
