/** The less common encodings. Their values are laid out again as a PLAIN page. */
import type { Encoding, SchemaElement } from "hyparquet";
import { alpDecode } from "hyparquet/src/alp.js";
import { deltaByteArray, deltaLengthByteArray } from "hyparquet/src/delta.js";
import { DataError } from "../../../common/errors.js";
import { packBits } from "../../columns/bits.js";
import type { Heap } from "../kernels/heap.js";
import { decodeHybrid } from "./hybrid.js";
import { viewOf } from "./physical.js";

export function asPlain(
  page: Uint8Array,
  count: number,
  encoding: Encoding,
  element: SchemaElement,
  heap: Heap,
): Uint8Array {
  const reader = { view: viewOf(page), offset: 0 };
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
      const values = heap.allocate(size * count);
      if (heap.kernels.decodeDeltas(heap.place(page), page.length, count, size, values))
        return heap.view(values, size * count);
      throw new RangeError("a page of differences is malformed");
    }
    case "DELTA_LENGTH_BYTE_ARRAY":
    case "DELTA_BYTE_ARRAY": {
      const values = new Array<Uint8Array>(count);
      (encoding === "DELTA_BYTE_ARRAY" ? deltaByteArray : deltaLengthByteArray)(reader, count, values);
      return element.type === "BYTE_ARRAY" ? withLengths(values) : Buffer.concat(values);
    }
    case "BYTE_STREAM_SPLIT":
      return interleaved(page, count);
    case "ALP":
      return new Uint8Array((alpDecode(reader, count, element.type!) as Float64Array).buffer);
    default:
      throw new DataError(`the encoding ${encoding} is not supported.`);
  }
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
