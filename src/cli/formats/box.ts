import type { ResultSet } from "../../client/outcome.js";
import { escapeControls } from "../../common/printable.js";
import { readRows } from "../../data/read.js";
import { isNumeric, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { type Color, painterFor } from "../colors.js";
import { cutTo, isNarrow, loadWidths, widthOf } from "../widths.js";
import { fitColumns, type FittedColumn } from "./fit-columns.js";
import { areEnoughToMeasure, cellText } from "./table.js";

export interface BoxLimits {
  /** Of a longer result, only the first and the last rows are shown. */
  readonly maxRows?: number;
  /** By default, the terminal's. */
  readonly maxWidth?: number;
}

/** `null` is SQL's NULL. */
type Row = readonly (string | null)[];

/** Text is not cut shorter than this, and a type's name does not widen its column beyond it. */
const [LEAST_TEXT_WIDTH, MOST_TYPE_WIDTH] = [14, 16];

/** Three rules, two lines of heading, and two notes. */
const FRAME_LINES = 7;

const paint = painterFor(process.stdout);

/** A table for a terminal. A stream's rows are drawn as they come. */
export async function* formatBox(
  result: ResultSet,
  { maxRows = Infinity, maxWidth }: BoxLimits,
): AsyncGenerator<string> {
  const types = result.columns.map(({ type }) => type);
  const box = new Box(result, maxWidth);
  const lastCount = maxRows === Infinity ? 0 : Math.floor(maxRows / 2);
  let [first, last, total]: [Row[], Value[][], number] = [[], [], 0];
  for await (const batch of result.batches) {
    const rows = readRows(batch, types);
    for (const row of rows.splice(0, Math.max(0, maxRows - lastCount - total))) first.push(textsOf(row, result));
    if (lastCount > 0) last = last.concat(rows).slice(-lastCount);
    total += batch.length;
    if (maxRows !== Infinity || (result.stream === undefined && !areEnoughToMeasure(first))) continue;
    await prepareToMeasure(result, first);
    box.measure(first);
    yield box.draw(first);
    first = [];
  }
  const end = last.map((row) => textsOf(row, result));
  await prepareToMeasure(result, [...first, ...end]);
  box.measure([...first, ...end]);
  const isCut = total > maxRows;
  const note = isCut ? `Showing ${maxRows} of ${total.toLocaleString("en-US")} rows. For all: .maxrows off` : null;
  yield box.draw(first) + (isCut ? box.ellipsis() : "") + box.draw(end) + box.close(note);
}

/** The lines of a table with as many rows as fit into `height`: the first if it is sorted, or else the latest. */
export function drawExcerpt(result: ResultSet, rows: readonly Value[][], height: number): string[] {
  const box = new Box(result);
  const room = Math.max(1, height - FRAME_LINES);
  const isSorted = (result.stream?.order.length ?? 0) > 0;
  const shown = (isSorted ? rows.slice(0, room) : rows.slice(-room)).map((row) => textsOf(row, result));
  void prepareToMeasure(result, shown);
  box.measure(shown);
  const note = shown.length < rows.length ? `Showing ${shown.length} of ${rows.length} rows` : null;
  return (box.draw(shown) + box.close(note)).split("\n").slice(0, -1);
}

function textsOf(row: readonly Value[], { columns, timeZone }: ResultSet): Row {
  return row.map((value, at) => (value === null ? null : cellText(value, columns[at].type, timeZone)));
}

async function prepareToMeasure({ columns }: ResultSet, rows: readonly Row[]): Promise<void> {
  const isPlain = (row: Row): boolean => row.every((text) => text === null || isNarrow(text));
  if (!isPlain(columns.map(({ name }) => name)) || !rows.every(isPlain)) await loadWidths();
}

interface Column {
  readonly name: string;
  readonly type: string;
  readonly isNumber: boolean;
  /** Part of a number or a time would be another one. */
  readonly staysWhole: boolean;
  /** The widest value. For numbers, the widest part before the decimal point. */
  whole: number;
  /** The widest part of a number from its decimal point on. */
  fraction: number;
}

/** Columns only ever widen. When they do after rows have been drawn, the heading is drawn again. */
class Box {
  private readonly columns: Column[];
  private fitted: FittedColumn[] = [];
  private drawn: FittedColumn[] | undefined;

  constructor(
    { columns, stream }: ResultSet,
    private readonly maxWidth?: number,
  ) {
    this.columns = columns.map(({ name, type }) => ({
      name: escapeControls(name),
      type: escapeControls(typeName(type).toLowerCase().replace(", ", ",")),
      isNumber: isNumeric(type),
      staysWhole: isNumeric(type) || type.kind.startsWith("TIME"),
      // Room for the rows to come saves most new headings.
      whole: stream?.updating === false ? 11 : 0,
      fraction: 0,
    }));
  }

  measure(rows: readonly Row[]): void {
    for (const row of rows) {
      this.columns.forEach((column, at) => {
        const text = row[at] ?? "NULL";
        const fraction = column.isNumber ? fractionWidth(text) : 0;
        column.whole = Math.max(column.whole, widthOf(text) - fraction);
        column.fraction = Math.max(column.fraction, fraction);
      });
    }
    const needs = this.columns.map(({ name, type, staysWhole, whole, fraction }) => {
      const wanted = Math.max(whole + fraction, widthOf(name), Math.min(widthOf(type), MOST_TYPE_WIDTH));
      return { wanted, least: Math.max(Math.min(wanted, LEAST_TEXT_WIDTH), staysWhole ? whole + fraction : 0) };
    });
    this.fitted = fitColumns(needs, this.maxWidth ?? (process.stdout.columns || 80));
  }

  draw(rows: readonly Row[]): string {
    return this.heading() + rows.map((row) => this.line((column, at) => valueCell(row[at], column))).join("");
  }

  ellipsis(): string {
    return this.line(() => ["⋮", "faint"]);
  }

  close(note: string | null): string {
    const [shown, all] = [this.fitted.filter(({ index }) => index !== null).length, this.columns.length];
    const notes = [note, shown < all ? `Showing ${shown} of ${all} columns.` : null];
    return rule(this.fitted, "└┴┘") + notes.map((text) => (text === null ? "" : `${paint("faint", text)}\n`)).join("");
  }

  private heading(): string {
    const { drawn, fitted } = this;
    if (JSON.stringify(drawn) === JSON.stringify(fitted)) return "";
    this.drawn = fitted;
    return (
      (drawn === undefined ? "" : rule(drawn, "└┴┘")) +
      rule(fitted, "┌┬┐") +
      this.line(({ name }) => [name, "bold"]) +
      this.line(({ type }) => [type, "faint"]) +
      rule(fitted, "├┼┤")
    );
  }

  private line(cellOf: (column: Column, index: number) => [text: string, color?: Color]): string {
    const cells = this.fitted.map(({ index, width }) => {
      if (index === null) return paint("faint", "…");
      const [whole, color] = cellOf(this.columns[index], index);
      const text = cutTo(width, whole);
      const padding = " ".repeat(Math.max(0, width - widthOf(text)));
      const painted = color === undefined ? text : paint(color, text);
      return this.columns[index].isNumber ? padding + painted : painted + padding;
    });
    const border = paint("faint", "│");
    return `${border} ${cells.join(` ${border} `)} ${border}\n`;
  }
}

function valueCell(text: string | null, { isNumber, fraction }: Column): [text: string, color?: Color] {
  if (text === null) return ["NULL", "faint"];
  return [isNumber ? text + " ".repeat(fraction - fractionWidth(text)) : text];
}

function fractionWidth(number: string): number {
  return number.includes(".") ? number.length - number.indexOf(".") : 0;
}

function rule(columns: readonly FittedColumn[], [left, middle, right]: string): string {
  return `${paint("faint", left + columns.map(({ width }) => "─".repeat(width + 2)).join(middle) + right)}\n`;
}
