import { finalTable, FoldedTable, inBatches } from "../client/changelog.js";
import type { ResultSet } from "../client/outcome.js";
import { CancelledError } from "../common/errors.js";
import type { Batch } from "../data/batch.js";
import type { FormatName } from "./flags.js";
import { FORMATS } from "./formats/formats.js";
import { drawExcerpt, formatTable } from "./formats/table.js";
import type { Progress } from "./progress.js";
import { canShowStatus, printNote, printResult } from "./terminal.js";

/** Prints a result, and returns the number of rows. */
export async function present(result: ResultSet, format: FormatName, progress: Progress): Promise<number> {
  const { stream } = result;
  const toTerminal = process.stdout.isTTY;
  if (stream !== undefined && format === "table" && toTerminal && canShowStatus) {
    return stream.updating ? showLiveTable(result, progress) : print(result, (rows) => formatTable(rows, 1));
  }
  const waitsForEnd = format !== "jsonl" && (format !== "csv" || stream?.updating === true);
  if (waitsForEnd && stream?.bounded === false) {
    printNote(
      `The input may never end, and --format ${format} waits for the final table. ` +
        "Use --format jsonl to see rows as they are produced.",
    );
  }
  const shown = waitsForEnd && stream !== undefined ? await withFirstRows(finalTable(result)) : result;
  return print(shown, (rows) => FORMATS[format](rows, toTerminal));
}

async function print(result: ResultSet, format: (result: ResultSet) => AsyncIterable<string>): Promise<number> {
  let rows = 0;
  async function* counting(): AsyncGenerator<Batch> {
    for await (const batch of result.batches) {
      rows += batch.length;
      yield batch;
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
async function showLiveTable(result: ResultSet, progress: Progress): Promise<number> {
  const table = new FoldedTable(result);
  const printWhole = (): Promise<number> => {
    progress.stop();
    const types = result.columns.map(({ type }) => type);
    return print({ ...result, batches: inBatches(types, table.rows()) }, formatTable);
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
