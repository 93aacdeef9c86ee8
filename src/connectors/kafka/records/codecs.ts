import { gzipSync } from "node:zlib";
import snappyjs from "snappyjs";
import { withHeap } from "../../formats/kernels/heap.js";
import { unpacksTooLarge } from "../../formats/limits.js";
import { decompressLz4Frame } from "../../formats/lz4.js";
import { snappy, snappySize } from "../../formats/snappy.js";
import { decompressGzip } from "../../formats/zlib.js";
import { compressZstd, decompressZstd } from "../../formats/zstd.js";
import { compressLz4Frame } from "./lz4.js";

/** In the order of their numbers in a batch's attributes. The last needs `loadZstd` first. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

export type Codec = (typeof CODECS)[number];

export interface Compressor {
  readonly codec: Codec;
  compress(data: Uint8Array): Uint8Array;
}

/** Java frames its snappy blocks: this magic number and two versions, and then each block after its length. */
const XERIAL_HEADER = Buffer.from("82534e41505059000000000100000001", "hex");
const XERIAL_BLOCK_BYTES = 32 << 10;

const COMPRESSORS: Record<Codec, Compressor["compress"]> = {
  none: (data) => data,
  gzip: gzipSync,
  snappy: packSnappy,
  lz4: compressLz4Frame,
  zstd: compressZstd,
};

export function compressorOf(codec: Codec): Compressor {
  return { codec, compress: COMPRESSORS[codec] };
}

/** Throws as soon as the result would be larger than `limit`. */
export function decompress(codec: Codec, data: Buffer, limit: number): Uint8Array {
  switch (codec) {
    case "none":
      return data;
    case "gzip":
      return decompressGzip(data, limit);
    case "snappy":
      return unpackSnappy(data, limit);
    case "lz4":
      return decompressLz4Frame(data, limit);
    case "zstd":
      return decompressZstd(data, limit);
  }
}

function packSnappy(data: Uint8Array): Uint8Array {
  const parts: Uint8Array[] = [XERIAL_HEADER];
  for (let at = 0; at < data.length; at += XERIAL_BLOCK_BYTES) {
    const block = snappyjs.compress(data.subarray(at, at + XERIAL_BLOCK_BYTES));
    const length = Buffer.alloc(4);
    length.writeInt32BE(block.length);
    parts.push(length, block);
  }
  return Buffer.concat(parts);
}

function unpackSnappy(data: Buffer, limit: number): Uint8Array {
  const blocks = data.subarray(0, 8).equals(XERIAL_HEADER.subarray(0, 8)) ? xerialBlocks(data) : [data];
  if (blocks.reduce((total, block) => total + snappySize(block), 0) > limit) throw unpacksTooLarge(limit);
  const parts = blocks.map((block) => {
    const size = snappySize(block);
    return withHeap((heap) => heap.take(Uint8Array, snappy(block, size, heap).byteOffset, size));
  });
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

function xerialBlocks(data: Buffer): Buffer[] {
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER.length; at < data.length;) {
    if (at + 4 >= data.length) throw new RangeError("a Snappy block is cut short");
    blocks.push(data.subarray(at + 4, (at += 4 + data.readUInt32BE(at))));
  }
  return blocks;
}
