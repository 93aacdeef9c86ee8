import { withCommas } from "../../../common/counted.js";
import { SqlError } from "../../../common/errors.js";
import { claimHeap } from "../../../data/heap.js";
import { arrayOf, type Field, isTimestamp, mapOf, rowOf, type SqlType, STRING } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import type { DataFile, FileSchema, Warnings } from "../format.js";
import { withFile } from "../input-file.js";
import { checkColumnCount, MAX_COLUMNS } from "../limits.js";
import { CR, LF, OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../text/characters.js";
import { TextError } from "../text/text-error.js";
import { encodingFrom, type TextSource, textSourceOf } from "../text/text-source.js";
import { TypeGuess } from "../text/type-guess.js";
import { Utf8Window } from "../text/utf8-window.js";
import { asJsonLines } from "./json-documents.js";
import { readLine } from "./json-lines.js";
import { CHARSET, IGNORE_ERRORS, SAMPLE_SIZE } from "./json-options.js";
import { isNullAt, stringAt, walk } from "./json-syntax.js";

const WINDOW_BYTES = 2 ** 18;
/** Unless the size of the sample is given. */
const SAMPLE_FILES = 32;
/** A nested object with more keys than this is taken for a map. */
const MAX_ROW_FIELDS = 200;
/** Values nested deeper than this stay JSON text. */
const MAX_TYPE_DEPTH = 16;
const MAX_PLACES = 500_000;
const PLACE_BYTES = 1000;

export async function inferJson(
  files: readonly DataFile[],
  options: Settings,
  context: Warnings,
): Promise<Omit<FileSchema, "inferred">> {
  const record = new ValueGuess(0);
  const [encoding, lenient] = [encodingFrom(CHARSET, options, true, context), IGNORE_ERRORS.read(options)];
  let budget = SAMPLE_SIZE.read(options);
  for (const file of Object.hasOwn(options, SAMPLE_SIZE.key) ? files : files.slice(0, SAMPLE_FILES)) {
    budget -= await withFile(file, async (input) => {
      const source = await textSourceOf(input, encoding);
      return sample(lenient ? source : await asJsonLines(source), record, budget, lenient);
    });
    if (budget <= 0) break;
  }
  const fields = record.fields();
  checkColumnCount(files[0].path, fields.length);
  if (fields.length === 0) throw new SqlError(`${files[0].path} has no keys, so its columns are not known.`);
  return { fields, options: {} };
}

/** Returns how many bytes it read. */
async function sample(source: TextSource, record: ValueGuess, budget: number, lenient: boolean): Promise<number> {
  const window = new Utf8Window(source, source.start, source.end, WINDOW_BYTES);
  let size = 0;
  try {
    while (size <= budget && (await window.advance(window.bytes.length))) {
      for (let at = 0; at < window.bytes.length;) at = addLine(window.bytes, at, record, lenient);
      size += window.bytes.length;
    }
  } catch (error) {
    throw await window.located(error);
  }
  return size;
}

function addLine(bytes: Buffer, start: number, record: ValueGuess, lenient: boolean): number {
  try {
    return readLine(bytes, start, (_, from) => record.addObject(bytes, from));
  } catch (error) {
    if (!(lenient && error instanceof TextError)) throw error;
    let at = start;
    while (bytes[at] !== LF && bytes[at] !== CR) at++;
    return at + 1;
  }
}

/** All that was seen at one place in the records. */
export class ValueGuess {
  private readonly scalars = new TypeGuess(false);
  private readonly separators = new Set<string>();
  private items: ValueGuess | undefined;
  private members: Map<string, ValueGuess> | undefined;

  /** `tree` counts the places of all the records. */
  constructor(
    private readonly depth: number,
    private readonly tree = { places: 0 },
  ) {}

  addObject(bytes: Buffer, start: number): number {
    const members = (this.members ??= new Map<string, ValueGuess>());
    const mostKeys = this.depth === 0 ? MAX_COLUMNS : MAX_ROW_FIELDS;
    const add = (key: string, from: number, to: number): void => {
      // One key beyond the most tells that there are too many.
      if (!members.has(key) && members.size <= mostKeys) members.set(key, this.newPlace(from));
      members.get(key)?.add(bytes, from, to);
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
      const items = (this.items ??= this.newPlace(start));
      walk(bytes, start, (_, from, to) => items.add(bytes, from, to));
    }
  }

  private newPlace(at: number): ValueGuess {
    if (++this.tree.places > MAX_PLACES) {
      throw new TextError(
        `there are more than ${withCommas(MAX_PLACES)} different paths to values. Declare the table.`,
        at,
      );
    }
    claimHeap(PLACE_BYTES);
    return new ValueGuess(this.depth + 1, this.tree);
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
