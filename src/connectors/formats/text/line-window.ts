import { DataError } from "../../../common/errors.js";
import { WINDOW_BYTES } from "../kernels/heap.js";
import { CR, LF } from "./characters.js";
import { TextError } from "./text-error.js";
import type { ByteReader, TextSource } from "./text-source.js";

export const MAX_RECORD_BYTES = 16 * 2 ** 20;

/** Slides over part of a text. It always ends with a line break, which spares scanning loops a test for the end. */
export class LineWindow {
  /** Whole lines. */
  bytes: Buffer = Buffer.alloc(0);
  /** Where `bytes` starts in the text. */
  offset: number;
  /** Whether nothing follows `bytes`. */
  last = false;
  private buffer: Buffer;
  private filled = 0;
  private readonly read: ByteReader;

  constructor(
    private readonly source: TextSource,
    start: number,
    end: number,
    /** A buffer to slide in, or the most bytes that a new one should hold. */
    room: Buffer | number = WINDOW_BYTES,
  ) {
    this.offset = start;
    this.read = source.read(start, end);
    this.buffer =
      typeof room === "number" ? Buffer.allocUnsafe(Math.min(room, Math.max(0, end - start) + 1) + 1) : room;
  }

  /** Drops the first `consumed` bytes and adds at least one line. Returns false at the end. */
  async advance(consumed: number): Promise<boolean> {
    if (this.last) return false;
    const kept = this.bytes.length - consumed;
    this.buffer.copyWithin(0, consumed, this.filled);
    this.filled -= consumed;
    this.offset += consumed;
    let length = 0;
    while (length <= kept && !this.last) {
      await this.fill();
      length = this.last ? this.filled : this.endOfLastLine(kept);
    }
    this.bytes = this.buffer.subarray(0, length);
    return length > 0;
  }

  /** Names the file, line and column of a fault in `bytes`. Lines are only counted now, from the start of the text. */
  async located(error: unknown): Promise<unknown> {
    if (!(error instanceof TextError)) return error;
    const { path, start, original = this.source } = this.source;
    const { line, column } = await positionOf(original, this.offset + error.at - start);
    return new DataError(`${path}, line ${line}, column ${column}: ${error.message}`);
  }

  private async fill(): Promise<void> {
    // One byte stays free for the line break that the last line may lack.
    if (this.filled === this.buffer.length - 1) this.grow();
    const room = this.buffer.subarray(this.filled, this.buffer.length - 1);
    const length = await this.read(room);
    this.filled += length;
    this.last = length < room.length;
    if (this.last && this.filled > 0 && this.buffer[this.filled - 1] !== LF) this.buffer[this.filled++] = LF;
  }

  private grow(): void {
    if (this.filled >= MAX_RECORD_BYTES) {
      throw new TextError("this record is longer than the limit of 16 MB. Is a closing quote missing?", 0);
    }
    const larger = Buffer.allocUnsafe(Math.min(2 * this.filled, MAX_RECORD_BYTES) + 1);
    this.buffer.copy(larger, 0, 0, this.filled);
    this.buffer = larger;
  }

  /** A CR counts only where no LF does, and not as the last byte, since an LF may follow it. */
  private endOfLastLine(kept: number): number {
    const end = this.buffer.lastIndexOf(LF, this.filled - 1) + 1;
    return end > kept || this.filled < 2 ? end : this.buffer.lastIndexOf(CR, this.filled - 2) + 1;
  }
}

/** The first position at or after `offset` that follows an LF or starts the text. */
export async function lineStartFrom(source: TextSource, offset: number): Promise<number> {
  if (offset <= source.start) return source.start;
  if (offset >= source.end) return source.end;
  const read = source.read(offset - 1, source.end);
  const block = Buffer.allocUnsafe(16 * 1024);
  for (let position = offset - 1, length: number; (length = await read(block)) > 0; position += length) {
    const found = block.subarray(0, length).indexOf(LF);
    if (found >= 0) return position + found + 1;
  }
  return source.end;
}

async function positionOf(source: TextSource, distance: number): Promise<{ line: number; column: number }> {
  const read = source.read(source.start, source.end);
  const block = Buffer.allocUnsafe(WINDOW_BYTES);
  let [line, column, previous] = [1, 1, 0];
  for (let rest = distance, length: number; rest > 0; rest -= length) {
    length = await read(block.subarray(0, Math.min(rest, block.length)));
    if (length === 0) break;
    for (let at = 0; at < length; at++) {
      const byte = block[at];
      if (byte === CR || (byte === LF && previous !== CR)) line++;
      if (byte === CR || byte === LF) column = 1;
      else if ((byte & 0xc0) !== 0x80) column++;
      previous = byte;
    }
  }
  return { line, column };
}
