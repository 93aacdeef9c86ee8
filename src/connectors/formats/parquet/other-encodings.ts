/** The less common encodings. Their values are laid out again as a PLAIN page. */
import type { Encoding, SchemaElement } from "hyparquet";
import type { DataReader } from "hyparquet/src/types.js";
import { alpDecode } from "hyparquet/src/alp.js";
import { deltaByteArray } from "hyparquet/src/delta.js";
import { DataError } from "../../../common/errors.js";
import { packBits } from "../../columns/bits.js";
import type { Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { decodeHybrid } from "./hybrid.js";
import { viewOf } from "./physical.js";

export function asPlain(
  page: Uint8Array,
  count: number,
  encoding: Encoding,
  element: SchemaElement,
  heap: Heap,
): Uint8Array {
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
    case "DELTA_BYTE_ARRAY": {
      const values = new Array<Uint8Array>(count);
      deltaByteArray(readerOf(page), count, values);
      return element.type === "BYTE_ARRAY" ? withLengths(values) : Buffer.concat(values);
    }
    case "BYTE_STREAM_SPLIT":
      return interleaved(page, count);
    case "ALP":
      return new Uint8Array((alpDecode(readerOf(page), count, element.type!) as Float64Array).buffer);
    default:
      throw new DataError(`the encoding ${encoding} is not supported.`);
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

function withLengths(values: readonly Uint8Array[]): Uint8Array {
  const page = Buffer.allocUnsafe(values.reduce((total, value) => total + 4 + value.length, 0));
  let at = 0;
  for (const value of values) {
    page.set(value, (at = page.writeUint32LE(value.length, at)));
    at += value.length;
  }
  return page;
}

function interleaved(streams: Uint8Array, count: number): Uint8Array {
  const width = Math.floor(streams.length / count);
  const page = new Uint8Array(streams.length);
  for (let byte = 0; byte < width; byte++) {
    for (let row = 0; row < count; row++) page[row * width + byte] = streams[byte * count + row];
  }
  return page;
}
