const BLOCK_BYTES = 64 << 10;
/** The magic number; independent blocks, which Kafka's Java code insists on; 64 kB each; and the checksum of these. */
const FRAME_HEADER = [0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, 0x82];
const MIN_MATCH = 4;
/** The format wants a block to end with 5 literals, and its last match to start 12 bytes before the end. */
const LAST_LITERALS = 5;
const LAST_MATCH = 12;

export function compressLz4Frame(data: Uint8Array): Uint8Array {
  const input = Buffer.from(data.buffer, data.byteOffset, data.length);
  const output = Buffer.alloc(data.length + (data.length >> 7) + 64);
  const seen = new Int32Array(1 << 12).fill(-1);
  output.set(FRAME_HEADER);
  let size = FRAME_HEADER.length;
  for (let start = 0; start < input.length; start += BLOCK_BYTES) {
    const end = Math.min(input.length, start + BLOCK_BYTES);
    const packed = compressBlock(input, start, end, output, size + 4, seen) - size - 4;
    const shrank = packed < end - start;
    output.writeInt32LE(shrank ? packed : (end - start) | (1 << 31), size);
    size += 4 + (shrank ? packed : input.copy(output, size + 4, start, end));
  }
  return output.subarray(0, output.writeInt32LE(0, size));
}

/** `seen` holds where each hash of four bytes was last met. Returns the end of the output. */
function compressBlock(
  input: Buffer,
  start: number,
  end: number,
  output: Buffer,
  to: number,
  seen: Int32Array,
): number {
  let pending = start;
  const writeLongLength = (length: number): void => {
    for (length -= 15; length >= 0; length -= 255) output[to++] = Math.min(length, 255);
  };
  const writeLiterals = (until: number, matchLength: number): void => {
    output[to++] = (Math.min(until - pending, 15) << 4) | Math.min(matchLength, 15);
    writeLongLength(until - pending);
    while (pending < until) output[to++] = input[pending++];
  };
  for (let at = start; at + LAST_MATCH <= end;) {
    const word = input.readInt32LE(at);
    const slot = Math.imul(word, 0x9e3779b1) >>> 20;
    const earlier = seen[slot];
    seen[slot] = at;
    if (earlier < start || input.readInt32LE(earlier) !== word) {
      at++;
      continue;
    }
    let length = MIN_MATCH;
    while (at + length < end - LAST_LITERALS && input[earlier + length] === input[at + length]) length++;
    writeLiterals(at, length - MIN_MATCH);
    to = output.writeUInt16LE(at - earlier, to);
    writeLongLength(length - MIN_MATCH);
    pending = at += length;
  }
  writeLiterals(end, 0);
  return to;
}
