import { grown } from "../../../data/arrays.js";
import { encodeUtf8 } from "../../../data/utf8.js";
import type { Messages } from "../../formats/message-format.js";
import { AT, ATTRIBUTE, type Header, MAGIC } from "./batch-layout.js";
import { crc32c } from "./checksums.js";
import { CODECS, type Compressor } from "./codecs.js";

/** Messages to send, by row. */
export interface Outgoing {
  readonly keys: Messages | null;
  readonly values: Messages;
  readonly timestamps: Float64Array;
  readonly headers: readonly (readonly Header[])[] | null;
}

/** Lets a broker drop a batch that it has seen, and refuse one from a producer that was replaced. */
export interface ProducerStamp {
  /** In decimal. */
  readonly producerId: string;
  readonly epoch: number;
  readonly sequence: number;
  readonly transactional: boolean;
}

const NO_HEADERS = Uint8Array.of(0);

/** Collects the records of one batch. */
export class BatchWriter {
  count = 0;
  /** Before compression. */
  size = 0;
  private bytes = new Uint8Array(256);
  private baseTimestamp = 0;
  private maxTimestamp = 0;

  /** Appends nothing, and returns false, if the batch has records and would grow beyond `limit` bytes. */
  append({ keys, values, timestamps, headers }: Outgoing, row: number, limit: number): boolean {
    const timestamp = timestamps[row];
    if (this.count === 0) this.baseTimestamp = this.maxTimestamp = timestamp;
    const timeDelta = timestamp - this.baseTimestamp;
    const tail = headers === null ? NO_HEADERS : BatchWriter.encodeHeaders(headers[row]);
    const fields = fieldSize(lengthOf(keys, row)) + fieldSize(lengthOf(values, row));
    const length = 1 + varintSize(timeDelta) + varintSize(this.count) + fields + tail.length;
    if (this.count > 0 && this.size + fieldSize(length) > limit) return false;
    this.reserve(fieldSize(length));
    this.writeVarint(length);
    this.bytes[this.size++] = 0;
    this.writeVarint(timeDelta);
    this.writeVarint(this.count++);
    this.writeMessage(keys, row);
    this.writeMessage(values, row);
    this.writeBytes(tail, 0, tail.length);
    this.maxTimestamp = Math.max(this.maxTimestamp, timestamp);
    return true;
  }

  finish(compressor: Compressor, stamp: ProducerStamp | null): Buffer {
    const batch = Buffer.concat([Buffer.alloc(AT.records), compressor.compress(this.bytes.subarray(0, this.size))]);
    const attributes = CODECS.indexOf(compressor.codec) | (stamp?.transactional ? ATTRIBUTE.transactional : 0);
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
    batch.writeInt32BE(-1, AT.leaderEpoch);
    batch.writeInt8(MAGIC, AT.magic);
    batch.writeInt16BE(attributes, AT.attributes);
    batch.writeInt32BE(this.count - 1, AT.lastOffsetDelta);
    batch.writeBigInt64BE(BigInt(this.baseTimestamp), AT.baseTimestamp);
    batch.writeBigInt64BE(BigInt(this.maxTimestamp), AT.maxTimestamp);
    batch.writeBigInt64BE(BigInt(stamp?.producerId ?? -1), AT.producerId);
    batch.writeInt16BE(stamp?.epoch ?? -1, AT.producerEpoch);
    batch.writeInt32BE(stamp?.sequence ?? -1, AT.baseSequence);
    batch.writeInt32BE(this.count, AT.count);
    batch.writeInt32BE(crc32c(batch, AT.attributes, batch.length), AT.crc);
    return batch;
  }

  private static encodeHeaders(headers: readonly Header[]): Uint8Array {
    const writer = new BatchWriter();
    writer.writeVarint(headers.length);
    for (const field of headers.flatMap(([name, value]) => [encodeUtf8(name), value])) {
      writer.reserve(fieldSize(field?.length ?? -1));
      writer.writeVarint(field?.length ?? -1);
      if (field !== null) writer.writeBytes(field, 0, field.length);
    }
    return writer.bytes.subarray(0, writer.size);
  }

  private reserve(more: number): void {
    if (this.size + more > this.bytes.length) this.bytes = grown(this.bytes, this.size + more);
  }

  private writeMessage(messages: Messages | null, row: number): void {
    this.writeVarint(lengthOf(messages, row));
    if (messages !== null) this.writeBytes(messages.bytes, messages.starts[row], messages.ends[row]);
  }

  private writeBytes(source: Uint8Array, start: number, end: number): void {
    const { bytes, size } = this;
    if (end - start > 48) bytes.set(source.subarray(start, end), size);
    else for (let at = start; at < end; at++) bytes[size + at - start] = source[at];
    this.size += end - start;
  }

  private writeVarint(value: number): void {
    let rest = zigzag(value);
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.bytes[this.size++] = (rest % 0x80) | 0x80;
    this.bytes[this.size++] = rest;
  }
}

const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);

/** -1 for null. */
function lengthOf(messages: Messages | null, row: number): number {
  return messages === null || messages.starts[row] < 0 ? -1 : messages.ends[row] - messages.starts[row];
}

function fieldSize(length: number): number {
  return varintSize(length) + Math.max(length, 0);
}

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest >= 0x80; rest /= 0x80) size++;
  return size;
}
