/** LZ4 blocks, bare as in Parquet, and in the frames of Arrow, Kafka and Hadoop. */
import { viewOf } from "../../data/byte-views.js";
import { unpacksTooLarge } from "./limits.js";

const MAGIC = 0x184d2204;
const HAS_DICTIONARY_ID = 1;
const HAS_CONTENT_SIZE = 8;
const HAS_BLOCK_CHECKSUMS = 16;
const MIN_MATCH = 4;

export function decompressLz4Block(input: Uint8Array, limit: number): Uint8Array {
  const unpacker = new Unpacker(input, limit);
  unpacker.addBlock(0, input.length);
  return unpacker.result;
}

/** A frame's blocks may refer to those before them. */
export function decompressLz4Frame(input: Uint8Array, limit: number): Uint8Array {
  if (wordAt(input, 0) !== MAGIC) throw new RangeError("it is not an LZ4 frame");
  const flags = input[4];
  const unpacker = new Unpacker(input, limit);
  let at = 7 + (flags & HAS_CONTENT_SIZE ? 8 : 0) + (flags & HAS_DICTIONARY_ID ? 4 : 0);
  for (let header: number; (header = wordAt(input, at)) !== 0; at += flags & HAS_BLOCK_CHECKSUMS ? 4 : 0) {
    const start = at + 4;
    at = start + (header & 0x7fffffff);
    if (header < 0) unpacker.addLiterals(start, at);
    else unpacker.addBlock(start, at);
  }
  return unpacker.result;
}

/** Hadoop puts two sizes before each block. Other writers of Parquet gave a bare block the same codec. */
export function decompressHadoopLz4(input: Uint8Array, size: number): Uint8Array {
  const view = viewOf(input);
  const blocks: [start: number, end: number][] = [];
  let [at, total] = [0, 0];
  while (at + 8 <= input.length) {
    total += view.getUint32(at);
    blocks.push([at + 8, (at += 8 + view.getUint32(at + 4))]);
  }
  if (at !== input.length || total !== size) return decompressLz4Block(input, size);
  const unpacker = new Unpacker(input, size);
  for (const [start, end] of blocks) unpacker.addBlock(start, end);
  return unpacker.result;
}

/** The output grows with what the blocks give, whatever size is claimed for it. */
class Unpacker {
  private output: Uint8Array;
  private size = 0;

  constructor(
    private readonly input: Uint8Array,
    private readonly limit: number,
  ) {
    this.output = new Uint8Array(Math.min(limit, 4 * input.length));
  }

  get result(): Uint8Array {
    return this.output.subarray(0, this.size);
  }

  addLiterals(start: number, end: number): void {
    if (end > this.input.length) throw cutShort();
    this.reserve(this.size + end - start).set(this.input.subarray(start, end), this.size);
    this.size += end - start;
  }

  addBlock(start: number, end: number): void {
    const { input } = this;
    if (end > input.length) throw cutShort();
    let { output, size } = this;
    for (let at = start; at < end;) {
      const token = input[at++];
      let length = token >> 4;
      for (let more = length === 15; more; more = input[at++] === 255) length += input[at];
      if (!(at + length <= end)) throw cutShort();
      if (size + length > output.length) output = this.reserve(size + length);
      for (const stop = at + length; at < stop;) output[size++] = input[at++];
      if (at === end) break;

      let from = size - (input[at++] | (input[at++] << 8));
      length = token & 15;
      for (let more = length === 15; more; more = input[at++] === 255) length += input[at];
      if (at > end) throw cutShort();
      if (from < 0 || from === size) throw new RangeError("an LZ4 match lies outside the data");
      const stop = size + length + MIN_MATCH;
      if (stop > output.length) output = this.reserve(stop);
      while (size < stop) output[size++] = output[from++];
    }
    this.size = size;
  }

  private reserve(size: number): Uint8Array {
    if (size <= this.output.length) return this.output;
    if (size > this.limit) throw unpacksTooLarge(this.limit);
    const larger = new Uint8Array(Math.min(this.limit, Math.max(size, 2 * this.output.length)));
    larger.set(this.output);
    return (this.output = larger);
  }
}

function wordAt(input: Uint8Array, at: number): number {
  if (at + 4 > input.length) throw cutShort();
  return input[at] | (input[at + 1] << 8) | (input[at + 2] << 16) | (input[at + 3] << 24);
}

function cutShort(): RangeError {
  return new RangeError("an LZ4 block is cut short");
}
