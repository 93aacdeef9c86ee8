import { decompress as decompressPlainly } from "fzstd";
import { decompress } from "../zstd-library.js";
import type { Codec } from "./codecs.js";

/** The fast library allocates whatever the first frame asks for, so it gets only those that ask for the page's size. */
export const zstd: Codec = (input, size) =>
  (declaredSize(input) ?? size) === size ? decompress(input, { defaultHeapSize: size }) : decompressPlainly(input);

const DESCRIPTOR_AT = 4;

function declaredSize(frame: Uint8Array): number | undefined {
  const descriptor = frame[DESCRIPTOR_AT];
  const singleSegment = (descriptor >> 5) & 1;
  const start = DESCRIPTOR_AT + 2 - singleSegment + [0, 1, 2, 4][descriptor & 3];
  const length = [singleSegment, 2, 4, 8][descriptor >> 6];
  if (length === 0) return undefined;
  return (
    frame.subarray(start, start + length).reduceRight((size, byte) => 256 * size + byte, 0) + (length === 2 ? 256 : 0)
  );
}
