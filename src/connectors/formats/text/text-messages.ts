/** Reads and writes messages with the decoders and encoders of text files. */
import { isUtf8 } from "node:buffer";
import type { Batch } from "../../../data/batch.js";
import { BytesBuilder } from "../../../data/builders.js";
import { readValue } from "../../../data/read.js";
import type { Field } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { type Heap, withHeap } from "../kernels/heap.js";
import { type DecodedRows, type MessageContext, type MessageDecoder } from "../message-format.js";
import { type MessageEncoder, MessageError } from "../message-format.js";
import { messagesOf } from "../raw/raw-format.js";
import { parseBatch } from "./column-parser.js";
import { type Lines, linesOf } from "./message-lines.js";
import { INCOMPLETE, type RecordDecoder } from "./read-text.js";
import { TextError } from "./text-error.js";

export interface TextMessageRules {
  readonly ignoreErrors: boolean;
  /** Rewrites a message that has line breaks, for a format whose decoder allows none in a record. */
  readonly joinLines?: (message: Buffer) => Buffer;
}

export function textDecoder(decoder: RecordDecoder, rules: TextMessageRules, context: MessageContext): MessageDecoder {
  return (messages) => {
    const lines = linesOf(messages, rules.joinLines);
    try {
      const rows = withHeap((heap) => decodeLines(heap, lines, decoder, rules));
      if (decoder.spans.skipped > 0) reportSkipped(decoder.spans.skipped, context);
      return rows;
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      const message = error.message[0].toUpperCase() + error.message.slice(1);
      throw new MessageError(message, lines.offsets.findIndex((offset) => offset > error.at) - 1);
    }
  };
}

function decodeLines(
  heap: Heap,
  { bytes, offsets, oneLineEach }: Lines,
  decoder: RecordDecoder,
  rules: TextMessageRules,
): DecodedRows {
  const { spans, parsers } = decoder;
  const count = offsets.length - 1;
  const origins: number[] = [];
  spans.open(heap, bytes, 0, isUtf8(bytes), oneLineEach ? decoder.scanner : undefined);
  for (let index = 0; index < count; index++) {
    const stop = spans.addUsualRecords(offsets[index], bytes.length, spans.rows + count - index);
    if (index === 0 && spans.rows === count) return { batch: parseBatch(parsers, spans), origins: null };
    for (; offsets[index] < stop; index++) if (offsets[index + 1] > offsets[index]) origins.push(index);
    if (index === count) break;
    // The decoder cannot see past the message, so an open quote does not swallow its neighbours.
    readMessage(decoder, bytes.subarray(0, offsets[index + 1]), offsets[index], rules);
    while (origins.length < spans.rows) origins.push(index);
  }
  const oneEach = origins.length === count && origins.every((origin, row) => origin === row);
  return { batch: parseBatch(parsers, spans), origins: oneEach ? null : Int32Array.from(origins) };
}

function readMessage(decoder: RecordDecoder, bytes: Buffer, start: number, { ignoreErrors }: TextMessageRules): void {
  for (let at = start, next: number; at < bytes.length; at = next) {
    if ((next = decoder.readRecord(bytes, at)) !== INCOMPLETE) continue;
    if (!ignoreErrors) throw new TextError("a quote is never closed.", at);
    decoder.spans.skipped++;
    return;
  }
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
