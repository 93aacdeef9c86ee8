import { isUtf8 } from "node:buffer";
import type { Field } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import { MAX_COLUMNS } from "../limits.js";
import type { MessageFormat, Messages } from "../message-format.js";
import { BACKSLASH, CR, LF, QUOTE, SPACE } from "../text/characters.js";
import { linesOf } from "../text/message-lines.js";
import { TextError } from "../text/text-error.js";
import { textDecoder, textEncoder } from "../text/text-messages.js";
import { JsonDecoder } from "./json-decoder.js";
import { jsonSpeller } from "./json-encoder.js";
import { format as files } from "./json-format.js";
import { ValueGuess } from "./json-inference.js";
import { type ObjectReader, readLine } from "./json-lines.js";
import { IGNORE_ERRORS, JSON_OPTIONS, TIMESTAMPS } from "./json-options.js";

/** A message is an object, or an array of objects that each give a row. */
export const format: MessageFormat = {
  options: JSON_OPTIONS,
  changelog: "insert-only",
  check: (schema) => files.check({ ...schema, inferred: false }),
  infer(messages) {
    const record = new ValueGuess(0);
    return readsAsJson(messages, (bytes, start) => record.addObject(bytes, start)) ? declared(record, "") : null;
  },
  decoder(schema, request, context) {
    const columns = request.fields.map((index) => ({ index }));
    const decoder = new JsonDecoder({ ...schema, inferred: false }, { columns }, context);
    return textDecoder(decoder, { ignoreErrors: IGNORE_ERRORS.read(schema.options), joinLines }, context);
  },
  encoder: ({ fields, options }) => textEncoder(fields, jsonSpeller(fields, options)),
};

/** Shows each object to `readObject`, and says whether all the messages were JSON. */
export function readsAsJson(messages: Messages, readObject: ObjectReader): boolean {
  const { bytes } = linesOf(messages, joinLines);
  try {
    for (let at = 0; at < bytes.length;) at = readLine(bytes, at, readObject);
    return isUtf8(bytes);
  } catch (error) {
    if (error instanceof TextError) return false;
    throw error;
  }
}

/** What to declare for the sampled objects. A declared table reads one spelling of timestamps, so others stay text. */
export function declared(record: ValueGuess, optionPrefix: string): { fields: Field[]; options: Settings } | null {
  const separator = record.timeSeparators().has("T") ? "T" : " ";
  const fields = record.fields(separator);
  if (fields.length === 0 || fields.length > MAX_COLUMNS) return null;
  return { fields, options: separator === "T" ? { [optionPrefix + TIMESTAMPS.key]: "ISO-8601" } : {} };
}

/** Line breaks between tokens become spaces. Flink accepts them inside strings too, where they become escapes. */
export function joinLines(message: Buffer): Buffer {
  if (!message.includes(LF) && !message.includes(CR)) return message;
  const line = Buffer.allocUnsafe(2 * message.length);
  let [length, inString, escaped] = [0, false, false];
  for (const byte of message) {
    if (byte !== LF && byte !== CR) line[length++] = byte;
    else if (inString && !escaped) length += line.write(byte === LF ? "\\n" : "\\r", length);
    else line[length++] = SPACE;
    if (byte === QUOTE && !escaped) inString = !inString;
    escaped = inString && !escaped && byte === BACKSLASH;
  }
  return line.subarray(0, length);
}
