/** Both forms of IPC as a stream of messages that have been checked. */
import type { InputFile } from "../input-file.js";
import { checkSize, MAX_METADATA_BYTES } from "../limits.js";
import {
  CheckedTable,
  checkKeyValues,
  checkRecordBatch,
  checkSchema,
  DICTIONARY_BATCH,
  FOOTER,
  MESSAGE,
} from "./check-metadata.js";

const FILE_MAGIC = "ARROW1";
const CONTINUATION = -1;
const HEADER = { schema: 1, dictionaryBatch: 2, recordBatch: 3 };
const BLOCK_BYTES = 24;
const MAX_BATCH_BYTES = 2 ** 31;

interface Message {
  readonly metadata: Buffer;
  readonly body: Buffer;
  /** Where the next starts. */
  readonly end: number;
}

/** The schema, the dictionaries and the record batches that start in a range. Those of a stream all start at 0. */
export async function* checkedStream(input: InputFile, start: number, end: number): AsyncGenerator<Uint8Array> {
  let nodeCounts: number[] | undefined;
  for await (const { metadata, body } of await messagesOf(input, start, end)) {
    const message = CheckedTable.root(metadata);
    const [type, header] = [message.byte(MESSAGE.headerType), message.table(MESSAGE.header)];
    checkKeyValues(message, MESSAGE.metadata);
    if (nodeCounts === undefined) {
      if (type !== HEADER.schema || body.length > 0) throw new RangeError("it has no schema.");
      nodeCounts = checkSchema(header);
    } else if (type === HEADER.recordBatch) {
      checkSize("a record batch", checkRecordBatch(header, nodeCounts, body), MAX_BATCH_BYTES);
    } else if (type === HEADER.dictionaryBatch) {
      checkSize("a dictionary", checkRecordBatch(header.table(DICTIONARY_BATCH.data), [1], body), MAX_BATCH_BYTES);
    } else throw new RangeError("a message after its schema is not a batch.");
    yield new Uint8Array(Int32Array.of(CONTINUATION, metadata.length).buffer);
    yield metadata;
    if (body.length > 0) yield body;
  }
}

async function messagesOf(input: InputFile, start: number, end: number): Promise<AsyncIterable<Message>> {
  const head = await input.read(0, Math.min(input.size, 8));
  if (head.toString("latin1").startsWith(FILE_MAGIC)) return fileMessages(input, start, end);
  // Streams from before Arrow 0.15 lack this marker, but without it any file would pass for a huge message.
  if (head.length === 8 && head.readInt32LE(0) === CONTINUATION) return streamMessages(input, start);
  throw new RangeError("it starts like neither an IPC file nor an IPC stream.");
}

async function* streamMessages(input: InputFile, start: number): AsyncGenerator<Message> {
  for (let at = 0; at < input.size;) {
    const message = await messageAt(input, at);
    if (message === undefined) return;
    yield message;
    if (start > 0) return;
    at = message.end;
  }
}

async function* fileMessages(input: InputFile, start: number, end: number): AsyncGenerator<Message> {
  const tailAt = Math.max(0, input.size - 4 - FILE_MAGIC.length);
  const tail = await input.read(tailAt, input.size - tailAt);
  if (tail.toString("latin1", 4) !== FILE_MAGIC) throw new RangeError("its footer is missing.");
  const length = tail.readUint32LE(0);
  const bytes = await readPart(input, tailAt - length, length, "its footer", MAX_METADATA_BYTES);
  const footer = CheckedTable.root(bytes);
  yield { metadata: schemaMessage(bytes, footer), body: Buffer.alloc(0), end: 0 };
  const wanted = footer
    .counts(FOOTER.recordBatches, BLOCK_BYTES)
    .filter((offset) => offset >= start && (offset < end || end >= input.size));
  for (const offset of [...footer.counts(FOOTER.dictionaries, BLOCK_BYTES), ...wanted]) {
    const message = await messageAt(input, offset);
    if (message === undefined) throw new RangeError(`the batch at byte ${offset} is missing.`);
    yield message;
  }
}

/** Puts a Message table, whose header is the footer's schema, before the footer. */
function schemaMessage(bytes: Buffer, footer: CheckedTable): Buffer {
  const [tableAt, footerAt] = [16, 32];
  const message = Buffer.concat([Buffer.alloc(footerAt), bytes]);
  message.writeUint32LE(tableAt, 0);
  // The vtable: its size and the table's, and then where the version, the header's type and the header lie.
  [10, 12, 8, 10, 4].forEach((entry, index) => message.writeUint16LE(entry, 4 + 2 * index));
  message.writeInt32LE(tableAt - 4, tableAt);
  message.writeUint32LE((footerAt + footer.table(FOOTER.schema).start - (tableAt + 4)) >>> 0, tableAt + 4);
  message[tableAt + 8] = footer.byte(FOOTER.version);
  message[tableAt + 10] = HEADER.schema;
  return message;
}

/** `undefined` for the mark that ends a stream. */
async function messageAt(input: InputFile, start: number): Promise<Message | undefined> {
  const prefix = await readPart(input, start, 8, "a message", Infinity);
  const prefixBytes = prefix.readInt32LE(0) === CONTINUATION ? 8 : 4;
  const length = prefix.readUint32LE(prefixBytes - 4);
  if (length === 0) return undefined;
  const metadata = await readPart(input, start + prefixBytes, length, "a message's header", MAX_METADATA_BYTES);
  const bodyAt = start + prefixBytes + length;
  const bodyBytes = CheckedTable.root(metadata).count(MESSAGE.bodyLength);
  const body = await readPart(input, bodyAt, bodyBytes, "a record batch", MAX_BATCH_BYTES);
  return { metadata, body, end: bodyAt + bodyBytes };
}

function readPart(input: InputFile, start: number, length: number, what: string, limit: number): Promise<Buffer> {
  if (start < 0 || start + length > input.size) throw new RangeError(`${what} reaches beyond the file's end.`);
  checkSize(what, length, limit);
  return input.read(start, length);
}
