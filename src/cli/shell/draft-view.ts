import { escapeControls } from "../../common/printable.js";
import { type Color, painterFor } from "../colors.js";
import { graphemesOf, widthOf } from "../widths.js";
import type { Draft } from "./draft.js";
import { colorsOf } from "./highlight.js";
import { CONTINUATION } from "./input.js";

const paint = painterFor(process.stderr);

interface Layout {
  readonly rows: readonly string[];
  readonly cursor: { readonly row: number; readonly column: number };
}

/** Draws a draft at the bottom of the terminal, over what it drew before. */
export class DraftView {
  /** How far the cursor is below the first row that was drawn. */
  private cursorRow = 0;

  /** Shows only as many rows as the terminal has, since those that scroll away could not be drawn over. */
  draw(prompt: string, draft: Draft): void {
    const { rows, cursor } = layOut(prompt, draft);
    const height = process.stderr.rows || 24;
    const top = Math.max(0, cursor.row - height + 1);
    const shown = rows.slice(top, top + height);
    const back = `${up(top + shown.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G`;
    process.stderr.write(this.erasure() + shown.join("\n") + back);
    this.cursorRow = cursor.row - top;
  }

  /** Leaves the whole draft on the screen, and starts a line below it. */
  leave(prompt: string, draft: Draft, suffix = ""): void {
    process.stderr.write(`${this.erasure()}${layOut(prompt, draft).rows.join("\n")}${suffix}\n`);
  }

  erase(): void {
    process.stderr.write(this.erasure());
  }

  private erasure(): string {
    const erasure = `${up(this.cursorRow)}\r\x1b[J`;
    this.cursorRow = 0;
    return erasure;
  }
}

function up(rows: number): string {
  return rows > 0 ? `\x1b[${rows}A` : "";
}

/** Wraps short of the last column, where terminals differ in what they do with the cursor. */
function layOut(prompt: string, draft: Draft): Layout {
  const width = (process.stderr.columns || 80) - 1;
  const colors = colorsOf(draft.text);
  const rows: { color?: Color; text: string }[][] = [[{ color: "bold", text: prompt }]];
  let [column, offset] = [widthOf(prompt), 0];
  let cursor = { row: 0, column };
  for (const [number, line] of draft.text.split("\n").entries()) {
    if (number > 0) {
      rows.push([{ color: "faint", text: CONTINUATION }]);
      [column, offset] = [CONTINUATION.length, offset + 1];
    }
    if (offset <= draft.cursor) cursor = { row: rows.length - 1, column };
    for (const grapheme of graphemesOf(line)) {
      const text = grapheme === "\t" ? "    " : escapeControls(grapheme);
      if (column + widthOf(text) > width) {
        rows.push([]);
        column = 0;
      }
      const [runs, color] = [rows[rows.length - 1], colors[offset]];
      if (runs.length > 0 && runs[runs.length - 1].color === color) runs[runs.length - 1].text += text;
      else runs.push({ color, text });
      [column, offset] = [column + widthOf(text), offset + grapheme.length];
      if (offset <= draft.cursor) cursor = { row: rows.length - 1, column };
    }
  }
  return {
    rows: rows.map((runs) => runs.map(({ color, text }) => (color ? paint(color, text) : text)).join("")),
    cursor,
  };
}
