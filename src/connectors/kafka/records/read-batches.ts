import { messageOf } from "../../../common/errors.js";
import { BATCH_ROWS } from "../../../data/batch.js";
import { decodeUtf8 } from "../../../data/utf8.js";
import type { Messages } from "../../formats/message-format.js";
import { AT, ATTRIBUTE, type Header, MAGIC } from "./batch-layout.js";
import { crc32c } from "./checksums.js";
import { CODECS, decompress } from "./codecs.js";

/** The most that one batch may unpack to. */
const MAX_UNPACKED_BYTES = 128 << 20;
const GROUP_BYTES = 4 << 20;
const MIN_RECORD_BYTES = 7;
const MAX_VARINT_BYTES = 10;
const ABORT_MARKER = 0;

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: number;
}

/** The offsets from `start` up to `end`. */
export interface OffsetRange {
  readonly start: number;
  readonly end: number;
}

/** The batches of a fetch that hold data to deliver. `end` is where the next fetch starts. */
export interface Selection extends OffsetRange {
  readonly batches: readonly Buffer[];
}

/** Messages of one partition, in order. */
export interface Records {
  readonly keys: Messages;
  readonly values: Messages;
  readonly offsets: Float64Array;
  readonly timestamps: Float64Array;
  /** The header of each message's batch. */
  readonly batches: readonly Buffer[];
  readonly headerStarts: Int32Array;
  /** Where reading goes on after these. */
  readonly next: number;
}

/** The reader of a partition adds its name. */
export class BadBatch extends Error {
  constructor(
    readonly offset: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** Whether reading these batches needs `loadZstd` first. They have not been checked yet. */
export function holdsZstd(data: Buffer): boolean {
  for (let at = 0; at + AT.records <= data.length; at += AT.leaderEpoch + data.readUInt32BE(at + AT.length)) {
    if (CODECS[data.readInt16BE(at + AT.attributes) & ATTRIBUTE.codec] === "zstd") return true;
  }
  return false;
}

/** Looks only at the headers: drops markers, aborted batches, and the part of a batch that ends most fetches. */
export function selectBatches(data: Buffer, wanted: OffsetRange, aborted: readonly AbortedTransaction[]): Selection {
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  const batches: Buffer[] = [];
  let next = wanted.start;
  for (const batch of wholeBatches(data)) {
    next = Math.max(next, endOf(batch));
    if (baseOffsetOf(batch) >= wanted.end) break;
    while (upcoming.length > 0 && upcoming[upcoming.length - 1].firstOffset < endOf(batch)) {
      aborting.add(upcoming[upcoming.length - 1].producerId);
      upcoming.pop();
    }
    if (has(batch, ATTRIBUTE.control)) {
      if (isAbortMarker(batch)) aborting.delete(producerIdOf(batch));
    } else if (!(has(batch, ATTRIBUTE.transactional) && aborting.has(producerIdOf(batch)))) {
      batches.push(batch);
    }
  }
  return { batches, start: wanted.start, end: Math.min(next, wanted.end) };
}

function* wholeBatches(data: Buffer): Iterable<Buffer> {
  for (let at = 0; at + AT.leaderEpoch <= data.length;) {
    const size = AT.leaderEpoch + data.readUInt32BE(at + AT.length);
    if (at + size > data.length) return;
    const batch = data.subarray(at, (at += size));
    if (batch[AT.magic] < MAGIC) throw new BadBatch(baseOffsetOf(batch), "it has a format from before Kafka 0.11");
    if (size < AT.records || batch.readInt32BE(AT.crc) !== crc32c(batch, AT.attributes, size)) {
      throw new BadBatch(baseOffsetOf(batch), "its checksum is wrong");
    }
    if (!(baseOffsetOf(batch) >= 0 && endOf(batch) > baseOffsetOf(batch) && Number.isSafeInteger(endOf(batch)))) {
      throw new BadBatch(baseOffsetOf(batch), "its offsets are impossible");
    }
    yield batch;
  }
}

function isAbortMarker(batch: Buffer): boolean {
  const { keys } = parseRecords([{ batch, body: unpack(batch) }], { start: 0, end: Infinity });
  // The key is a version and a type, of two bytes each. Compaction may have removed the marker from its batch.
  return keys.length > 0 && keys.bytes[keys.starts[0] + 3] === ABORT_MARKER;
}

/** Unpacks a few batches at a time. It gives at least one group, which may be empty. */
export function* readRecords(selection: Selection): Generator<Records> {
  let group: Unpacked[] = [];
  let count = 0;
  let bytes = 0;
  for (const batch of selection.batches) {
    if (count >= BATCH_ROWS || bytes >= GROUP_BYTES) {
      yield parseRecords(group, { start: selection.start, end: Math.max(selection.start, baseOffsetOf(batch)) });
      [group, count, bytes] = [[], 0, 0];
    }
    const body = unpack(batch);
    group.push({ batch, body });
    count += countOf(batch);
    bytes += body.length;
  }
  yield parseRecords(group, selection);
}

interface Unpacked {
  readonly batch: Buffer;
  readonly body: Uint8Array;
}

function unpack(batch: Buffer): Uint8Array {
  if (countOf(batch) === 0) return new Uint8Array(0);
  const codec = CODECS.at(batch.readInt16BE(AT.attributes) & ATTRIBUTE.codec);
  if (codec === undefined) throw new BadBatch(baseOffsetOf(batch), "its codec is unknown");
  let body: Uint8Array;
  try {
    body = decompress(codec, batch.subarray(AT.records), MAX_UNPACKED_BYTES);
  } catch (error) {
    throw new BadBatch(baseOffsetOf(batch), `its ${codec} data cannot be unpacked (${messageOf(error)})`);
  }
  if (countOf(batch) * MIN_RECORD_BYTES <= body.length) return body;
  throw new BadBatch(baseOffsetOf(batch), "it holds fewer records than it claims");
}

/** Bodies that were not compressed lie in order in the fetch's buffer, and stay there unless much lies between them. */
function joined(bodies: readonly Uint8Array[]): { bytes: Uint8Array; bodyStarts: number[] } {
  let size = 0;
  const packedStarts = bodies.map(({ length }) => (size += length) - length);
  const [first, last] = [bodies[0], bodies[bodies.length - 1]];
  const isInOrder = bodies.every(
    (body, at) => at === 0 || (body.buffer === first.buffer && body.byteOffset > bodies[at - 1].byteOffset),
  );
  const span = bodies.length > 0 && isInOrder ? last.byteOffset + last.length - first.byteOffset : Infinity;
  if (span > 2 * size) return { bytes: Buffer.concat(bodies), bodyStarts: packedStarts };
  return {
    bytes: new Uint8Array(first.buffer, first.byteOffset, span),
    bodyStarts: bodies.map(({ byteOffset }) => byteOffset - first.byteOffset),
  };
}

function parseRecords(group: readonly Unpacked[], wanted: OffsetRange): Records {
  const { bytes, bodyStarts } = joined(group.map(({ body }) => body));
  const most = group.reduce((total, { batch }) => total + countOf(batch), 0);
  const [keyStarts, keyEnds, starts, ends, headerStarts] = Array.from({ length: 5 }, () => new Int32Array(most));
  const [offsets, timestamps] = [new Float64Array(most), new Float64Array(most)];
  const batches: Buffer[] = [];
  const reader = new VarintReader(bytes, 0);
  for (const [index, { batch, body }] of group.entries()) {
    const bodyEnd = (reader.at = bodyStarts[index]) + body.length;
    const [baseOffset, endOffset] = [baseOffsetOf(batch), endOf(batch)];
    const appendTime = has(batch, ATTRIBUTE.logAppendTime);
    const baseTime = Number(batch.readBigInt64BE(appendTime ? AT.maxTimestamp : AT.baseTimestamp));
    for (let left = countOf(batch); left > 0; left--) {
      const row = batches.length;
      const end = reader.read() + reader.at++;
      const timeDelta = reader.read();
      timestamps[row] = appendTime ? baseTime : baseTime + timeDelta;
      offsets[row] = baseOffset + reader.read();
      reader.readRange(keyStarts, keyEnds, row);
      reader.readRange(starts, ends, row);
      headerStarts[row] = reader.at;
      const isPlausible = offsets[row] >= baseOffset && offsets[row] < endOffset && !Number.isNaN(timeDelta);
      if (!(isPlausible && end <= bodyEnd && reader.skipHeaders(end))) {
        throw new BadBatch(baseOffset, "one of its records is malformed");
      }
      if (offsets[row] >= wanted.start && offsets[row] < wanted.end) batches.push(batch);
    }
    if (reader.at !== bodyEnd) throw new BadBatch(baseOffset, "it holds more records than it claims");
  }
  const { length } = batches;
  const plain = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  return {
    keys: { length, bytes: plain, starts: keyStarts.subarray(0, length), ends: keyEnds.subarray(0, length) },
    values: { length, bytes: plain, starts: starts.subarray(0, length), ends: ends.subarray(0, length) },
    offsets: offsets.subarray(0, length),
    timestamps: timestamps.subarray(0, length),
    batches,
    headerStarts,
    next: wanted.end,
  };
}

export function headersOf({ values: { bytes }, headerStarts }: Records, row: number): Header[] {
  const reader = new VarintReader(bytes, headerStarts[row]);
  const [starts, ends] = [new Int32Array(2), new Int32Array(2)];
  const headers: Header[] = [];
  for (let left = reader.read(); left > 0; left--) {
    reader.readRange(starts, ends, 0);
    reader.readRange(starts, ends, 1);
    headers.push([decodeUtf8(bytes, starts[0], ends[0]), starts[1] < 0 ? null : bytes.subarray(starts[1], ends[1])]);
  }
  return headers;
}

class VarintReader {
  constructor(
    private readonly bytes: Uint8Array,
    public at: number,
  ) {}

  /** A zigzag number, exact while it is a safe integer. NaN if it is too long or cut short. */
  read(): number {
    const { bytes, at } = this;
    if (!(bytes[at] < 0x80 || bytes[at + 1] < 0x80)) return this.readLong();
    const folded = bytes[at] < 0x80 ? bytes[at] : (bytes[at] & 0x7f) | (bytes[++this.at] << 7);
    this.at++;
    return (folded >> 1) ^ (0 - (folded & 1));
  }

  /** Few numbers take more than two bytes, and the rest need no floating-point arithmetic. */
  private readLong(): number {
    const end = Math.min(this.at + MAX_VARINT_BYTES, this.bytes.length);
    let byte = this.bytes[this.at++];
    const negative = (byte & 1) === 1;
    let value = (byte & 0x7f) >> 1;
    for (let weight = 64; byte >= 0x80; weight *= 128) value += ((byte = this.bytes[this.at++]) & 0x7f) * weight;
    return this.at > end ? NaN : negative ? -value - 1 : value;
  }

  /** Says whether they end exactly at `end`. */
  skipHeaders(end: number): boolean {
    let left = this.read();
    for (; left > 0 && this.at < end; left--) {
      const nameBytes = this.read();
      if (!(nameBytes >= 0)) return false;
      this.at += nameBytes;
      const valueBytes = this.read();
      this.at += Math.max(0, valueBytes);
    }
    return left === 0 && this.at === end;
  }

  readRange(starts: Int32Array, ends: Int32Array, row: number): void {
    const length = this.read();
    starts[row] = length < 0 ? -1 : this.at;
    ends[row] = length < 0 ? -1 : (this.at += length);
  }
}

export const has = (batch: Buffer, flag: number): boolean => (batch.readInt16BE(AT.attributes) & flag) !== 0;
export const producerIdOf = (batch: Buffer): bigint => batch.readBigInt64BE(AT.producerId);
const baseOffsetOf = (batch: Buffer): number => Number(batch.readBigInt64BE(AT.baseOffset));
const countOf = (batch: Buffer): number => batch.readUInt32BE(AT.count);
/** It stays the same when compaction removes the batch's last records. */
const endOf = (batch: Buffer): number => baseOffsetOf(batch) + batch.readInt32BE(AT.lastOffsetDelta) + 1;
