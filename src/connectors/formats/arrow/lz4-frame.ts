import { grown } from "../../../data/arrays.js";

const MAGIC = 0x184d2204;
const HAS_DICTIONARY_ID = 1;
const HAS_CONTENT_SIZE = 8;
const HAS_BLOCK_CHECKSUMS = 16;
const MIN_MATCH = 4;

/** Unpacks an LZ4 frame, which is what Feather files use by default. Its blocks may refer to those before them. */
export function decompressLz4Frame(input: Uint8Array, limit = Infinity): Uint8Array {
  const view = new DataView(input.buffer, input.byteOffset, input.length);
  if (view.getUint32(0, true) !== MAGIC) throw new RangeError("not an LZ4 frame");
  const flags = input[4];
  let at = 7 + (flags & HAS_CONTENT_SIZE ? 8 : 0) + (flags & HAS_DICTIONARY_ID ? 4 : 0);
  let output = new Uint8Array(4 * input.length);
  let size = 0;

  const reserve = (length: number): void => {
    if (size + length > limit) throw new RangeError(`it unpacks to more than ${limit} bytes`);
    if (size + length > output.length) output = grown(output, size + length);
  };
  const copyLiterals = (length: number): void => {
    if (at + length > input.length) throw new RangeError("an LZ4 block is cut short");
    reserve(length);
    for (const end = at + length; at < end;) output[size++] = input[at++];
  };
  const readLength = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15; more; more = input[at++] === 255) length += view.getUint8(at);
    return length;
  };

  for (let header: number; (header = view.getInt32(at, true)) !== 0; at += flags & HAS_BLOCK_CHECKSUMS ? 4 : 0) {
    const end = (at += 4) + (header & 0x7fffffff);
    if (header < 0) copyLiterals(end - at);
    while (at < end) {
      const token = input[at++];
      copyLiterals(readLength(token >> 4));
      if (at >= end) break;
      let from = size - view.getUint16(at, true);
      at += 2;
      const length = readLength(token & 15) + MIN_MATCH;
      if (from < 0 || from === size) throw new RangeError("an LZ4 match lies outside the data");
      reserve(length);
      for (const stop = size + length; size < stop;) output[size++] = output[from++];
    }
  }
  return output.subarray(0, size);
}
