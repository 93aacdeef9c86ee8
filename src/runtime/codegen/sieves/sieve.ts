import type { Batch } from "../../../data/batch.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { FunctionContext } from "../../../functions/definition.js";
import { RowCode } from "../row-code.js";

/**
 * A cheap test that every row must pass to get through a step. Sieves run before the fused loop, each in a small loop
 * without branches, because a branch that goes both ways costs more than the test itself. They only save work: the step
 * still decides, so they can be reordered or left out at will.
 */
export interface Sieve {
  readonly columns: readonly ColumnRef[];
  /** Gives code for 1 if the row may pass, and 0 if not. It may also leave by `row.skip`. */
  write(row: RowCode): string;
  /** Set if a kernel can make the test, where the columns are plain numbers. */
  readonly integerTest?: IntegerTest;
}

/** No NULL passes any of these. */
export type IntegerTest =
  | { readonly kind: "range"; readonly min: number; readonly max: number }
  /** The first column is less than the second or, if `inverted`, is not. */
  | { readonly kind: "less"; readonly inverted: boolean }
  /** Bit `value - min` is set. */
  | { readonly kind: "members"; readonly min: number; readonly bits: Int32Array }
  /** The value passes this `KeyFilter`. */
  | { readonly kind: "hashed"; readonly shift: number; readonly bits: Int32Array };

/** Clears, in a bitmap of the rows from `base` on, the bits of those that fail. */
export type SieveLoop = (input: Batch, base: number, bitmap: Int32Array) => void;

/** The loop that serves any sieve, for batches of the sample's shape. */
export function generateSieveLoop(
  sieve: Sieve,
  sample: Batch,
  inputColumns: readonly ColumnRef[],
  context: FunctionContext,
): SieveLoop {
  const row = new RowCode(context);
  const { writer } = row;
  const testRows = (loop: string, position: string): void => {
    row.loop(loop);
    writer.line(`const position = ${position}, row = (start + position) | 0;`);
    row.addSource({ batch: sample, isInput: true, position: "row" }, inputColumns);
    writer.line(`passed |= ${sieve.write(row)} << position;`);
  };
  writer.block("for (let word = 0, start = base | 0; word < bitmap.length; word++, start = (start + 32) | 0)", () => {
    writer.line("let waiting = bitmap[word], passed = 0;");
    writer.block("if (waiting === -1)", () => testRows("for (let bit = 0; bit < 32; bit++)", "bit"));
    writer.block("else", () => testRows("for (; waiting !== 0; waiting &= (waiting - 1) | 0)", "lowestBit(waiting)"));
    writer.line("bitmap[word] = passed;");
  });
  return writer.compile("sieve", ["input", "base", "bitmap"]);
}

/** Sets the bits of the first `rows` rows, in a bitmap with no word to spare. */
export function withAllRows(bitmap: Int32Array, rows: number): Int32Array {
  bitmap.fill(-1);
  if (rows % 32 !== 0) bitmap[rows >> 5] = ~(-1 << rows);
  return bitmap;
}
