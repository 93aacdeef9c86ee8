import { DataError, SqlError } from "../../../common/errors.js";
import { didYouMean } from "../../../common/nearest.js";
import { type Field, isText, STRING } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import type { DataFile, FileSchema, Warnings } from "../format.js";
import { withFile } from "../input-file.js";
import { checkColumnCount } from "../limits.js";
import { hint } from "../text/file-text-options.js";
import { hasShortYear } from "../text/local-spellings.js";
import { shown } from "../text/text-error.js";
import { type TextSource, textSourceOf } from "../text/text-source.js";
import { ColumnGuess, type Convention, ORDERS, SEPARATORS } from "./column-guess.js";
import { findOrder, findSeparator, type GuessedColumn, subject } from "./conventions.js";
import { columnNames } from "./csv-header.js";
import { DATE_ORDER, DECIMAL_SEPARATOR, dialectOf, encodingOf, HEADER, NULL_LITERAL } from "./csv-options.js";
import { SKIP_EMPTY, SKIP_LINES, TEXT_COLUMNS } from "./csv-options.js";
import { type CsvRecord, visitRecords } from "./csv-records.js";
import { sampleColumns } from "./csv-sample.js";
import { findDialect, headOf } from "./find-dialect.js";
import { hasHeader, titleLines } from "./find-table.js";
import { checkLaterFiles, type FirstFile } from "./later-files.js";

/** The first file decides the dialect and the columns. Options that are given are final. */
export async function inferCsv(
  files: readonly DataFile[],
  given: Settings,
  context: Warnings,
): Promise<Omit<FileSchema, "inferred">> {
  const known = { [NULL_LITERAL.key]: "", [SKIP_EMPTY.key]: "true", ...given };
  const { names, ...first } = await withFile(files[0], async (input) => {
    const source = await textSourceOf(input, encodingOf(known, true, context));
    return findLayout(source, await findDialect(source, known), context);
  });
  await checkLaterFiles(files, first, known);
  const { options } = first;
  const columns = names.map((name) => ({ name, guess: new ColumnGuess() }));
  const texts = textColumns(names, options);
  const guessed = columns.filter(({ name }) => !texts.has(name));
  await sampleColumns(files, columns, options);
  const separator = findSeparator(guessed, options, context);
  const order = findOrder(guessed, options, context);
  const fields = columns.map((column) =>
    texts.has(column.name) ? { name: column.name, type: STRING } : fieldOf(column, [separator, order], context),
  );
  const found = { ...(separator && { [DECIMAL_SEPARATOR.key]: separator }), ...(order && { [DATE_ORDER.key]: order }) };
  return { fields, options: { ...options, ...found } };
}

async function findLayout(
  source: TextSource,
  dialect: Settings,
  context: Warnings,
): Promise<FirstFile & { names: string[] }> {
  let options = dialect;
  let head = await headOf(source, options);
  if (head.length === 0) {
    // Reading the first record again raises the fault that stopped the search.
    await visitRecords(source, dialectOf(options), () => false);
    throw new SqlError(`${source.path} is empty, so its columns are not known.`);
  }
  if (head[0].fields[0].startsWith("```")) {
    throw new DataError(`${source.path}, line ${head[0].line}: remove the Markdown code fences around the table.`);
  }
  for (const { fields } of head) checkColumnCount(source.path, fields.length);
  const titles = Object.hasOwn(options, SKIP_LINES.key) ? 0 : titleLines(head);
  if (titles > 0) {
    const line = titles + 1;
    context.warn(
      `${source.path}: the table is taken to start at line ${line}, below ${shown(head[0].fields.filter(Boolean).join(" "))}. ` +
        `If not, add ${hint(SKIP_LINES, "0")}, or another number.`,
    );
    options = { ...options, [SKIP_LINES.key]: String(titles) };
    head = head.filter((record) => record.line >= line);
  }
  const header = Object.hasOwn(options, HEADER.key) ? HEADER.read(options) : hasHeader(head);
  const cells = head[0].fields.slice(0, widthOf(head, header));
  return {
    names: columnNames(header ? cells : cells.map(() => "")),
    options: { ...options, [HEADER.key]: String(header) },
    head,
  };
}

/** Delimiters at the end of every line make no columns. Without a header, only one can be told from NULLs. */
function widthOf(head: readonly CsvRecord[], header: boolean): number {
  const { length } = head[0].fields;
  const least = header ? 1 : Math.max(1, length - 1);
  let width = length;
  while (width > least && head.every(({ fields }) => !fields[width - 1]?.trim())) width--;
  return width;
}

function textColumns(names: readonly string[], options: Settings): Set<string> {
  const listed = TEXT_COLUMNS.read(options);
  if (listed === undefined || listed === "*") return new Set(listed && names);
  const named = (wanted: string): string => {
    const name = names.includes(wanted) ? wanted : names.find((own) => own.toLowerCase() === wanted.toLowerCase());
    if (name !== undefined) return name;
    throw new SqlError(`Option '${TEXT_COLUMNS.key}' names no column ${shown(wanted)}.${didYouMean(wanted, names)}`);
  };
  return new Set(names.includes(listed) ? [listed] : listed.split(",").map((name) => named(name.trim())));
}

function fieldOf(column: GuessedColumn, conventions: readonly (Convention | undefined)[], context: Warnings): Field {
  const { name, guess } = column;
  const types =
    guess.example === undefined
      ? [guess.typeUnder()]
      : conventions.flatMap((own) => (own ? [guess.typeUnder(own)] : []));
  const type = types.find((candidate) => !isText(candidate)) ?? STRING;
  if (!isText(type)) {
    if (guess.respelled !== undefined && hasShortYear(guess.respelled.text)) {
      context.warn(`${subject(column, guess.respelled)} has a short year. Such years are read as 1969 to 2068.`);
    }
  } else if (guess.stray !== undefined) {
    const remedy = `If it stands for NULL, add ${hint(NULL_LITERAL, guess.stray.text)}.`;
    context.warn(
      `${subject(column, guess.stray)} makes that column text. ${isMark(guess.stray.text) ? remedy : ""}`.trim(),
    );
  } else if (guess.hasExponentCodes) {
    context.warn(`${subject(column)} is taken for a code, so that column is text. CAST reads it as a number.`);
  } else if (guess.example !== undefined && guess.fitting([...SEPARATORS, ...ORDERS]).length > 0) {
    context.warn(`${subject(column)} is not spelled as the file's other values are, so that column is text.`);
  }
  return { name, type };
}

/** Such as n/a, NULL or #DIV/0!. */
function isMark(text: string): boolean {
  return /^(#[ -~]{1,10}|[-–—?./\\a-z]{1,8})$/i.test(text);
}
