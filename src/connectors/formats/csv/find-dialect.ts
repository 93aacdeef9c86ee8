import { DataError } from "../../../common/errors.js";
import type { Settings } from "../../../options/option.js";
import { checkColumnCount } from "../limits.js";
import type { TextSource } from "../text/text-source.js";
import { isTyped } from "./column-guess.js";
import { DELIMITER, dialectOf, ESCAPE, QUOTE, SKIP_LINES, TRIM } from "./csv-options.js";
import { type CsvRecord, visitRecords } from "./csv-records.js";

export const DELIMITERS = [",", "\t", ";", "|"];
const HEAD_RECORDS = 100;
const HEAD_BYTES = 16 * 2 ** 20;

/** Adds the delimiter, and whether spaces pad the fields, to the options that were given. Those are final. */
export async function findDialect(source: TextSource, given: Settings): Promise<Settings> {
  const options = { ...(await excelSeparator(source)), ...given };
  const preferred = /\.(tsv|tab)(\.gz)?$/i.test(source.path) ? "\t" : ",";
  const taken = [given[QUOTE.key], given[ESCAPE.key]];
  const candidates = Object.hasOwn(options, DELIMITER.key)
    ? [options[DELIMITER.key]]
    : [...new Set([preferred, ...DELIMITERS])].filter((delimiter) => !taken.includes(delimiter));
  let best = { options, score: -Infinity };
  for (const delimiter of candidates) {
    let trial: Settings = { ...options, [DELIMITER.key]: delimiter };
    let head = await headOf(source, trial);
    checkColumnCount(source.path, usualWidth(head));
    if (!Object.hasOwn(given, TRIM.key) && isPadded(head)) {
      trial = { ...trial, [TRIM.key]: "true" };
      head = await headOf(source, trial);
    }
    const score = scoreOf(head, delimiter, delimiter === preferred);
    if (score > best.score) best = { options: trial, score };
  }
  return best.options;
}

/** The first records, up to one that is malformed. */
export async function headOf(source: TextSource, options: Settings, most = HEAD_RECORDS): Promise<CsvRecord[]> {
  const head: CsvRecord[] = [];
  try {
    await visitRecords(source, dialectOf(options), (record, size) => head.push(record) < most && size < HEAD_BYTES);
  } catch (error) {
    if (!(error instanceof DataError)) throw error;
  }
  return head;
}

/** The number of fields that most records have. A tie goes to the larger, since titles are short. */
export function usualWidth(records: readonly CsvRecord[]): number {
  const counts = new Map<number, number>();
  for (const { fields } of records) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]).at(0)?.[0] ?? 0;
}

/** A first line such as `sep=;` tells Excel the delimiter. */
async function excelSeparator({ read, start, end }: TextSource): Promise<Settings> {
  const head = Buffer.alloc(16);
  await read(start, end)(head);
  const delimiter = /^"?sep=([\t -~])"?[,;\t]*[\r\n]/i.exec(head.toString("latin1"))?.[1];
  return delimiter === undefined ? {} : { [DELIMITER.key]: delimiter, [SKIP_LINES.key]: "1" };
}

/** The share of records that the delimiter splits alike. Small amounts break ties. */
function scoreOf(head: readonly CsvRecord[], delimiter: string, preferred: boolean): number {
  const split = head.filter(({ fields }) => fields.length > 1);
  // One column, unless another delimiter makes a better case.
  if (split.length === 0) return head.length === 0 ? -1 : 0.01;
  const width = usualWidth(split);
  const alike = split.filter(({ fields }) => fields.length === width);
  const doubtful = delimiter === "," && head.length > 1 && head.slice(1).every(splitsOnlyNumbers);
  if (head[0].fields.length === 1) {
    // Below a lone name, 1,5 is one value. So is a list of words such as a;b.
    const number = doubtful && width === 2 && split[0].fields.every(isDigits);
    const words = !preferred && split[0].line === head[0].line + 1 && !split.some(({ fields }) => fields.some(isTyped));
    if (number || words || alike.length < 2) return 0;
  }
  const tieBreak = doubtful ? 0 : preferred ? 1 : 1 - 1 / width;
  return alike.length / head.length + tieBreak / (2 * HEAD_RECORDS);
}

function isDigits(cell: string): boolean {
  return /^-?[\d.]+$/.test(cell);
}

/** Commas that all stand between digits may be decimal commas. */
function splitsOnlyNumbers({ fields }: CsvRecord): boolean {
  return fields.every((cell, index) => index === 0 || (/^\d/.test(cell) && /\d$/.test(fields[index - 1])));
}

/** A space follows each delimiter, at least below the header. */
export function isPadded(head: readonly CsvRecord[]): boolean {
  const later = head.slice(head.length > 1 ? 1 : 0).flatMap(({ fields }) => {
    // Until spaces are trimmed, a delimiter splits a quoted field, whose later parts need no space.
    let quoted = false;
    return fields.slice(1).filter((cell) => {
      const inside = quoted;
      if ((inside || /^ +"/.test(cell)) && cell.split('"').length % 2 === 0) quoted = !quoted;
      return !inside && cell !== "";
    });
  });
  // Some writers pad only the fields that they do not quote.
  const bare = later.filter((cell) => !cell.startsWith(" ") && !/[,;|\t"\n]/.test(cell));
  return later.some((cell) => cell.startsWith(" ")) && bare.length === 0;
}
