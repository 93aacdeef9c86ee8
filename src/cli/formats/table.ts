import type { ResultSet } from "../../client/outcome.js";
import { displayWidth, escapeControls, escapeControlsInLines } from "../../common/printable.js";
import { readRows } from "../../data/read.js";
import { formatValue } from "../../data/text/format.js";
import { isNumeric, type SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";

/** Rows are held back to measure the columns, until there is this much of them. */
const MEASURED = { rows: 10_000, characters: 2 ** 21 };

export function areEnoughToMeasure(rows: readonly (readonly (string | null)[])[]): boolean {
  if (rows.length >= MEASURED.rows) return true;
  let characters = 0;
  for (const row of rows) for (const text of row) characters += text?.length ?? 0;
  return characters >= MEASURED.characters;
}

/** A longer value is printed whole, but does not widen the other rows. */
const MAX_COLUMN_WIDTH = 200;

/** A table in ASCII with every value whole, for a file or a pipe. */
export async function* formatTable(result: ResultSet): AsyncGenerator<string> {
  if (result.preformatted) return yield* formatText(result);
  const types = result.columns.map(({ type }) => type);
  const grid = gridFor(result);
  let held: string[][] = [];
  for await (const batch of result.batches) {
    for (const row of readRows(batch, types)) held.push(cells(row, result));
    if (!areEnoughToMeasure(held)) continue;
    yield grid.draw(held);
    held = [];
  }
  yield grid.draw(held) + grid.rule();
}

function gridFor({ columns }: ResultSet): Grid {
  return new Grid(
    columns.map(({ name }) => escapeControls(name)),
    columns.map(({ type }) => isNumeric(type)),
  );
}

function cells(row: readonly Value[], { columns, timeZone }: ResultSet): string[] {
  return row.map((value, at) => cellText(value, columns[at].type, timeZone));
}

async function* formatText({ columns, batches }: ResultSet): AsyncGenerator<string, void> {
  for await (const batch of batches) {
    for (const [text] of readRows(batch, [columns[0].type]))
      yield `${escapeControlsInLines(text as string).trimEnd()}\n`;
  }
}

export function cellText(value: Value, type: SqlType, timeZone: string): string {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString("hex")}'`;
  return escapeControls(formatValue(value, type, timeZone));
}

/** Columns only ever widen, so that rows can be printed before the last is known. */
class Grid {
  private readonly widths: number[];
  private started = false;

  constructor(
    private readonly names: readonly string[],
    private readonly alignRight: readonly boolean[],
  ) {
    this.widths = names.map(displayWidth);
  }

  draw(rows: readonly (readonly string[])[]): string {
    for (const row of rows) {
      row.forEach((text, at) => {
        this.widths[at] = Math.max(this.widths[at], Math.min(displayWidth(text), MAX_COLUMN_WIDTH));
      });
    }
    const header = this.started ? "" : this.rule() + this.line(this.names) + (rows.length > 0 ? this.rule() : "");
    this.started = true;
    return header + rows.map((row) => this.line(row)).join("");
  }

  rule(): string {
    return `+${this.widths.map((width) => "-".repeat(width + 2)).join("+")}+\n`;
  }

  private line(row: readonly string[]): string {
    const cells = row.map((text, at) => {
      const padding = " ".repeat(Math.max(0, this.widths[at] - displayWidth(text)));
      return this.alignRight[at] ? padding + text : text + padding;
    });
    return `| ${cells.join(" | ")} |\n`;
  }
}
