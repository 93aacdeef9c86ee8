import { CRC_REACH } from "../../formats/kernels/constants.js";
import { withHeap } from "../../formats/kernels/heap.js";

/** Table `n` says what a byte adds to the checksum when `n` more follow it, so that eight can be taken at a time. */
const TABLES = new Int32Array(8 * 256);
for (let byte = 0; byte < 256; byte++) {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  TABLES[byte] = crc;
}
for (let at = 256; at < TABLES.length; at++) TABLES[at] = (TABLES[at - 256] >>> 8) ^ TABLES[TABLES[at - 256] & 0xff];

/** A long message is first folded into a short one with the same checksum. */
export function crc32c(bytes: Uint8Array, start: number, end: number): number {
  if (end - start < 2 * CRC_REACH) return plainCrc32c(bytes, start, end);
  return withHeap((heap) => {
    const [rest, message] = [heap.allocate(2 * CRC_REACH), heap.allocate(CRC_REACH + end - start) + CRC_REACH];
    heap.bytes.fill(0, message - CRC_REACH, message).set(bytes.subarray(start, end), message);
    // The checksum's initial value has the same effect as this.
    heap.words[message / 4] ^= -1;
    return plainCrc32c(heap.bytes, rest, rest + heap.kernels.foldCrc32c(message, end - start, rest), 0);
  });
}

export function plainCrc32c(bytes: Uint8Array, start: number, end: number, initial = -1): number {
  let crc = initial;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    crc =
      TABLES[1792 + ((crc ^ bytes[at]) & 0xff)] ^
      TABLES[1536 + (((crc >>> 8) ^ bytes[at + 1]) & 0xff)] ^
      TABLES[1280 + (((crc >>> 16) ^ bytes[at + 2]) & 0xff)] ^
      TABLES[1024 + ((crc >>> 24) ^ bytes[at + 3])] ^
      TABLES[768 + bytes[at + 4]] ^
      TABLES[512 + bytes[at + 5]] ^
      TABLES[256 + bytes[at + 6]] ^
      TABLES[bytes[at + 7]];
  }
  for (; at < end; at++) crc = (crc >>> 8) ^ TABLES[(crc ^ bytes[at]) & 0xff];
  return ~crc;
}

const MIX = 0x5bd1e995;

/** The hash by which Kafka's Java producer chooses the partition of a key. */
export function murmur2(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x9747b28c ^ (end - start);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (at < end) {
    for (let shift = 0; at < end; at++, shift += 8) hash ^= bytes[at] << shift;
    hash = Math.imul(hash, MIX);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}
