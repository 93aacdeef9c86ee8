import { escapeControls } from "../../../common/printable.js";

/** A fault at a position in a buffer of text. Whoever knows the buffer's origin turns it into a `DataError`. */
export class TextError extends Error {
  constructor(
    message: string,
    readonly at: number,
  ) {
    super(message);
  }
}

const MAX_SHOWN = 60;

/** Text from a file, made short and safe for a terminal. */
export function shown(text: string): string {
  const short = text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}...` : text;
  return `'${escapeControls(short)}'`;
}
