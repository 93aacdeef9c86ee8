import { crc32 } from "node:zlib";
import type { Encoding } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { DataError } from "../../../common/errors.js";
import { viewOf } from "../../../data/byte-views.js";
import type { Heap } from "../kernels/heap.js";
import { checkSize } from "../limits.js";
import { checkThrift } from "./check-thrift.js";
import type { Codec } from "./codecs.js";
import type { LeafNode } from "./schema-tree.js";

export const MAX_PAGE_BYTES = 2 ** 30;
const MAX_CHUNK_BYTES = 2 ** 31;

/** A page of either version, decompressed and cut into its sections. */
export type Page =
  | { readonly kind: "dictionary"; readonly count: number; readonly values: Uint8Array }
  | {
      readonly kind: "data";
      /** Counts NULLs and empty lists too. */
      readonly count: number;
      readonly encoding: Encoding;
      readonly repetitions: Uint8Array;
      readonly definitions: Uint8Array;
      readonly values: Uint8Array;
    };

export interface PageReading {
  readonly codec: Codec;
  readonly verifiesChecksums: boolean;
}

export function* pagesOf(
  chunk: Uint8Array,
  { codec, verifiesChecksums }: PageReading,
  leaf: LeafNode,
  heap: Heap,
): Generator<Page> {
  const decompress = (bytes: Uint8Array, size: number): Uint8Array =>
    size === 0 ? new Uint8Array(0) : codec(bytes, size, heap);
  const reader = { view: viewOf(chunk), offset: 0 };
  let unpackedBytes = 0;
  while (reader.offset < chunk.length) {
    checkThrift(chunk, reader.offset);
    const header = parquetHeader(reader);
    const { dictionary_page_header: dictionary, data_page_header: v1, data_page_header_v2: v2 } = header;
    const size = checkedSize(header.uncompressed_page_size);
    checkSize("a page", size, MAX_PAGE_BYTES);
    checkSize("its part of a row group", (unpackedBytes += size), MAX_CHUNK_BYTES);
    const body = chunk.subarray(reader.offset, (reader.offset += checkedSize(header.compressed_page_size)));
    if (verifiesChecksums && header.crc !== undefined && header.crc >>> 0 !== crc32(body)) {
      throw new RangeError("a page does not match its checksum");
    }
    if (dictionary) {
      yield { kind: "dictionary", count: checkedSize(dictionary.num_values, 8 * size), values: decompress(body, size) };
    } else if (v1) {
      const [repetitions, rest] = splitLevels(decompress(body, size), leaf.repeated, v1.repetition_level_encoding);
      const [definitions, values] = splitLevels(rest, leaf.defined, v1.definition_level_encoding);
      yield {
        kind: "data",
        count: checkedSize(v1.num_values),
        encoding: v1.encoding,
        repetitions,
        definitions,
        values,
      };
    } else if (v2) {
      const repetitions = body.subarray(0, checkedSize(v2.repetition_levels_byte_length, body.length));
      const levelBytes =
        repetitions.length + checkedSize(v2.definition_levels_byte_length, body.length - repetitions.length);
      const definitions = body.subarray(repetitions.length, levelBytes);
      const stored = body.subarray(levelBytes);
      const values = v2.is_compressed === false ? stored : decompress(stored, checkedSize(size - levelBytes, size));
      yield {
        kind: "data",
        count: checkedSize(v2.num_values),
        encoding: v2.encoding,
        repetitions,
        definitions,
        values,
      };
    }
  }
}

/** Any field of a damaged header may be missing, or of another type. */
function checkedSize(size: number, most = Infinity): number {
  if (Number.isInteger(size) && size >= 0 && size <= most) return size;
  throw new RangeError("a size in a page's header is wrong");
}

/** In version 1, levels follow their length, and are left out if they can only be 0. */
function splitLevels(page: Uint8Array, maxLevel: number, encoding: Encoding): [Uint8Array, Uint8Array] {
  if (maxLevel === 0) return [page.subarray(0, 0), page];
  if (encoding !== "RLE")
    throw new DataError(`levels in the encoding ${encoding ?? "of its pages"} are not supported.`);
  const end = 4 + viewOf(page).getUint32(0, true);
  return [page.subarray(4, end), page.subarray(end)];
}
