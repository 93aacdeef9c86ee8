import { CR, LF } from "../text/characters.js";
import { lineStartFrom, LineWindow, MAX_RECORD_BYTES } from "../text/line-window.js";
import { TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import type { CsvDialect } from "./csv-options.js";
import { endAfterQuote } from "./csv-tokenizer.js";

const LOOK_BACK_BYTES = 64 * 1024;
const WINDOW_BYTES = 256 * 1024;

/**
 * The start of the first record at or after `offset`, although a line break there may lie inside quotes.
 *
 * A little before `offset`, a line starts either inside quotes or outside. Both readings are followed until they agree
 * or one proves impossible: text follows a closing quote, or a quote is not closed within the longest record. In the
 * rare case that neither happens, the quotes are followed from the start of the file.
 *
 * Only a malformed file can mislead this. The range before then ends inside quotes or meets the fault, and fails.
 */
export async function recordStartFrom(source: TextSource, offset: number, dialect: CsvDialect): Promise<number> {
  if (offset <= source.start) return source.start;
  const nearby = await lineStartFrom(source, offset - LOOK_BACK_BYTES);
  const guessed = nearby > source.start && nearby <= offset ? await follow(source, nearby, offset, dialect) : undefined;
  return guessed ?? (await follow(source, source.start, offset, dialect)) ?? source.end;
}

async function follow(
  source: TextSource,
  from: number,
  offset: number,
  dialect: CsvDialect,
): Promise<number | undefined> {
  const certain = from === source.start;
  let readings = (certain ? [undefined] : [undefined, from]).map((opened) => new Reading(dialect, offset, opened));
  const window = new LineWindow(source, from, source.end, WINDOW_BYTES);
  try {
    while (window.offset < offset + 2 * MAX_RECORD_BYTES && (await window.advance(window.bytes.length))) {
      const possible = readings.filter((reading) => reading.scan(window));
      if (possible.length > 0 || !certain) readings = possible;
      else return readings[0].recordStart;
      if (readings.length === 0) return undefined;
      const { recordStart } = readings[0];
      if (recordStart !== undefined && readings.every((other) => other.recordStart === recordStart)) {
        return Math.min(recordStart, source.end);
      }
    }
  } catch (error) {
    // A line that is too long is reported by the range that reads it.
    if (!(error instanceof TextError)) throw error;
  }
  return undefined;
}

/** One way to read the quotes in a text. */
class Reading {
  recordStart: number | undefined;

  constructor(
    private readonly dialect: CsvDialect,
    private readonly wanted: number,
    /** Where the quote that is now open stands. */
    private openedAt: number | undefined,
  ) {}

  /** Returns false if the text cannot be read this way. */
  scan({ bytes, offset, last }: LineWindow): boolean {
    const { quote, delimiter } = this.dialect;
    for (let at = 0; at < bytes.length; at++) {
      const found = bytes.indexOf(quote, at);
      const next = found < 0 ? bytes.length : found;
      if (this.openedAt === undefined) {
        if (this.recordStart === undefined && offset + next >= this.wanted) {
          const lineEnd = bytes.subarray(0, next).indexOf(LF, Math.max(at, this.wanted - 1 - offset));
          if (lineEnd >= 0) this.recordStart = offset + lineEnd + 1;
        }
        const before = next === 0 ? LF : bytes[next - 1];
        if (found >= 0 && (before === delimiter || before === LF || before === CR)) this.openedAt = offset + next;
        at = next;
      } else if (offset + next - this.openedAt > MAX_RECORD_BYTES) return false;
      else if (found < 0) break;
      else if (bytes[next + 1] === quote) at = next + 1;
      else if (endAfterQuote(bytes, next, delimiter) < 0) return false;
      else [at, this.openedAt] = [next, undefined];
    }
    return !last || this.openedAt === undefined;
  }
}
