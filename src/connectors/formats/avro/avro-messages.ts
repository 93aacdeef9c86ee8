/** What the formats avro and avro-confluent share: messages that each hold one record. */
import { DataError, SqlError } from "../../../common/errors.js";
import type { Batch } from "../../../data/batch.js";
import { createBuilder } from "../../../data/builders.js";
import { readValue } from "../../../data/read.js";
import { type Field, quoteName, rowOf } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { fieldFinder } from "../../columns/convert.js";
import type { Warnings } from "../format.js";
import { type DecodedRows, MessageError, type Messages } from "../message-format.js";
import { AvroError, AvroInput, AvroOutput } from "./avro-binary.js";
import { type Reader, valueReader } from "./avro-reader.js";
import { type AvroType, parseSchema, recordOf } from "./avro-schema.js";
import { valueWriter } from "./avro-writer.js";

export function rowReader(written: AvroType, wanted: readonly Field[], expected?: AvroType): Reader {
  recordOf(written);
  return valueReader(written, { name: "", type: rowOf(wanted) }, expected);
}

/** `readRow` reads a whole message. `advice` follows what is wrong with one. */
export function decodeRecords(messages: Messages, wanted: readonly Field[], readRow: Reader, advice = ""): DecodedRows {
  const { length, starts, ends } = messages;
  const input = new AvroInput(messages.bytes);
  const builders = wanted.map(({ type }) => createBuilder(type));
  const origins = new Int32Array(length);
  let rows = 0;
  for (let index = 0; index < length; index++) {
    if (starts[index] < 0) continue;
    try {
      const row = readRow(input.select(starts[index], ends[index])) as Value[] | null;
      if (input.at < input.end) throw new AvroError(`${input.end - input.at} bytes follow its record`);
      if (row === null) continue;
      for (let column = 0; column < row.length; column++) builders[column].append(row[column]);
      origins[rows++] = index;
    } catch (error) {
      throw blamed(error, index, advice);
    }
  }
  const batch = { length: rows, columns: builders.map((builder) => builder.finish()) };
  return { batch, origins: rows === length ? null : origins.subarray(0, rows) };
}

export function blamed(error: unknown, index: number, advice = ""): unknown {
  return error instanceof AvroError
    ? new MessageError(`Cannot read it as Avro: ${error.message}.${advice}`, index)
    : error;
}

/** Each message starts with `prefix`. */
export function recordEncoder(
  schema: AvroType,
  fields: readonly Field[],
): (batch: Batch, prefix?: Uint8Array) => Messages {
  const write = valueWriter(schema, { name: "", type: rowOf(fields) });
  return ({ length, columns }, prefix) => {
    try {
      return AvroOutput.messages(length, (output, row) => {
        if (prefix !== undefined) output.fixed(prefix);
        write(
          output,
          fields.map(({ type }, index) => readValue(columns[index], type, row)),
        );
      });
    } catch (error) {
      throw error instanceof AvroError ? new DataError(`Cannot write a row as Avro: ${error.message}.`) : error;
    }
  };
}

/** Refuses a schema that the user gave under `key`, if it is malformed or cannot serve the table. */
export function checkSchema(key: string, text: string, fields: readonly Field[], use: "read" | "write"): void {
  try {
    const schema = parseSchema(text);
    rowReader(schema, fields);
    if (use === "write") recordEncoder(schema, fields);
  } catch (error) {
    throw error instanceof AvroError ? new SqlError(`Option '${key}' cannot be used: ${error.message}.`) : error;
  }
}

/** A column that the schema lacks is NULL, as it may be in a later version, but may also be misspelt. */
export function warnOfMissing(written: AvroType, wanted: readonly Field[], context: Warnings): void {
  const find = fieldFinder(recordOf(written).fields);
  for (const { name } of wanted) {
    if (find(name) < 0) context.warn(`Some messages have an Avro schema without the field ${quoteName(name)}.`);
  }
}
