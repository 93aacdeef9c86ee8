import { required } from "../../../common/assert.js";
import { DataError } from "../../../common/errors.js";
import type { Batch, Column, NumberColumn } from "../../../data/batch.js";
import { allRows, gatherBatch } from "../../../data/gather.js";
import { readValue } from "../../../data/read.js";
import { INSERT, isRetraction } from "../../../data/row-kind.js";
import { TINYINT } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { constantColumn } from "../../columns/constant.js";
import type { MessageContext, MessageEncoder, Messages } from "../../formats/message-format.js";
import type { KafkaTable, MessagePart } from "../kafka-table.js";
import { METADATA, metadataConverter } from "../metadata.js";
import type { Header } from "../records/batch-layout.js";
import type { Outgoing } from "../records/write-batch.js";

export interface Encoded extends Outgoing {
  /** Set if a column chooses them. */
  readonly topics: readonly (string | null)[] | null;
}

/** The last instant of the year 9999. */
const MAX_TIMESTAMP = 253_402_300_799_999;

/** Takes the table's columns. Without a column of row kinds after them, all rows are inserted. */
export function rowEncoder(
  table: KafkaTable,
  context: MessageContext & { timeZone: string },
): (batch: Batch) => Promise<Encoded> {
  const { key, value, changelog } = table;
  const encodeKeys = key && key.format.encoder(key.schema, context);
  const encodeValues = value.format.encoder(value.schema, context);
  const [topicsOf, timesOf, mapsOf, listsOf] = ["topic", "timestamp", "headers", "header-list"].map((name) =>
    metadataReader(table, name, context.timeZone),
  );

  return async (batch) => {
    const kinds = batch.columns.at(table.columns.length) ?? constantColumn(TINYINT, INSERT, batch.length);
    const fields = fieldsOf(batch, value, changelog === "retract" ? [kinds] : []);
    const now = Date.now();
    const times = timesOf(batch) as (number | null)[] | null;
    if (times?.some((time) => time !== null && (time < 0 || time > MAX_TIMESTAMP))) {
      throw new DataError(`Table ${table.name} cannot take a row whose timestamp lies before 1970 or after 9999.`);
    }
    return {
      keys: key && encodeKeys && (await encodeKeys(fieldsOf(batch, key, []))),
      values: await (changelog === "upsert"
        ? encodeUpserts(fields, kinds as NumberColumn, encodeValues)
        : encodeValues(fields)),
      timestamps:
        times === null ? new Float64Array(batch.length).fill(now) : Float64Array.from(times, (time) => time ?? now),
      headers: (mapsOf(batch) ?? listsOf(batch))?.map(namedHeaders) ?? null,
      topics: topicsOf(batch) as (string | null)[] | null,
    };
  };
}

function fieldsOf({ length, columns }: Batch, part: MessagePart, more: readonly Column[]): Batch {
  return { length, columns: [...part.columns.map((index) => columns[index]), ...more] };
}

/** A deletion becomes a tombstone, and its values, which may all be NULL, never reach the format. */
async function encodeUpserts(fields: Batch, kinds: NumberColumn, encode: MessageEncoder): Promise<Messages> {
  const kept = allRows(fields.length).filter((row) => !isRetraction(kinds.values[row]));
  if (kept.length === fields.length) return encode(fields);
  const [starts, ends] = [new Int32Array(fields.length).fill(-1), new Int32Array(fields.length).fill(-1)];
  if (kept.length === 0) return { length: fields.length, bytes: new Uint8Array(0), starts, ends };
  const encoded = await encode(gatherBatch(fields, kept));
  kept.forEach((row, at) => ((starts[row] = encoded.starts[at]), (ends[row] = encoded.ends[at])));
  return { length: fields.length, bytes: encoded.bytes, starts, ends };
}

function metadataReader(table: KafkaTable, key: string, timeZone: string): (batch: Batch) => Value[] | null {
  const index = table.columns.findIndex(({ metadataKey }) => metadataKey === key);
  if (index < 0) return () => null;
  const convert = metadataConverter(table.columns[index], table.value.format, "write", timeZone);
  const { type } = required(METADATA, key);
  return ({ length, columns }) => {
    const column = convert(columns[index], length);
    return Array.from({ length }, (_, row) => readValue(column, type, row));
  };
}

function namedHeaders(value: Value): readonly Header[] {
  const headers = (value ?? []) as readonly (readonly Value[] | null)[];
  if (headers.every((header) => header !== null && header[0] !== null)) return headers as unknown as Header[];
  throw new DataError("The name of a Kafka header cannot be NULL.");
}
