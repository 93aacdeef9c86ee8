import type { Position } from "../common/errors.js";
import { displayWidth, escapeControls, escapeControlsInLines } from "../common/printable.js";
import { sliceCodePoints } from "../functions/characters.js";

const WINDOW = 100;
const ELLIPSIS = "...";

export function sourceLine(script: string, line: number): string | undefined {
  const lineBreak = /\r\n|\r|\n/g;
  let start = script.startsWith("\uFEFF") ? 1 : 0;
  for (let passed = 1; passed < line; passed++) {
    if (!lineBreak.test(script)) return undefined;
    start = lineBreak.lastIndex;
  }
  return script.slice(start, lineBreak.exec(script)?.index);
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

  // A line may be too long to be cut into characters whole.
  const skipped = Math.max(0, column - 1 - 2 * WINDOW);
  const characters = [...sliceCodePoints(source, skipped, 4 * WINDOW).replaceAll("\t", " ")];
  const caret = column - 1 - skipped;
  const start = Math.max(0, Math.min(caret - WINDOW / 2, characters.length - WINDOW));
  const show = (from: number, to: number): string => escapeControls(characters.slice(from, to).join(""));
  const before = (start > 0 ? ELLIPSIS : "") + show(start, caret);
  const after = show(caret, start + WINDOW) + (start + WINDOW < characters.length ? ELLIPSIS : "");
  const gutter = " ".repeat(String(line).length);
  return [message, place, `  ${line} | ${before}${after}`, `  ${gutter} | ${" ".repeat(displayWidth(before))}^`].join(
    "\n",
  );
}
