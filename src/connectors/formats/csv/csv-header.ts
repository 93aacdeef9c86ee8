import { DataError } from "../../../common/errors.js";
import type { FileSchema } from "../format.js";
import { checkUtf8 } from "../text/column-parser.js";
import { LineWindow } from "../text/line-window.js";
import { shown, TextError } from "../text/text-error.js";
import type { TextSource } from "../text/text-source.js";
import type { CsvTokenizer } from "./csv-tokenizer.js";

export interface CsvRecord {
  readonly fields: readonly string[];
  /** Where the next record starts in the text. */
  readonly end: number;
}

const WINDOW_BYTES = 64 * 1024;

/** The records at the start of a text, without blank lines and comments. */
export async function* leadingRecords(source: TextSource, tokenizer: CsvTokenizer): AsyncGenerator<CsvRecord> {
  const window = new LineWindow(source, source.start, source.end, WINDOW_BYTES);
  try {
    let at = 0;
    let first = true;
    while (await window.advance(at)) {
      const { bytes, offset } = window;
      for (at = 0; at < bytes.length;) {
        const next = tokenizer.skipIgnored(bytes, at);
        const record = next > at ? { fields: [], next } : tokenizer.record(bytes, at);
        if (record === undefined) break;
        if (record.fields.length > 0) {
          if (first) checkUtf8(bytes, at, record.next);
          first = false;
          yield { fields: record.fields, end: offset + record.next };
        }
        at = record.next;
      }
    }
    if (at < window.bytes.length) throw new TextError("a quote in this record is never closed.", at);
  } catch (error) {
    throw await window.located(error);
  }
}

/** Distinct names for the cells of a header. */
export function columnNames(cells: readonly string[]): string[] {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return cells.map((cell, index) => {
    const base = cell.trim() || `column${index}`;
    let name = base;
    while (taken.has(name)) {
      repeats.set(base, (repeats.get(base) ?? 0) + 1);
      name = `${base}_${repeats.get(base)}`;
    }
    taken.add(name);
    return name;
  });
}

/** Where each of the schema's fields stands in the records of a file, and how many fields a record has. */
export interface Layout {
  readonly positions: readonly number[];
  readonly width: number;
}

export function layoutByPosition({ fields }: FileSchema): Layout {
  return { positions: fields.map((_, index) => index), width: fields.length };
}

/** Goes by name if the header has every name, and by position if that contradicts none of them. */
export function layoutByHeader(header: readonly string[], schema: FileSchema, path: string): Layout {
  const names = columnNames(header);
  const exact = new Map(names.map((name, position) => [name, position]));
  const folded = new Map(names.map((name, position) => [name.toLowerCase(), position]));
  const positions = schema.fields.map(({ name }) => exact.get(name) ?? folded.get(name.toLowerCase()) ?? -1);
  const missing = schema.fields[positions.indexOf(-1)];
  if (missing === undefined && new Set(positions).size === positions.length) {
    const used = new Set(positions);
    const extra = header.find((cell, position) => !used.has(position) && cell.trim() !== "");
    if (extra === undefined || !schema.inferred) return { positions, width: header.length };
    throw new DataError(
      `${path}: the header has a column ${shown(extra)} that the first file lacks. Declare the table.`,
    );
  }
  if (!schema.inferred && positions.every((position, index) => position < 0 || position === index)) {
    return layoutByPosition(schema);
  }
  throw new DataError(`${path}: the header ${shown(header.join())} has no column ${shown(missing?.name ?? "")}.`);
}
