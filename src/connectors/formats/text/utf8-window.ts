import { isAscii, isUtf8 } from "node:buffer";
import { LF } from "./characters.js";
import { LineWindow } from "./line-window.js";
import { TextError } from "./text-error.js";
import type { TextSource } from "./text-source.js";

/**
 * Slides over a text as a `LineWindow` does. Where the source allows it, lines that look like Windows-1252 are turned
 * into UTF-8. Deciding this for each window lets such a file be cut among tasks, and its first accent may come late.
 */
export class Utf8Window {
  bytes: Buffer = Buffer.alloc(0);
  validUtf8 = true;
  private converted = false;
  private readonly stored: LineWindow;

  constructor(
    private readonly source: TextSource,
    start: number,
    end: number,
    room?: Buffer | number,
  ) {
    this.stored = new LineWindow(source, start, end, room);
  }

  /** Drops the first `consumed` bytes and adds at least one line. Returns false at the end. */
  async advance(consumed: number): Promise<boolean> {
    const storedBytes = this.storedIndex(consumed);
    if (this.stored.last) return false;
    this.converted = false;
    const more = await this.stored.advance(storedBytes);
    this.bytes = this.stored.bytes;
    this.validUtf8 = isUtf8(this.bytes);
    if (!this.validUtf8 && this.source.onWindows1252 !== undefined && looksLikeWindows1252(this.bytes)) {
      this.source.onWindows1252();
      // Unless it streams, Node's decoder takes Windows-1252 for Latin-1, and loses € and curly quotes.
      this.bytes = Buffer.from(new TextDecoder("windows-1252").decode(this.bytes, { stream: true }));
      this.converted = this.validUtf8 = true;
    }
    return more;
  }

  /** Where a byte of the window is in the text. */
  positionOf(index: number): number {
    return this.stored.offset + this.storedIndex(index);
  }

  /** The byte of the window that is nearest to a position in the text. */
  indexOf(position: number): number {
    const distance = Math.min(this.stored.bytes.length, Math.max(0, position - this.stored.offset));
    if (!this.converted) return distance;
    let index = 0;
    for (let rest = distance; rest > 0; rest--) for (index++; continues(this.bytes[index]);) index++;
    return index;
  }

  located(error: unknown): Promise<unknown> {
    return this.stored.located(
      error instanceof TextError ? new TextError(error.message, this.storedIndex(error.at)) : error,
    );
  }

  private storedIndex(index: number): number {
    if (!this.converted) return index;
    if (index === this.bytes.length) return this.stored.bytes.length;
    let characters = 0;
    for (let at = 0; at < index; at++) if (!continues(this.bytes[at])) characters++;
    return characters;
  }
}

function continues(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** Bytes that Windows-1252 lacks, or a run that is a word in another script rather than a few accents. */
const FOREIGN = /[\x81\x8d\x8f\x90\x9d]|[\xa1-\xff]{4}/;

/** A line of true UTF-8 shows that the file is damaged or mixed instead. */
function looksLikeWindows1252(bytes: Buffer): boolean {
  if (FOREIGN.test(bytes.toString("latin1"))) return false;
  for (let start = 0, end: number; start < bytes.length; start = end) {
    end = bytes.indexOf(LF, start) + 1 || bytes.length;
    const line = bytes.subarray(start, end);
    if (!isAscii(line) && isUtf8(line)) return false;
  }
  return true;
}
