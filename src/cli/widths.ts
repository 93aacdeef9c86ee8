import { displayWidth } from "../common/printable.js";

const NARROW = /^[ -~…]*$/;

/** No terminal is this wide, and measuring more takes quadratic time. */
const MAX_MEASURED_LENGTH = 1000;

let measure = displayWidth;
let segmenter: Intl.Segmenter | undefined;

export function isNarrow(text: string): boolean {
  return NARROW.test(text);
}

/** Unicode's own tables take a while to load, so widths are estimates until someone has asked for them. */
export async function loadWidths(): Promise<void> {
  measure = (await import("string-width")).default;
}

/** The terminal cells that text without control characters takes. */
export function widthOf(text: string): number {
  return text.length > MAX_MEASURED_LENGTH || isNarrow(text) ? text.length : measure(text);
}

/** What a reader takes for single characters. */
export function graphemesOf(text: string): string[] {
  if (/^[ -~\n]*$/.test(text)) return [...text];
  return Array.from((segmenter ??= new Intl.Segmenter()).segment(text), ({ segment }) => segment);
}

/** Ends with an ellipsis if it does not fit. */
export function cutTo(width: number, text: string): string {
  if (widthOf(text) <= width) return text;
  let [kept, room] = ["", width - 1];
  for (const grapheme of graphemesOf(text.slice(0, MAX_MEASURED_LENGTH))) {
    room -= widthOf(grapheme);
    if (room < 0) break;
    kept += grapheme;
  }
  return `${kept}…`;
}
