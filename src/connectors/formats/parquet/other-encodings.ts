/** The less common encodings. Their values are laid out again as a PLAIN page. */
import type { Encoding, ParquetType, SchemaElement } from "hyparquet";
import type { DataReader } from "hyparquet/src/types.js";
import { alpDecode } from "hyparquet/src/alp.js";
import { DataError } from "../../../common/errors.js";
import { viewOf } from "../../../data/byte-views.js";
import { packBits } from "../../columns/bits.js";
import type { Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { checkSize } from "../limits.js";
import { decodeHybrid } from "./hybrid.js";
import { MAX_PAGE_BYTES } from "./pages.js";

const NUMBER_BYTES: Partial<Record<ParquetType, number>> = { INT32: 4, INT64: 8, FLOAT: 4, DOUBLE: 8 };

const FITTING_TYPES: Partial<Record<Encoding, readonly ParquetType[]>> = {
  RLE: ["BOOLEAN"],
  DELTA_BINARY_PACKED: ["INT32", "INT64"],
  DELTA_LENGTH_BYTE_ARRAY: ["BYTE_ARRAY"],
  DELTA_BYTE_ARRAY: ["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"],
};

export function asPlain(
  page: Uint8Array,
  count: number,
  encoding: Encoding,
  element: SchemaElement,
  heap: Heap,
): Uint8Array {
  if (FITTING_TYPES[encoding]?.includes(element.type!) === false) {
    throw new RangeError(`${element.type} cannot be in the encoding ${encoding}`);
  }
  switch (encoding) {
    case "PLAIN":
      return page;
    case "RLE": {
      const booleans = heap.allocate(4 * count);
      decodeHybrid(heap, page.subarray(4), 1, booleans, count);
      return packBits(heap.take(Int32Array, booleans, count));
    }
    case "DELTA_BINARY_PACKED": {
      const size = element.type === "INT32" ? 4 : 8;
      return heap.view(deltasOf(page, count, size, heap).values, size * count);
    }
    case "DELTA_LENGTH_BYTE_ARRAY": {
      const { values: lengths, rest, end } = deltasOf(page, count, 4, heap);
      const size = 4 * count + end - rest;
      const plain = heap.allocate(size);
      if (heap.kernels.joinByteArrays(lengths, count, rest, end, plain)) return heap.view(plain, size);
      throw new RangeError("a value runs past the end of its page");
    }
    case "DELTA_BYTE_ARRAY":
      return withPrefixes(page, count, element.type === "BYTE_ARRAY", heap);
    case "BYTE_STREAM_SPLIT":
      return interleaved(page, count, NUMBER_BYTES[element.type!] ?? element.type_length ?? 0);
    case "ALP":
      return new Uint8Array((alpDecode(readerOf(page), count, element.type!) as Float64Array).buffer);
    default:
      throw new DataError(`the encoding ${encoding ?? "of a page"} is not supported.`);
  }
}

/** hyparquet stops only at the end of a buffer, which for a page in the heap is not the page's end. */
function readerOf(page: Uint8Array): DataReader {
  return { view: viewOf(new Uint8Array(page)), offset: 0 };
}

/** The integers at the start of a page, and where what follows them lies. */
function deltasOf(
  page: Uint8Array,
  count: number,
  size: number,
  heap: Heap,
): Record<"values" | "rest" | "end", Address> {
  const [start, values] = [heap.place(page), heap.allocate(size * count)];
  const rest = heap.kernels.decodeDeltas(start, page.length, count, size, values);
  if (rest === 0) throw new RangeError("a page of differences is malformed");
  return { values, rest, end: start + page.length };
}

/** Each value starts with some bytes of the one before, so a small page can stand for any size. */
function withPrefixes(page: Uint8Array, count: number, withLengths: boolean, heap: Heap): Uint8Array {
  const shared = deltasOf(page, count, 4, heap);
  const own = deltasOf(heap.view(shared.rest, shared.end - shared.rest), count, 4, heap);
  const [prefixes, suffixes] = [shared, own].map(({ values }) => heap.words.subarray(values / 4, values / 4 + count));
  let size = withLengths ? 4 * count : 0;
  for (let row = 0, length = 0, left = own.end - own.rest; row < count; row++) {
    if (prefixes[row] >>> 0 > length || (left -= suffixes[row] >>> 0) < 0) {
      throw new RangeError("a value runs past the end of its page");
    }
    size += length = prefixes[row] + suffixes[row];
  }
  checkSize("a page", size, MAX_PAGE_BYTES);
  const { bytes } = heap;
  const plain = heap.allocate(size);
  for (let row = 0, at = plain, from = own.rest, previous = 0; row < count; row++) {
    if (withLengths) at = bytes.writeUint32LE(prefixes[row] + suffixes[row], at);
    const start = at;
    for (const end = at + prefixes[row]; at < end;) bytes[at++] = bytes[previous++];
    for (const end = at + suffixes[row]; at < end;) bytes[at++] = bytes[from++];
    previous = start;
  }
  return heap.view(plain, size);
}

function interleaved(streams: Uint8Array, count: number, width: number): Uint8Array {
  if (streams.length !== count * width) throw new RangeError("a page is not as long as its values");
  const page = new Uint8Array(streams.length);
  for (let byte = 0; byte < width; byte++) {
    for (let row = 0; row < count; row++) page[row * width + byte] = streams[byte * count + row];
  }
  return page;
}
