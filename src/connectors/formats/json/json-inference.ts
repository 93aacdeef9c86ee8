import { SqlError } from "../../../common/errors.js";
import { arrayOf, type Field, isTimestamp, mapOf, rowOf, type SqlType, STRING } from "../../../data/types.js";
import type { DataFile, FileSchema } from "../format.js";
import { withFile } from "../input-file.js";
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../text/characters.js";
import { LineWindow } from "../text/line-window.js";
import { textSourceOf } from "../text/text-source.js";
import { TypeGuess } from "../text/type-guess.js";
import { asJsonLines } from "./json-documents.js";
import { readLine } from "./json-lines.js";
import { isNullAt, stringAt, walk } from "./json-syntax.js";

const SAMPLE_BYTES = 2 ** 20;
const SAMPLE_FILES = 32;
/** A nested object with more keys than this is taken for a map. */
const MAX_ROW_FIELDS = 200;
/** Values nested deeper than this stay JSON text. */
const MAX_TYPE_DEPTH = 16;

export async function inferJson(files: readonly DataFile[]): Promise<Omit<FileSchema, "inferred">> {
  const record = new ValueGuess(0);
  let budget = SAMPLE_BYTES;
  for (const file of files.slice(0, SAMPLE_FILES)) if (budget > 0) budget -= await sample(file, record, budget);
  const fields = record.fields();
  if (fields.length === 0) throw new SqlError(`${files[0].path} has no keys, so its columns are not known.`);
  return { fields, options: {} };
}

/** Returns how many bytes it read. */
function sample(file: DataFile, record: ValueGuess, budget: number): Promise<number> {
  return withFile(file, async (input) => {
    const source = await asJsonLines(await textSourceOf(input));
    const window = new LineWindow(source, source.start, source.end, SAMPLE_BYTES / 4);
    try {
      while (window.offset + window.bytes.length < budget && (await window.advance(window.bytes.length))) {
        for (let at = 0; at < window.bytes.length;) {
          at = readLine(window.bytes, at, (bytes, start) => record.addObject(bytes, start));
        }
      }
    } catch (error) {
      throw await window.located(error);
    }
    return window.offset + window.bytes.length;
  });
}

/** All that was seen at one place in the records. */
export class ValueGuess {
  private readonly scalars = new TypeGuess();
  private readonly separators = new Set<string>();
  private items: ValueGuess | undefined;
  private members: Map<string, ValueGuess> | undefined;

  constructor(private readonly depth: number) {}

  addObject(bytes: Buffer, start: number): number {
    const members = (this.members ??= new Map<string, ValueGuess>());
    const add = (key: string, from: number, to: number): void => {
      if (!members.has(key)) members.set(key, new ValueGuess(this.depth + 1));
      members.get(key)!.add(bytes, from, to);
    };
    return walk(bytes, start, add);
  }

  /** With a `separator`, timestamps that have another between date and time stay text. */
  fields(separator?: string): Field[] {
    return [...(this.members ?? [])].map(([name, guess]) => ({ name, type: guess.type(separator) }));
  }

  /** What stands between date and time in the timestamps here and below. */
  timeSeparators(): Set<string> {
    const inner = [...(this.members?.values() ?? []), ...(this.items ? [this.items] : [])];
    const own = isTimestamp(this.scalars.type) ? this.separators : [];
    return new Set([...own, ...inner.flatMap((guess) => [...guess.timeSeparators()])]);
  }

  private add(bytes: Buffer, start: number, end: number): void {
    if (isNullAt(bytes, start) || this.depth > MAX_TYPE_DEPTH) return;
    if (bytes[start] === QUOTE) this.addString(stringAt(bytes, start, end));
    else if (bytes[start] === OPEN_BRACE) this.addObject(bytes, start);
    else if (bytes[start] !== OPEN_BRACKET) this.scalars.add(bytes.toString("latin1", start, end));
    else {
      const items = (this.items ??= new ValueGuess(this.depth + 1));
      walk(bytes, start, (_, from, to) => items.add(bytes, from, to));
    }
  }

  private addString(text: string): void {
    this.scalars.addString(text);
    const separator = text.charAt("2000-01-01".length);
    if (separator === " " || separator === "T") this.separators.add(separator);
  }

  /** STRING holds any JSON value, so it is the type of mixtures. */
  private type(separator?: string): SqlType {
    const { scalars, items, members } = this;
    if (Number(!scalars.empty) + Number(items !== undefined) + Number(members !== undefined) > 1) return STRING;
    if (items !== undefined) return arrayOf(items.type(separator));
    if (members === undefined) {
      const misspelt = separator !== undefined && [...this.separators].some((own) => own !== separator);
      return misspelt && isTimestamp(scalars.type) ? STRING : scalars.type;
    }
    return members.size === 0 || members.size > MAX_ROW_FIELDS ? mapOf(STRING, STRING) : rowOf(this.fields(separator));
  }
}
