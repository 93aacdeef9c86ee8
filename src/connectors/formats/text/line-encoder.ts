import { slicesOf } from "../../../data/slice.js";
import type { Field } from "../../../data/types.js";
import type { FileEncoder } from "../format.js";
import { type RowSpeller, RowWriter } from "./row-writer.js";

/** Long enough to write efficiently. */
const PIECE_BYTES = 2 ** 18;
const SLICE_ROWS = 2048;

/** Writes a line for each row, after `preamble`. */
export function lineEncoder(fields: readonly Field[], spell: RowSpeller, preamble = ""): FileEncoder {
  const writer = new RowWriter(fields, spell, "\n");
  const held: Buffer[] = [Buffer.from(preamble)];
  let heldBytes = held[0].length;
  const take = (): Uint8Array => {
    heldBytes = 0;
    return held.length === 1 ? held.pop()! : Buffer.concat(held.splice(0));
  };
  return {
    *encode(batch) {
      for (const slice of slicesOf(batch, SLICE_ROWS)) {
        const { bytes } = writer.write(slice);
        held.push(bytes);
        if ((heldBytes += bytes.length) >= PIECE_BYTES) yield take();
      }
    },
    finish: () => [take()],
    heldBytes: () => heldBytes,
  };
}
