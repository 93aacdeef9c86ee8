import { gunzipSync, gzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import snappyjs from "snappyjs";
import { decompressLz4Frame } from "../../formats/arrow/lz4-frame.js";
import { withHeap } from "../../formats/kernels/heap.js";
import { snappy, snappySize } from "../../formats/snappy.js";
import { compressLz4Frame } from "./lz4.js";

/** In the order of their numbers in a batch's attributes. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

export type Codec = (typeof CODECS)[number];

export interface Compressor {
  readonly codec: Codec;
  compress(data: Uint8Array): Uint8Array;
}

/** Java frames its snappy blocks: this magic number and two versions, and then each block after its length. */
const XERIAL_HEADER = Buffer.from("82534e41505059000000000100000001", "hex");
const XERIAL_BLOCK_BYTES = 32 << 10;
const USUAL_WINDOW_BYTES = 8 << 20;

let zstd: Promise<Compressor> | undefined;

export async function loadCompressor(codec: Codec): Promise<Compressor> {
  if (codec === "zstd") return (zstd ??= loadZstd());
  const compress = { none: (data: Uint8Array) => data, gzip: gzipSync, snappy: packSnappy, lz4: compressLz4Frame };
  return { codec, compress: compress[codec] };
}

async function loadZstd(): Promise<Compressor> {
  const { compress } = await import("../../formats/zstd-library.js");
  return { codec: "zstd", compress: (data) => compress(data, 3) };
}

/** Throws as soon as the result would be larger than `limit`. */
export function decompress(codec: Codec, data: Buffer, limit: number): Uint8Array {
  switch (codec) {
    case "none":
      return data;
    case "gzip":
      return gunzipSync(data, { maxOutputLength: limit });
    case "snappy":
      return unpackSnappy(data, limit);
    case "lz4":
      return decompressLz4Frame(data, limit);
    case "zstd":
      return unpackZstd(data, limit);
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
  if (!data.subarray(0, 8).equals(XERIAL_HEADER.subarray(0, 8))) return unpackSnappyBlock(data, limit);
  const parts: Uint8Array[] = [];
  for (let at = XERIAL_HEADER.length; at < data.length;) {
    const end = at + 4 + data.readUInt32BE(at);
    const part = unpackSnappyBlock(data.subarray(at + 4, end), limit);
    parts.push(part);
    limit -= part.length;
    at = end;
  }
  return Buffer.concat(parts);
}

function unpackSnappyBlock(block: Uint8Array, limit: number): Uint8Array {
  const size = snappySize(block);
  if (size > limit) throw new RangeError(`it unpacks to more than ${limit} bytes`);
  return withHeap((heap) => heap.take(Uint8Array, snappy(block, size, heap).byteOffset, size));
}

function unpackZstd(data: Uint8Array, limit: number): Uint8Array {
  const parts: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((part) => {
    // A frame chooses the size of its window, which is filled only after this call.
    const window = (stream as unknown as { s?: { w?: Uint8Array } }).s?.w?.length ?? 0;
    if (window > Math.max(limit, USUAL_WINDOW_BYTES)) throw new RangeError(`it needs a window of ${window} bytes`);
    if ((size += part.length) > limit) throw new RangeError(`it unpacks to more than ${limit} bytes`);
    parts.push(part);
  });
  stream.push(data, true);
  return Buffer.concat(parts);
}
