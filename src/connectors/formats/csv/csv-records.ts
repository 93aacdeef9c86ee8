import { CR, LF } from "../text/characters.js";
import { checkUtf8 } from "../text/column-parser.js";
import { TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import { Utf8Window } from "../text/utf8-window.js";
import { CHARSET, type CsvDialect } from "./csv-options.js";
import { CsvTokenizer, nextLine } from "./csv-tokenizer.js";

export interface CsvRecord {
  readonly fields: readonly string[];
  /** Where it starts, counted from 1. */
  readonly line: number;
}

const WINDOW_BYTES = 64 * 1024;

/**
 * Hands `visit` the records at the start of a text until it returns false, leaving out the lines that the dialect
 * skips. `size` is about how many bytes have been read. Returns where the last record that was visited ends.
 */
export async function visitRecords(
  source: TextSource,
  dialect: CsvDialect,
  visit: (record: CsvRecord, size: number) => boolean,
): Promise<number> {
  const tokenizer = new CsvTokenizer(dialect);
  const window = new Utf8Window(source, source.start, source.end, WINDOW_BYTES);
  let [at, line, size] = [0, 1, 0];
  let first = true;
  try {
    while (await window.advance(at)) {
      const { bytes } = window;
      for (at = 0; at < bytes.length;) {
        let next = line <= dialect.skipLines ? nextLine(bytes, at) : tokenizer.skipIgnored(bytes, at);
        if (next === at && dialect.skipEmpty) next = tokenizer.skipEmpty(bytes, at);
        if (next === at) {
          const record = tokenizer.record(bytes, at);
          if (record === undefined) break;
          next = record.next;
          if (first) checkUtf8(bytes, at, next, CHARSET.key);
          first = false;
          if (!visit({ fields: record.fields, line }, size + next - at)) return window.positionOf(next);
        }
        for (size += next - at; at < next; at++) {
          if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) line++;
        }
      }
    }
    if (at < window.bytes.length) throw new TextError("a quote in this record is never closed.", at);
    return source.end;
  } catch (error) {
    throw await window.located(error);
  }
}

/** Where the text goes on after some lines, whatever quotes they hold. */
export async function afterLines(source: TextSource, count: number): Promise<number> {
  if (count === 0) return source.start;
  const window = new Utf8Window(source, source.start, source.end, WINDOW_BYTES);
  try {
    for (let rest = count; await window.advance(window.bytes.length);) {
      for (let at = 0; at < window.bytes.length;) {
        at = nextLine(window.bytes, at);
        if (--rest === 0) return window.positionOf(at);
      }
    }
    return source.end;
  } catch (error) {
    throw await window.located(error);
  }
}
