import { isUtf8 } from "node:buffer";
import { SqlError } from "../../../common/errors.js";
import { type Column, isValid } from "../../../data/batch.js";
import { BytesBuilder, createBuilder } from "../../../data/builders.js";
import { viewOf } from "../../../data/byte-views.js";
import { exact } from "../../../data/exact.js";
import { decodeDictionary } from "../../../data/gather.js";
import { readValue } from "../../../data/read.js";
import { BYTES, isBinary, isText, type SqlType, STRING, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { oneOf } from "../../../options/kinds.js";
import { option } from "../../../options/option.js";
import { MessageError, type MessageFormat, type Messages } from "../message-format.js";

const CHARSET = option("raw.charset", oneOf("UTF-8"), "UTF-8", "How text is encoded.");
const ENDIANNESS = option(
  "raw.endianness",
  oneOf("big-endian", "little-endian"),
  "big-endian",
  "How numbers are laid out.",
);

interface NumberLayout {
  readonly size: number;
  get(view: DataView, at: number, little: boolean): Value;
  set(view: DataView, at: number, value: Value, little: boolean): void;
}

const sized = (name: "Int8" | "Int16" | "Int32" | "Float32" | "Float64", size: number): NumberLayout => ({
  size,
  get: (view, at, little) => view[`get${name}`](at, little),
  set: (view, at, value, little) => view[`set${name}`](at, Number(value), little),
});

const NUMBERS: Partial<Record<SqlType["kind"], NumberLayout>> = {
  BOOLEAN: { ...sized("Int8", 1), get: (view, at) => view.getInt8(at) !== 0 },
  TINYINT: sized("Int8", 1),
  SMALLINT: sized("Int16", 2),
  INT: sized("Int32", 4),
  FLOAT: sized("Float32", 4),
  DOUBLE: sized("Float64", 8),
  BIGINT: {
    size: 8,
    get: (view, at, little) => exact(view.getBigInt64(at, little)),
    set: (view, at, value, little) => view.setBigInt64(at, BigInt(value as number | bigint), little),
  },
};

/** A message is the value of one column. A null message is a NULL. */
export const format: MessageFormat = {
  options: [CHARSET, ENDIANNESS],
  changelog: "insert-only",
  check({ fields }) {
    if (fields.length !== 1) throw new SqlError(`The raw format holds one column, but was given ${fields.length}.`);
    const [{ type }] = fields;
    if (isText(type) || isBinary(type) || NUMBERS[type.kind] !== undefined) return;
    throw new SqlError(`The raw format cannot hold a column of type ${typeName(type)}.`);
  },
  infer({ bytes, starts, ends }) {
    const readable = starts.every((start, index) => isUtf8(bytes.subarray(start, ends[index])));
    return { fields: [{ name: "message", type: readable ? STRING : BYTES }], options: {} };
  },
  decoder({ fields: [{ type }], options }, request) {
    const layout = NUMBERS[type.kind];
    const little = ENDIANNESS.read(options) === "little-endian";
    const decode = (messages: Messages): Column =>
      layout === undefined ? decodeBytes(messages, isText(type)) : decodeNumbers(messages, type, layout, little);
    return (messages) => ({
      batch: { length: messages.length, columns: request.fields.map(() => decode(messages)) },
      origins: null,
    });
  },
  encoder({ fields: [{ type }], options }) {
    const layout = NUMBERS[type.kind];
    const little = ENDIANNESS.read(options) === "little-endian";
    return ({ length, columns: [column] }) => {
      if (layout === undefined) return messagesOf(column, length);
      const view = new DataView(new ArrayBuffer(length * layout.size));
      const offsets = Int32Array.from({ length: length + 1 }, (_, row) => row * layout.size);
      for (let row = 0; row < length; row++) layout.set(view, offsets[row], readValue(column, type, row) ?? 0, little);
      const bytes = new Uint8Array(view.buffer);
      return messagesOf({ encoding: "bytes", validity: column.validity, offsets, bytes }, length);
    };
  },
};

function decodeBytes({ length, bytes, starts, ends }: Messages, text: boolean): Column {
  const builder = new BytesBuilder();
  for (let index = 0; index < length; index++) {
    if (starts[index] < 0) builder.appendNull();
    else if (!text || isValidText(bytes, starts[index], ends[index]))
      builder.appendBytes(bytes, starts[index], ends[index]);
    else throw new MessageError("It is not UTF-8 text. Declare the column as BYTES to read it.", index);
  }
  return builder.finish();
}

function isValidText(bytes: Uint8Array, start: number, end: number): boolean {
  while (start < end && bytes[start] < 0x80) start++;
  return start === end || isUtf8(bytes.subarray(start, end));
}

function decodeNumbers(messages: Messages, type: SqlType, layout: NumberLayout, little: boolean): Column {
  const { bytes, starts, ends } = messages;
  const view = viewOf(bytes);
  const builder = createBuilder(type);
  for (let index = 0; index < messages.length; index++) {
    const size = ends[index] - starts[index];
    if (starts[index] < 0) builder.appendNull();
    else if (size === layout.size) builder.appendValue(layout.get(view, starts[index], little));
    else throw new MessageError(`It has ${size} bytes, but a raw ${typeName(type)} has ${layout.size}.`, index);
  }
  return builder.finish();
}

/** The values of a text or binary column. */
export function messagesOf(column: Column, length: number): Messages {
  const plain = column.encoding === "dictionary" ? decodeDictionary(column) : column;
  if (plain.encoding !== "bytes") throw new TypeError("Expected a column of text or bytes.");
  const starts = plain.offsets.slice(0, length);
  const ends = plain.offsets.slice(1, length + 1);
  for (let row = 0; row < length; row++) if (!isValid(plain.validity, row)) starts[row] = ends[row] = -1;
  return { length, bytes: plain.bytes, starts, ends };
}
