import * as zlib from "node:zlib";
import { unpacksTooLarge } from "./limits.js";

export function decompressGzip(input: Uint8Array, limit: number): Uint8Array {
  return within(limit, zlib.gunzipSync, input);
}

export function decompressBrotli(input: Uint8Array, limit: number): Uint8Array {
  return within(limit, zlib.brotliDecompressSync, input);
}

function within(limit: number, decompress: typeof zlib.gunzipSync, input: Uint8Array): Uint8Array {
  try {
    return decompress(input, { maxOutputLength: limit });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? unpacksTooLarge(limit) : error;
  }
}
