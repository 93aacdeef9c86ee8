import { required } from "../../../common/assert.js";
import { DataError } from "../../../common/errors.js";
import type { Batch, Column } from "../../../data/batch.js";
import { batchOf } from "../../../data/builders.js";
import { concatBatches } from "../../../data/concat.js";
import { allRows, gatherColumn } from "../../../data/gather.js";
import { DELETE, UPDATE_AFTER } from "../../../data/row-kind.js";
import { type SqlType, TINYINT } from "../../../data/types.js";
import { type DecodedRows, type MessageContext, MessageError } from "../../formats/message-format.js";
import { describePartition, type Partition } from "../protocol/requests.js";
import type { KafkaTable, MessagePart } from "../kafka-table.js";
import { METADATA, metadataConverter, VALUE_METADATA } from "../metadata.js";
import type { Records } from "../records/read-batches.js";

export type RowDecoder = (records: Records, partition: Partition) => Promise<Batch>;

/** For each row to give: its message, and its row among the decoded values, or -1 for a deletion. */
interface Alignment {
  readonly messages: Int32Array;
  readonly valueRows: Int32Array;
  /** Every message gave exactly one row of values. */
  readonly oneToOne: boolean;
}

/** Puts the columns at these positions in the table together from keys, values and metadata. */
export function rowDecoder(
  table: KafkaTable,
  columns: readonly number[],
  context: MessageContext & { timeZone: string },
): RowDecoder {
  const { key, value, changelog } = table;
  const upsert = changelog === "upsert";
  const fromValue = columns.filter((index) => value.columns.includes(index));
  // As in Flink, a column that both hold is the value's. But an upsert must have the key that its deletion will have.
  const fromKey = columns.filter((index) => key?.columns.includes(index) && (upsert || !fromValue.includes(index)));
  const fromFormat = columns.filter((index) => table.columns[index].metadataKey?.startsWith(VALUE_METADATA));
  const formatKeys = fromFormat.map((index) => table.columns[index].metadataKey?.slice(VALUE_METADATA.length) ?? "");
  const decodeValues = partDecoder(value, fromValue, formatKeys, context);
  const decodeKeys = key && (upsert || fromKey.length > 0) ? partDecoder(key, fromKey, [], context) : null;
  const converters = columns.map((index) => {
    const column = table.columns[index];
    return column.metadataKey === undefined ? null : metadataConverter(column, value.format, "read", context.timeZone);
  });
  const isValueAlone = changelog === "insert-only" && fromValue.length === columns.length;
  const empty = batchOf(
    [...columns.map((index) => table.columns[index].type), ...(changelog === "insert-only" ? [] : [TINYINT])],
    [],
  );

  return async (records, partition) => {
    if (records.values.length === 0) return empty;
    const values = await decodeValues(records, partition);
    if (isValueAlone && values.origins === null) return values.batch;
    const keys = await decodeKeys?.(records, partition);
    const keyRowOf = rowsByMessage(keys, records, partition);
    const { messages, valueRows, oneToOne } = align(values, records, upsert ? keyRowOf : null);
    const { length } = messages;
    if (length === 0) return empty;
    const choice = (part: DecodedRows | undefined, at: number, rows: Int32Array): Choice[] =>
      part === undefined || at < 0 ? [] : [{ column: part.batch.columns[at], length: part.batch.length, rows }];
    const keyRows = keys === undefined ? messages : messages.map((message) => keyRowOf[message]);

    const built = columns.map((index, at): Column => {
      const { type, metadataKey = "" } = table.columns[index];
      const convert = converters[at];
      if (convert === null)
        return choose(type, length, [
          ...choice(keys, fromKey.indexOf(index), keyRows),
          ...choice(values, fromValue.indexOf(index), valueRows),
        ]);
      if (fromFormat.includes(index)) {
        const column = convert(values.batch.columns[fromValue.length + fromFormat.indexOf(index)], values.batch.length);
        return choose(type, length, [{ column, length: values.batch.length, rows: valueRows }]);
      }
      const column = required(METADATA, metadataKey).read(records, partition);
      return convert(oneToOne ? column : gatherColumn(column, messages), length);
    });
    if (changelog === "retract") built.push(values.batch.columns[values.batch.columns.length - 1]);
    if (upsert)
      built.push({
        encoding: "number",
        validity: null,
        values: Uint8Array.from(valueRows, (row) => (row < 0 ? DELETE : UPDATE_AFTER)),
      });
    return { length, columns: built };
  };
}

function partDecoder(
  part: MessagePart,
  columns: readonly number[],
  metadata: readonly string[],
  context: MessageContext,
): (records: Records, partition: Partition) => Promise<DecodedRows> {
  const decode = part.format.decoder(
    part.schema,
    { fields: columns.map((index) => part.columns.indexOf(index)), metadata },
    context,
  );
  return async (records, partition) => {
    try {
      return await decode(part.name === "key" ? records.keys : records.values);
    } catch (error) {
      throw error instanceof MessageError
        ? badMessage(part.name, records, error.index, partition, error.message)
        : error;
    }
  };
}

function badMessage(
  part: string,
  { offsets }: Records,
  index: number,
  partition: Partition,
  reason: string,
): DataError {
  return new DataError(
    `Cannot read the ${part} at offset ${offsets[index]} of ${describePartition(partition)}: ${reason}`,
  );
}

/** The row of each message's key, or -1. */
function rowsByMessage(keys: DecodedRows | undefined, records: Records, partition: Partition): Int32Array {
  const rows = new Int32Array(keys === undefined ? 0 : records.keys.length).fill(-1);
  for (let row = 0; keys !== undefined && row < keys.batch.length; row++) {
    const message = keys.origins?.[row] ?? row;
    if (rows[message] >= 0) throw badMessage("key", records, message, partition, "it holds more than one row.");
    if (records.keys.starts[message] >= 0) rows[message] = row;
  }
  return rows;
}

/** With `keyRowOf`, a tombstone that has a key becomes a row of its own. */
function align({ batch, origins }: DecodedRows, { values }: Records, keyRowOf: Int32Array | null): Alignment {
  const all = allRows(batch.length);
  if (keyRowOf === null || !values.starts.includes(-1))
    return { messages: origins ?? all, valueRows: all, oneToOne: origins === null };
  const [messages, valueRows]: number[][] = [[], []];
  for (let message = 0, row = 0; message < values.length; message++) {
    const tombstone = values.starts[message] < 0;
    if (tombstone && keyRowOf[message] >= 0) valueRows[messages.push(message) - 1] = -1;
    for (; (origins ?? all)[row] === message; row++) if (!tombstone) valueRows[messages.push(message) - 1] = row;
  }
  return { messages: Int32Array.from(messages), valueRows: Int32Array.from(valueRows), oneToOne: false };
}

interface Choice {
  readonly column: Column;
  readonly length: number;
  /** Rising, but for -1 where it has nothing for a row. */
  readonly rows: Int32Array;
}

/** Each row's value from the first choice that has one, or else NULL. */
function choose(type: SqlType, length: number, choices: readonly Choice[]): Column {
  const [first] = choices;
  if (first.length === length && isEveryRow(first.rows)) return first.column;
  const parts = choices.map((choice): Batch => ({ length: choice.length, columns: [choice.column] }));
  const all = concatBatches([batchOf([type], [[null]]), ...parts], [type]);
  const picks = new Int32Array(length);
  let base = 1;
  for (const choice of choices) {
    for (let at = 0; at < length; at++) if (picks[at] === 0 && choice.rows[at] >= 0) picks[at] = base + choice.rows[at];
    base += choice.length;
  }
  return gatherColumn(all.columns[0], picks);
}

function isEveryRow(rows: Int32Array): boolean {
  for (let at = 0; at < rows.length; at++) if (rows[at] !== at) return false;
  return true;
}
