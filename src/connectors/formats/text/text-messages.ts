/** Reads and writes messages with the decoders and encoders of text files. */
import { isUtf8 } from "node:buffer";
import type { Batch } from "../../../data/batch.js";
import { BytesBuilder } from "../../../data/builders.js";
import { readValue } from "../../../data/read.js";
import type { Field } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { type DecodedRows, type MessageContext, type MessageDecoder } from "../message-format.js";
import { type MessageEncoder, MessageError, type Messages } from "../message-format.js";
import { messagesOf } from "../raw/raw-format.js";
import { LF } from "./characters.js";
import { parseBatch } from "./column-parser.js";
import type { RecordDecoder } from "./read-text.js";
import { TextError } from "./text-error.js";

export interface TextMessageRules {
  readonly ignoreErrors: boolean;
  /** Rewrites a message that has line breaks, for a format whose decoder allows none in a record. */
  readonly joinLines?: (message: Buffer) => Buffer;
}

/** Messages one after the other, each ending with a line break, as decoders expect. A null one takes no bytes. */
export interface Lines {
  readonly bytes: Buffer;
  /** One more than there are messages. */
  readonly offsets: Int32Array;
}

const LINE_BREAK = Uint8Array.of(LF);

export function linesOf({ length, bytes, starts, ends }: Messages, joinLines?: (message: Buffer) => Buffer): Lines {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const offsets = new Int32Array(length + 1);
  const pieces: Uint8Array[] = [];
  for (let index = 0, at = 0; index < length; offsets[++index] = at) {
    const start = starts[index];
    if (start < 0) continue;
    const marked =
      ends[index] - start >= 3 && source[start] === 0xef && source[start + 1] === 0xbb && source[start + 2] === 0xbf;
    const given = source.subarray(marked ? start + 3 : start, ends[index]);
    const message = joinLines?.(given) ?? given;
    pieces.push(message);
    at += message.length;
    if (message[message.length - 1] === LF) continue;
    pieces.push(LINE_BREAK);
    at++;
  }
  return { bytes: Buffer.concat(pieces, offsets[length]), offsets };
}

export function textDecoder(
  create: () => RecordDecoder,
  rules: TextMessageRules,
  context: MessageContext,
): MessageDecoder {
  let decoder = create();
  return (messages) => {
    const lines = linesOf(messages, rules.joinLines);
    try {
      return decodeLines(lines, decoder, rules, context);
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      // The old one holds half of a batch.
      decoder = create();
      const message = error.message[0].toUpperCase() + error.message.slice(1);
      throw new MessageError(message, lines.offsets.findIndex((offset) => offset > error.at) - 1);
    }
  };
}

function decodeLines(
  { bytes, offsets }: Lines,
  decoder: RecordDecoder,
  { ignoreErrors }: TextMessageRules,
  context: MessageContext,
): DecodedRows {
  const { spans, parsers } = decoder;
  const origins: number[] = [];
  const skippedBefore = spans.skipped;
  spans.unbounded = true;
  for (let index = 0; index < offsets.length - 1; index++) {
    const [start, end] = [offsets[index], offsets[index + 1]];
    // The decoder cannot see past the message, so an open quote does not swallow its neighbours.
    const stop = start === end ? end : decoder.scan(bytes.subarray(0, end), start);
    if (stop < end && !ignoreErrors) throw new TextError("a quote is never closed.", stop);
    if (stop < end) spans.skipped++;
    while (origins.length < spans.rows) origins.push(index);
  }
  if (spans.skipped > skippedBefore) reportSkipped(spans.skipped - skippedBefore, context);
  const oneEach = origins.length === offsets.length - 1 && origins.every((origin, row) => origin === row);
  return {
    batch: parseBatch(parsers, bytes, spans, isUtf8(bytes)),
    origins: oneEach ? null : Int32Array.from(origins),
  };
}

function reportSkipped(count: number, context: MessageContext): void {
  context.count("messages skipped", count);
  context.warn("Malformed messages were skipped, as 'ignore-parse-errors' asks.");
}

/** `textOf` must not keep its argument. */
export function textEncoder(fields: readonly Field[], textOf: (row: Value[]) => string): MessageEncoder {
  const values: Value[] = [];
  return ({ length, columns }: Batch) => {
    const builder = new BytesBuilder();
    for (let row = 0; row < length; row++) {
      for (let index = 0; index < fields.length; index++)
        values[index] = readValue(columns[index], fields[index].type, row);
      builder.appendText(textOf(values));
    }
    return messagesOf(builder.finish(), length);
  };
}
