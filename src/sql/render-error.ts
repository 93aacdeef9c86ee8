import type { Position } from "../common/errors.js";
import { displayWidth, escapeControls, escapeControlsInLines } from "../common/printable.js";

const WINDOW = 100;
const ELLIPSIS = "...";

export function sourceLine(script: string, line: number): string | undefined {
  return script.replace(/^\uFEFF/, "").split(/\r\n|\r|\n/, line)[line - 1];
}

/**
 * The message, then the place, the source line and a caret, without a final newline. The result is safe to print on a
 * terminal. `origin` names the script, usually by its file.
 */
export function renderError(
  error: { readonly message: string; readonly position?: Position },
  script: string,
  origin?: string,
): string {
  const message = escapeControlsInLines(error.message);
  if (error.position === undefined) return message;
  const { line, column } = error.position;
  const place = `  at line ${line}, column ${column}${origin === undefined ? "" : ` of ${escapeControls(origin)}`}`;
  const source = sourceLine(script, line);
  if (source === undefined) return `${message}\n${place}`;

  const characters = [...source.slice(0, 2 * (column + WINDOW)).replaceAll("\t", " ")];
  const start = Math.max(0, Math.min(column - 1 - WINDOW / 2, characters.length - WINDOW));
  const show = (from: number, to: number): string => escapeControls(characters.slice(from, to).join(""));
  const before = (start > 0 ? ELLIPSIS : "") + show(start, column - 1);
  const after = show(column - 1, start + WINDOW) + (start + WINDOW < characters.length ? ELLIPSIS : "");
  const gutter = " ".repeat(String(line).length);
  return [message, place, `  ${line} | ${before}${after}`, `  ${gutter} | ${" ".repeat(displayWidth(before))}^`].join(
    "\n",
  );
}
