import { replaceCharacters } from "./replace-characters.js";

/** What a terminal would act on: control characters, line separators, and marks that reorder text. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Text that is safe to show on one line of a terminal. The escapes are JSON's. */
export function escapeControls(text: string): string {
  return replaceCharacters(text, CONTROLS, escape);
}

/** The same, but line breaks stay. */
export function escapeControlsInLines(text: string): string {
  return replaceCharacters(text, CONTROLS, (control) => (control === "\n" ? control : escape(control)));
}

function escape(control: string): string {
  return SHORT_ESCAPES[control] ?? `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

const PLAIN = /^[ -~\u00a0-\u02ff]*$/;
const ZERO_WIDTH = /^[\p{Mn}\p{Me}\p{Cf}]+$/u;
const DOUBLE_WIDTH =
  /\p{Emoji_Presentation}|\p{Emoji}\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

/** Splitting into graphemes takes quadratic time, and nothing this long lines up anyway. */
const MAX_MEASURED_LENGTH = 1000;

let graphemes: Intl.Segmenter | undefined;

/** The terminal cells that text without control characters takes. */
export function displayWidth(text: string): number {
  if (text.length > MAX_MEASURED_LENGTH || PLAIN.test(text)) return text.length;
  let width = 0;
  for (const { segment } of (graphemes ??= new Intl.Segmenter()).segment(text)) {
    width += ZERO_WIDTH.test(segment) ? 0 : DOUBLE_WIDTH.test(segment) ? 2 : 1;
  }
  return width;
}
