import { unpacksTooLarge } from "./limits.js";
import type * as Library from "./zstd-library.js";

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const LEVEL = 3;
const MAX_BLOCK_BYTES = 128 * 1024;
const [RLE_BLOCK, COMPRESSED_BLOCK] = [1, 2];

interface Frame {
  readonly end: number;
  readonly declaredBytes: number | undefined;
  /** What its blocks can give. */
  readonly mostBytes: number;
}

let library: typeof Library | undefined;

/** Must come before the other functions, once in each thread. It compiles WebAssembly, which most jobs never need. */
export async function loadZstd(): Promise<void> {
  library ??= await import("./zstd-library.js");
}

export function compressZstd(data: Uint8Array): Uint8Array {
  return loadedLibrary().compress(data, LEVEL);
}

/** The library allocates whatever a frame asks for, so it gets one at a time, once that is known to be plausible. */
export function decompressZstd(data: Uint8Array, limit: number): Uint8Array {
  const { decompress } = loadedLibrary();
  const input = Buffer.from(data.buffer, data.byteOffset, data.length);
  const parts: Uint8Array[] = [];
  for (let at = 0, room = limit; at < input.length;) {
    if (numberAt(input, at, 4) >>> 4 === SKIPPABLE_MAGIC) {
      at += 8 + numberAt(input, at + 4, 4);
      continue;
    }
    const { end, declaredBytes = 0, mostBytes } = frameAt(input, at);
    if (declaredBytes > mostBytes) throw new RangeError("a Zstandard frame is shorter than it claims");
    if (declaredBytes > room) throw unpacksTooLarge(limit);
    try {
      parts.push(decompress(input.subarray(at, (at = end)), { defaultHeapSize: Math.min(room, mostBytes) }));
    } catch (error) {
      const outOfRoom = mostBytes > room && declaredBytes === 0 && String(error).endsWith("code -70");
      throw outOfRoom ? unpacksTooLarge(limit) : new RangeError("a block is not valid Zstandard");
    }
    room -= parts[parts.length - 1].length;
  }
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

function loadedLibrary(): typeof Library {
  if (library === undefined) throw new Error("Zstandard has not been loaded");
  return library;
}

function frameAt(input: Buffer, start: number): Frame {
  if (numberAt(input, start, 4) !== MAGIC) throw new RangeError("it is not a Zstandard frame");
  const descriptor = numberAt(input, start + 4, 1);
  const singleSegment = (descriptor >> 5) & 1;
  const sizeAt = start + 6 - singleSegment + [0, 1, 2, 4][descriptor & 3];
  const sizeBytes = [singleSegment, 2, 4, 8][descriptor >> 6];
  const declaredBytes = sizeBytes === 0 ? undefined : numberAt(input, sizeAt, sizeBytes) + (sizeBytes === 2 ? 256 : 0);
  let [at, mostBytes] = [sizeAt + sizeBytes, 0];
  for (let last = 0; last === 0;) {
    const header = numberAt(input, at, 3);
    const [kind, size] = [(header >> 1) & 3, header >> 3];
    mostBytes += kind === COMPRESSED_BLOCK ? MAX_BLOCK_BYTES : size;
    at += 3 + (kind === RLE_BLOCK ? 1 : size);
    last = header & 1;
  }
  // A checksum may follow.
  return { end: at + (descriptor & 4), declaredBytes, mostBytes };
}

function numberAt(input: Buffer, at: number, bytes: number): number {
  if (at + bytes > input.length) throw new RangeError("a Zstandard frame is cut short");
  return bytes === 8 ? Number(input.readBigUint64LE(at)) : input.readUintLE(at, bytes);
}
