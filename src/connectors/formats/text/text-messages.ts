/** Reads and writes messages with the decoders and encoders of text files. */
import { isUtf8 } from "node:buffer";
import type { Field } from "../../../data/types.js";
import { type Heap, withHeap } from "../kernels/heap.js";
import { type DecodedRows, type MessageContext, type MessageDecoder } from "../message-format.js";
import { type MessageEncoder, MessageError, type Messages } from "../message-format.js";
import { parseBatch } from "./column-parser.js";
import { type Lines, linesIn } from "./message-lines.js";
import { INCOMPLETE, type RecordDecoder } from "./read-text.js";
import { type RowSpeller, RowWriter } from "./row-writer.js";
import { TextError } from "./text-error.js";

export interface TextMessageRules {
  readonly ignoreErrors: boolean;
  /** Rewrites a message that has line breaks, for a format whose decoder allows none in a record. */
  readonly joinLines?: (message: Buffer) => Buffer;
}

export function textDecoder(decoder: RecordDecoder, rules: TextMessageRules, context: MessageContext): MessageDecoder {
  const decode = (heap: Heap, messages: Messages): DecodedRows => {
    const lines = linesIn(heap, messages, rules.joinLines);
    try {
      return decodeLines(heap, lines, decoder, rules);
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      const message = error.message[0].toUpperCase() + error.message.slice(1);
      throw new MessageError(message, lines.offsets.findIndex((offset) => offset > error.at) - 1);
    }
  };
  return (messages) => {
    const rows = withHeap((heap) => decode(heap, messages));
    if (decoder.spans.skipped > 0) reportSkipped(decoder.spans.skipped, context);
    return rows;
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

export function textEncoder(fields: readonly Field[], spell: RowSpeller): MessageEncoder {
  const writer = new RowWriter(fields, spell, "");
  return (batch) => {
    const { bytes, offsets } = writer.write(batch);
    return { length: batch.length, bytes, starts: offsets.subarray(0, -1), ends: offsets.subarray(1) };
  };
}
