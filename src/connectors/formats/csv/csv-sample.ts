import { DataError, SqlError } from "../../../common/errors.js";
import { STRING } from "../../../data/types.js";
import type { Settings } from "../../../options/option.js";
import type { DataFile } from "../format.js";
import { withFile } from "../input-file.js";
import { hint } from "../text/file-text-options.js";
import { lineStartFrom } from "../text/line-window.js";
import { shown } from "../text/text-error.js";
import { type TextSource, textSourceOf } from "../text/text-source.js";
import type { GuessedColumn } from "./conventions.js";
import { layoutByHeader, layoutByPosition } from "./csv-header.js";
import { type CsvDialect, dialectOf, encodingOf, SAMPLE_SIZE, TOTALS_LABEL } from "./csv-options.js";
import { visitRecords } from "./csv-records.js";
import { labelOf } from "./csv-tokenizer.js";
import { totalsLabel } from "./find-table.js";

/** Limits that hold unless the size of the sample is given. */
const SAMPLE_RECORDS = 10_000;
export const SAMPLE_FILES = 32;
const TAIL_BYTES = 16 * 1024;

/** Shows the guesses the first records of the files. */
export async function sampleColumns(
  files: readonly DataFile[],
  columns: readonly GuessedColumn[],
  options: Settings,
): Promise<void> {
  const dialect = dialectOf(options);
  const schema = { fields: columns.map(({ name }) => ({ name, type: STRING })), options, inferred: true };
  const sized = Object.hasOwn(options, SAMPLE_SIZE.key);
  let [bytesLeft, recordsLeft] = [SAMPLE_SIZE.read(options), sized ? Infinity : SAMPLE_RECORDS];
  for (const file of sized ? files : files.slice(0, SAMPLE_FILES)) {
    await withFile(file, async (input) => {
      const source = await textSourceOf(input, encodingOf(options, true, { warn: () => undefined }));
      let layout = dialect.header ? undefined : layoutByPosition(schema);
      let last: readonly string[] = [];
      const budget = bytesLeft;
      const end = await visitRecords(source, dialect, ({ fields, line }, size) => {
        if (layout === undefined) {
          layout = layoutByHeader(fields, schema, file.path);
          return true;
        }
        last = fields;
        // The scan reports a record of another width, with its place.
        const fits =
          (fields.length >= layout.width || dialect.ignoreErrors) &&
          fields.slice(layout.width).every((cell) => cell.trim() === "");
        if (fits && !(dialect.totalsLabel && labelOf(fields) === dialect.totalsLabel)) {
          const place = (): string => `${file.path}, line ${line}`;
          layout.positions.forEach((position, index) => {
            if (fields[position] !== dialect.nullLiteral) columns[index].guess.add(fields[position] ?? "", place);
          });
        }
        bytesLeft = budget - size;
        return --recordsLeft > 0 && bytesLeft > 0;
      }).catch((error: unknown) => {
        if (error instanceof DataError && dialect.ignoreErrors) return source.end;
        throw error;
      });
      if (dialect.totalsLabel === undefined)
        refuseTotals(end < source.end ? await lastRecord(source, dialect) : last, file);
    });
    if (recordsLeft <= 0 || bytesLeft <= 0) return;
  }
}

/** Nothing, if the end of the text is hard to reach or to make sense of. */
async function lastRecord(source: TextSource, dialect: CsvDialect): Promise<readonly string[]> {
  if (!source.seekable) return [];
  let last: readonly string[] = [];
  try {
    const tail = { ...source, start: await lineStartFrom(source, source.end - TAIL_BYTES) };
    await visitRecords(tail, { ...dialect, skipLines: 0 }, ({ fields }) => (last = fields).length > 0);
    return last;
  } catch (error) {
    if (error instanceof DataError) return [];
    throw error;
  }
}

/** Read as a row, totals would double every sum. */
function refuseTotals(last: readonly string[], { path }: DataFile): void {
  const label = totalsLabel(last);
  if (label === undefined) return;
  throw new SqlError(
    `${path} ends with ${shown(last.join())}, which looks like a row of totals. After the file's name, add ` +
      `${hint(TOTALS_LABEL, label)} to leave it out, or '' to read it as a row.`,
  );
}
