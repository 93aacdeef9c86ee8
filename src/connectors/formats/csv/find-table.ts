/** Finds the table among what people put around it: titles above, a header, and totals below. */
import { isTyped } from "./column-guess.js";
import type { CsvRecord } from "./csv-records.js";
import { usualWidth } from "./find-dialect.js";

const MAX_TITLE_RECORDS = 30;
const TYPED_ROWS = 5;
/** Nothing, a code, or a mark for a missing value. */
const NOT_A_NAME = /^(?:|[0+]\d+|[-?]|#?N\/A|n\/a|NA|NULL|null|\\N)$/;
const TOTAL = /^(?:(?:grand )?totals?|totale|totaal|total général|sum|summe|summa|gesamt(?:summe)?):?$/i;

/** How many lines stand above the table. */
export function titleLines(head: readonly CsvRecord[]): number {
  const width = usualWidth(head.slice(head.length >> 1));
  const start = head.slice(0, MAX_TITLE_RECORDS).findIndex((_, at) => at > 0 && startsTable(head, at, width));
  return start > 0 ? head[start].line - 1 : 0;
}

function startsTable(head: readonly CsvRecord[], at: number, width: number): boolean {
  const [above, record, below] = [head.slice(0, at), head[at], head.slice(at + 1)];
  const names = filled(record);
  if (Math.abs(record.fields.length - width) > 1 || names.length < 2 || below.length === 0) return false;
  // A title has words.
  if (above.some((title) => filled(title).every(isTyped))) return false;
  const lone = above.every((title) => filled(title).length === 1);
  if (lone && above.every(({ fields }) => fields.length < Math.min(width, record.fields.length))) return true;

  // Lines that are as wide as the table could be part of it, so only a header ends them.
  if (!names.every(isName)) return false;
  const apart = record.line > head[at - 1].line + 1;
  const headsValues = record.fields.some((cell, index) => isName(cell) && mostlyTyped(below, index));
  if (!headsValues) return lone && (apart || names.length > 2) && names.length === width;
  // A row of units, or one that lacks its numbers, follows a header that is as full.
  if (at === 1 && filled(above[0]).length === width && !above[0].fields.some(isTyped)) return false;
  const mostFilled = apart ? names.length : names.length / 2;
  return above.every((title) => title.fields.length < width - 1 || filled(title).length <= mostFilled);
}

/** A header has a name above a column of values. Where no column tells, a first row of names counts too. */
export function hasHeader([{ fields }, ...below]: readonly CsvRecord[]): boolean {
  const typed = fields.flatMap((_, index) => (mostlyTyped(below, index) ? [index] : []));
  if (typed.length === 0) return fields.every((cell) => cell.trim() === "" || isName(cell));
  if (typed.some((index) => !isTyped(fields[index]) && !NOT_A_NAME.test(fields[index].trim()))) return true;
  // Years head the columns of a pivot table.
  const isYear = (cell = ""): boolean => /^(19|20)\d\d$/.test(cell.trim());
  const headsOthers = (index: number): boolean =>
    isYear(fields[index]) && !below.some((row) => isYear(row.fields[index]));
  return typed.length > 1 && typed.every(headsOthers);
}

/** Whether a record has a name in every column where the rows have numbers, dates or the like, and there is one. */
export function namesColumnsOf({ fields }: CsvRecord, rows: readonly CsvRecord[]): boolean {
  const isTitle = (cell: string): boolean => isName(cell) && !NOT_A_NAME.test(cell.trim());
  const others = fields.flatMap((cell, index) => (isTitle(cell) ? [] : [index]));
  const holdsValues = (index: number): boolean => mostlyTyped(rows.slice(0, TYPED_ROWS), index);
  return !others.some(holdsValues) && fields.some((_, index) => holdsValues(index));
}

/** The word that marks a record as a row of totals. */
export function totalsLabel(fields: readonly string[]): string | undefined {
  const [label = "", ...rest] = fields.map((cell) => cell.trim()).filter(Boolean);
  return TOTAL.test(label) && rest.length > 0 && rest.every((cell) => !isName(cell)) ? label : undefined;
}

function filled({ fields }: CsvRecord): string[] {
  return fields.filter((cell) => cell.trim() !== "");
}

function isName(cell: string): boolean {
  return /[\p{L}#%]/u.test(cell) && !isTyped(cell);
}

function mostlyTyped(records: readonly CsvRecord[], index: number): boolean {
  const cells = records.map(({ fields }) => fields[index]?.trim() ?? "").filter(Boolean);
  return 2 * cells.filter(isTyped).length > cells.length;
}
