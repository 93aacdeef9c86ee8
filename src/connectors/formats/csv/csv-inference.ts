import { DataError, SqlError } from "../../../common/errors.js";
import { isText } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import type { DataFile, FileSchema } from "../format.js";
import { withFile } from "../input-file.js";
import { shown } from "../text/text-error.js";
import { type TextSource, textSourceOf } from "../text/text-source.js";
import { TypeGuess } from "../text/type-guess.js";
import { columnNames, leadingRecords } from "./csv-header.js";
import { DELIMITER, dialectOf, HEADER, NULL_LITERAL } from "./csv-options.js";
import { CsvTokenizer } from "./csv-tokenizer.js";

type Records = readonly (readonly string[])[];

export const DELIMITERS = [",", "\t", ";", "|"];
const DIALECT_RECORDS = 50;
const MAX_TITLE_RECORDS = 10;
const SAMPLE_RECORDS = 10_000;
const SAMPLE_BYTES = 2 ** 20;

/** `given` holds what the file's extension implies. Its delimiter is tried first, and its word on the header is final. */
export function inferCsv([file]: readonly DataFile[], given: Settings): Promise<Omit<FileSchema, "inferred">> {
  return withFile(file, async (input) => {
    const source = await textSourceOf(input);
    const delimiter = await findDelimiter(source, given[DELIMITER.key] ?? ",");
    const records = withoutTrailingDelimiter(await sample(source, delimiter, SAMPLE_RECORDS));
    if (records.length === 0) throw new SqlError(`${file.path} is empty, so its columns are not known.`);
    refuseTitle(records, file.path);
    const [first, ...rest] = records;
    const guesses = first.map((_, index) => guessColumn(rest, index));
    const header = Object.hasOwn(given, HEADER.key) ? HEADER.read(given) : looksLikeHeader(first, guesses);
    if (!header) first.forEach((cell, index) => addCell(guesses[index], cell));
    const names = columnNames(header ? first : first.map(() => ""));
    return {
      fields: names.map((name, index) => ({ name, type: guesses[index].type })),
      options: { [DELIMITER.key]: delimiter, [HEADER.key]: String(header), [NULL_LITERAL.key]: "" },
    };
  });
}

async function sample(source: TextSource, delimiter: string, limit: number): Promise<Records> {
  const records: (readonly string[])[] = [];
  const tokenizer = new CsvTokenizer(dialectOf({ [DELIMITER.key]: delimiter }));
  for await (const { fields, end } of leadingRecords(source, tokenizer)) {
    if (records.push(fields) >= limit || (end >= SAMPLE_BYTES && records.length > 1)) break;
  }
  return records;
}

/** The delimiter that splits the most records as it splits the first, and among those the one giving most fields. */
async function findDelimiter(source: TextSource, preferred: string): Promise<string> {
  let best = { delimiter: preferred, score: 0 };
  for (const delimiter of new Set([preferred, ...DELIMITERS])) {
    const records = await sample(source, delimiter, DIALECT_RECORDS).catch((error: unknown) => {
      if (error instanceof DataError) return [];
      throw error;
    });
    const width = records[0]?.length ?? 0;
    if (width < 2) continue;
    const agreeing = records.filter((record) => record.length === width).length;
    const doubtful = delimiter === "," && records.every(splitsOnlyNumbers);
    if (agreeing === records.length && delimiter === preferred && !doubtful) return delimiter;
    const score = agreeing / records.length - 1 / (2 * DIALECT_RECORDS * (doubtful ? 1 : width));
    if (score > best.score) best = { delimiter, score };
  }
  return best.delimiter;
}

/** Commas that all stand between digits may be decimal commas. */
function splitsOnlyNumbers(record: readonly string[]): boolean {
  return record.every((cell, index) => index === 0 || (/^\d/.test(cell) && /\d$/.test(record[index - 1])));
}

function withoutTrailingDelimiter(records: Records): Records {
  const trailing = records.every((record) => record.length > 1 && record.at(-1) === "");
  return trailing ? records.map((record) => record.slice(0, -1)) : records;
}

export function guessColumn(records: Records, index: number): TypeGuess {
  const guess = new TypeGuess();
  for (const record of records) addCell(guess, record[index] ?? "");
  return guess;
}

function addCell(guess: TypeGuess, cell: string): void {
  if (cell.trim() !== "") guess.add(cell);
}

/** A header has text above a column of something else. Where all columns are text, a first row of text counts too. */
function looksLikeHeader(first: readonly string[], guesses: readonly TypeGuess[]): boolean {
  const own = first.map((_, index) => guessColumn([first], index));
  const typed = guesses.flatMap((guess, index) => (isText(guess.type) ? [] : [own[index]]));
  if (typed.length === 0) return own.every((guess) => isText(guess.type));
  return typed.some((guess) => !guess.empty && isText(guess.type));
}

/** A title would pass for the header and turn every column into text. It is shorter than the true header below it. */
function refuseTitle(records: Records, path: string): void {
  const filled = (record: readonly string[]): number => record.filter((cell) => cell.trim() !== "").length;
  const typed = (part: Records, index: number): boolean => !isText(guessColumn(part, index).type);
  const head = records.slice(0, DIALECT_RECORDS);
  if (head[0].some((_, index) => typed(head.slice(1), index))) return;
  const header = head.slice(0, MAX_TITLE_RECORDS).find((record, at) => {
    if (filled(record) <= filled(head[0]) || record.some((_, index) => typed([record], index))) return false;
    return record.some((cell, index) => cell !== "" && typed(head.slice(at + 1), index));
  });
  if (header === undefined) return;
  throw new SqlError(`${path} has lines above its header ${shown(header.join())}. Remove them.`);
}
