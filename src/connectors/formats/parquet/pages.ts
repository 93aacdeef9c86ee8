import type { Encoding } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { DataError } from "../../../common/errors.js";
import type { Heap } from "../kernels/heap.js";
import type { Codec } from "./codecs.js";
import { viewOf } from "./physical.js";
import type { LeafNode } from "./schema-tree.js";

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

export function* pagesOf(chunk: Uint8Array, codec: Codec, leaf: LeafNode, heap: Heap): Generator<Page> {
  const decompress = (bytes: Uint8Array, size: number): Uint8Array =>
    size === 0 ? new Uint8Array(0) : codec(bytes, size, heap);
  const reader = { view: viewOf(chunk), offset: 0 };
  while (reader.offset < chunk.length) {
    const header = parquetHeader(reader);
    const { dictionary_page_header: dictionary, data_page_header: v1, data_page_header_v2: v2 } = header;
    const size = header.uncompressed_page_size;
    if (!(header.compressed_page_size >= 0)) throw new RangeError("a page has no size");
    const body = chunk.subarray(reader.offset, (reader.offset += header.compressed_page_size));
    if (dictionary) yield { kind: "dictionary", count: dictionary.num_values, values: decompress(body, size) };
    else if (v1) {
      const [repetitions, rest] = splitLevels(decompress(body, size), leaf.repeated, v1.repetition_level_encoding);
      const [definitions, values] = splitLevels(rest, leaf.defined, v1.definition_level_encoding);
      yield { kind: "data", count: v1.num_values, encoding: v1.encoding, repetitions, definitions, values };
    } else if (v2) {
      const levelBytes = v2.repetition_levels_byte_length + v2.definition_levels_byte_length;
      const repetitions = body.subarray(0, v2.repetition_levels_byte_length);
      const definitions = body.subarray(repetitions.length, levelBytes);
      const stored = body.subarray(levelBytes);
      const values = v2.is_compressed === false ? stored : decompress(stored, size - levelBytes);
      yield { kind: "data", count: v2.num_values, encoding: v2.encoding, repetitions, definitions, values };
    }
  }
}

/** In version 1, levels follow their length, and are left out if they can only be 0. */
function splitLevels(page: Uint8Array, maxLevel: number, encoding: Encoding): [Uint8Array, Uint8Array] {
  if (maxLevel === 0) return [page.subarray(0, 0), page];
  if (encoding !== "RLE") throw new DataError(`levels in the encoding ${encoding} are not supported.`);
  const end = 4 + viewOf(page).getUint32(0, true);
  return [page.subarray(4, end), page.subarray(end)];
}
