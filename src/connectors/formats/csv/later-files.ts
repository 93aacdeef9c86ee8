/** The first file decides the layout. Most files that differ fail in the scan, but these would be misread. */
import { DataError } from "../../../common/errors.js";
import type { Option, Settings } from "../../../options/option.js";
import type { DataFile } from "../format.js";
import { withFile } from "../input-file.js";
import { type TextSource, textSourceOf } from "../text/text-source.js";
import { DELIMITER, encodingOf, HEADER, SKIP_LINES, TRIM } from "./csv-options.js";
import type { CsvRecord } from "./csv-records.js";
import { SAMPLE_FILES } from "./csv-sample.js";
import { findDialect, headOf, isPadded } from "./find-dialect.js";
import { namesColumnsOf, titleLines } from "./find-table.js";

export interface FirstFile {
  /** Those that were given, and those that were found. */
  readonly options: Settings;
  readonly head: readonly CsvRecord[];
}

const RECORDS = 10;

export async function checkLaterFiles(files: readonly DataFile[], first: FirstFile, given: Settings): Promise<void> {
  const { options } = first;
  // A header at the top of each file shows the scan whether that file is laid out like the first.
  const isVouchedFor = HEADER.read(options) && !hasGuessedTitles(options, given);
  const encoding = encodingOf(options, true, { warn: () => undefined });
  for (const file of files.slice(1, isVouchedFor ? SAMPLE_FILES : files.length)) {
    const found = await withFile(file, async (input) => difference(await textSourceOf(input, encoding), first, given));
    if (found === undefined) continue;
    throw new DataError(
      `${file.path} ${found.what} than ${files[0].path}. Read them apart, or set '${found.option.key}' for all of them.`,
    );
  }
}

async function difference(
  source: TextSource,
  { options, head: firstHead }: FirstFile,
  given: Settings,
): Promise<{ what: string; option: Option<unknown> } | undefined> {
  const isOpen = ({ key }: Option<unknown>): boolean => !Object.hasOwn(given, key);
  const isHeaderless = !HEADER.read(options);
  if (hasGuessedTitles(options, given) || (isHeaderless && firstHead[0].fields.length === 1)) {
    const own = await findDialect(source, given);
    const head = await headOf(source, own);
    const skipped = Object.hasOwn(own, SKIP_LINES.key) ? SKIP_LINES.read(own) : titleLines(head);
    // A title is not recognised above a header without rows, which the scan checks.
    const endsWithHeader = !isHeaderless && head.at(-1)?.line === SKIP_LINES.read(options) + 1;
    if (head.length > 0 && skipped !== SKIP_LINES.read(options) && !(endsWithHeader && skipped === 0)) {
      return { what: "has another number of lines above its table", option: SKIP_LINES };
    }
    if (DELIMITER.read(own) !== DELIMITER.read(options) && head.some(({ fields }) => fields.length > 1)) {
      return { what: "has another delimiter", option: DELIMITER };
    }
  }
  const head = await headOf(source, options, RECORDS);
  if (isOpen(HEADER) && isHeaderless && head.length > 0 && namesColumnsOf(head[0], firstHead)) {
    return { what: "starts with a header, and so with another kind of line", option: HEADER };
  }
  // A few values may start with a space by chance, so the whole head has the last word.
  if (
    isOpen(TRIM) &&
    !TRIM.read(options) &&
    head.length > 1 &&
    isPadded(head) &&
    isPadded(await headOf(source, options))
  ) {
    return { what: "has more spaces after its delimiters", option: TRIM };
  }
  return undefined;
}

function hasGuessedTitles(options: Settings, given: Settings): boolean {
  return SKIP_LINES.read(options) > 0 && !Object.hasOwn(given, SKIP_LINES.key);
}
