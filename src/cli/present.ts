import { finalTable, FoldedTable, inBatches } from "../client/changelog.js";
import type { ResultSet } from "../client/outcome.js";
import { CancelledError } from "../common/errors.js";
import type { Batch } from "../data/batch.js";
import { readableSlices } from "../data/readable-slices.js";
import type { FormatName } from "./flags.js";
import type { BoxLimits } from "./formats/box.js";
import { FORMATS } from "./formats/formats.js";
import type { Progress } from "./progress.js";
import { canShowStatus, printNote, printResult } from "./terminal.js";

/** How results are printed. The limits apply to tables on a terminal. */
export type Display = { format: FormatName; escapeFormulas?: boolean } & {
  -readonly [Key in keyof BoxLimits]: BoxLimits[Key];
};

/** Prints a result, and returns the number of rows. */
export async function present(result: ResultSet, display: Display, progress: Progress): Promise<number> {
  const { format, escapeFormulas = false } = display;
  const { stream } = result;
  const toTerminal = process.stdout.isTTY;
  if (format === "table" && toTerminal && !result.preformatted && (stream === undefined || canShowStatus)) {
    if (stream?.updating) return showLiveTable(result, display, progress);
    const { formatBox } = await import("./formats/box.js");
    return print(result, (rows) => formatBox(rows, stream === undefined ? display : { maxWidth: display.maxWidth }));
  }
  const waitsForEnd = format !== "jsonl" && (format !== "csv" || stream?.updating === true);
  if (waitsForEnd && stream?.bounded === false) {
    printNote(
      `The input may never end, and --format ${format} waits for the final table. ` +
        (stream.updating ? "A LIMIT does not end a query whose rows can still change. " : "") +
        "Use --format jsonl to see rows as they are produced.",
    );
  }
  const shown = waitsForEnd && stream !== undefined ? await withFirstRows(finalTable(result)) : result;
  return print(shown, (rows) => FORMATS[format](rows, { toTerminal, escapeFormulas }));
}

async function print(result: ResultSet, format: (result: ResultSet) => AsyncIterable<string>): Promise<number> {
  let rows = 0;
  async function* counting(): AsyncGenerator<Batch> {
    for await (const batch of result.batches) {
      rows += batch.length;
      yield* readableSlices(batch);
    }
  }
  for await (const piece of format({ ...result, batches: counting() })) await printResult(piece);
  return rows;
}

const HELD_ROWS = 10_000;

/** Waits for the whole result unless it is large, so that a stream that fails does not leave half a table behind. */
async function withFirstRows(result: ResultSet): Promise<ResultSet> {
  const rest = (async function* () {
    yield* result.batches;
  })();
  const held: Batch[] = [];
  for (let rows = 0; rows < HELD_ROWS;) {
    const next = await rest.next();
    if (next.done) break;
    held.push(next.value);
    rows += next.value.length;
  }
  async function* batches(): AsyncGenerator<Batch> {
    yield* held.splice(0);
    yield* rest;
  }
  return { ...result, batches: batches() };
}

/** Redraws the table in place as it changes. When the stream ends or is cancelled, the whole table is printed. */
async function showLiveTable(result: ResultSet, { maxWidth }: Display, progress: Progress): Promise<number> {
  const { drawExcerpt, formatBox } = await import("./formats/box.js");
  const table = new FoldedTable(result);
  const printWhole = (): Promise<number> => {
    progress.stop();
    const types = result.columns.map(({ type }) => type);
    return print({ ...result, stream: undefined, batches: inBatches(types, table.rows()) }, (rows) =>
      formatBox(rows, { maxWidth }),
    );
  };
  progress.showAbove((height) => drawExcerpt(result, table.rows(), height));
  try {
    for await (const batch of result.batches) table.apply(batch);
  } catch (error) {
    if (error instanceof CancelledError) await printWhole();
    throw error;
  }
  return printWhole();
}
