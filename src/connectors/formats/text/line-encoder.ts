import { readValue } from "../../../data/read.js";
import type { Field } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { FileEncoder } from "../format.js";

/** Long enough to write efficiently, and far below the longest string. */
const PIECE_CHARACTERS = 2 ** 18;

/** Writes a line for each row, after `preamble`. `lineOf` must not keep its argument. */
export function lineEncoder(fields: readonly Field[], lineOf: (row: Value[]) => string, preamble = ""): FileEncoder {
  let text = preamble;
  const take = (): Uint8Array => {
    const bytes = Buffer.from(text);
    text = "";
    return bytes;
  };
  return {
    *encode({ length, columns }) {
      const values: Value[] = [];
      for (let row = 0; row < length; row++) {
        for (let index = 0; index < fields.length; index++) {
          values[index] = readValue(columns[index], fields[index].type, row);
        }
        text += `${lineOf(values)}\n`;
        if (text.length >= PIECE_CHARACTERS) yield take();
      }
    },
    finish: () => [take()],
    heldBytes: () => text.length,
  };
}
