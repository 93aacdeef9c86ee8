import type { CompressionCodec } from "hyparquet";
import { DataError } from "../../../common/errors.js";
import type { Heap } from "../kernels/heap.js";
import { decompressHadoopLz4, decompressLz4Block } from "../lz4.js";
import { snappy } from "../snappy.js";
import { decompressZstd, loadZstd } from "../zstd.js";

/** Decompresses a page that should give `size` bytes. The result may lie in the heap. */
export type Codec = (input: Uint8Array, size: number, heap: Heap) => Uint8Array;

/** Libraries are loaded only for a file that needs them. */
const LOADERS: Partial<Record<CompressionCodec, () => Codec | Promise<Codec>>> = {
  UNCOMPRESSED: () => (input) => input,
  SNAPPY: () => snappy,
  GZIP: async () => (await import("../zlib.js")).decompressGzip,
  BROTLI: async () => (await import("../zlib.js")).decompressBrotli,
  ZSTD: () => loadZstd().then(() => decompressZstd),
  LZ4: () => decompressHadoopLz4,
  LZ4_RAW: () => decompressLz4Block,
};

/** One that is not supported fails when it is used, where the column is known. */
export async function loadCodec(name: CompressionCodec): Promise<Codec> {
  const decompress = await LOADERS[name]?.();
  return (input, size, heap) => {
    if (decompress === undefined) throw new DataError(`the codec ${name ?? "of its pages"} is not supported.`);
    const page = decompress(input, size, heap);
    if (page.length !== size) throw new RangeError(`a page has ${page.length} bytes where ${size} are expected`);
    return page;
  };
}
