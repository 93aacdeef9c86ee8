import type { CompressionCodec } from "hyparquet";
import { DataError } from "../../../common/errors.js";
import type { Heap } from "../kernels/heap.js";
import { snappy } from "../snappy.js";

/** Decompresses a page that should give `size` bytes. The result may lie in the heap. */
export type Codec = (input: Uint8Array, size: number, heap: Heap) => Uint8Array;

/** The libraries of the other codecs take long to load. */
const LOADERS: Partial<Record<CompressionCodec, () => Codec | Promise<Codec>>> = {
  UNCOMPRESSED: () => (input) => input,
  SNAPPY: () => snappy,
  GZIP: () => zlibCodec("gunzipSync"),
  BROTLI: () => zlibCodec("brotliDecompressSync"),
  ZSTD: async () => (await import("./zstd.js")).zstd,
  LZ4: () => hyparquetCodec("LZ4"),
  LZ4_RAW: () => hyparquetCodec("LZ4_RAW"),
};

/** One that is not supported fails when it is used, where the column is known. */
export async function loadCodec(name: CompressionCodec): Promise<Codec> {
  const decompress = await LOADERS[name]?.();
  return (input, size, heap) => {
    if (decompress === undefined) throw new DataError(`the codec ${name} is not supported.`);
    const page = decompress(input, size, heap);
    if (page.length !== size) throw new RangeError(`a page has ${page.length} bytes where ${size} are expected`);
    return page;
  };
}

async function zlibCodec(method: "gunzipSync" | "brotliDecompressSync"): Promise<Codec> {
  const zlib = await import("node:zlib");
  return (input, size) => zlib[method](input, { maxOutputLength: size });
}

async function hyparquetCodec(name: "LZ4" | "LZ4_RAW"): Promise<Codec> {
  const { compressors } = await import("hyparquet-compressors");
  return (input, size) => compressors[name]!(input, size);
}
