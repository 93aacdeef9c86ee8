import type { Batch } from "../../data/batch.js";
import { countBits, lowestBit } from "../../data/bits.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { FunctionContext } from "../../functions/definition.js";
import { RowCode } from "./row-code.js";

/**
 * A cheap test that every row must pass to get through a step. Sieves run before the fused loop, each in a small loop
 * without branches, because a branch that goes both ways costs more than the test itself. They only save work: the step
 * still decides, so they can be reordered or left out at will.
 */
export interface Sieve {
  readonly columns: readonly ColumnRef[];
  /** Gives code for 1 if the row may pass, and 0 if not. It may also leave by `row.skip`. */
  write(row: RowCode): string;
}

/** Rows of a batch, as distances from `base`. */
export interface Selection {
  readonly base: number;
  readonly rows: Uint16Array;
  readonly count: number;
}

export const MAX_SELECTED_ROWS = 2 ** 16;

const EVERY_ROW = new Uint16Array(MAX_SELECTED_ROWS).map((_, row) => row);
const MIN_ROWS = 1024;
/** Of 32 rows each. */
const SAMPLE_WORDS = 24;
const ROWS_BETWEEN_SAMPLES = 2 ** 19;
/** A sieve that passes more than this is not worth a pass over the rows. */
const MAX_PASS_RATE = 0.75;

/** Clears, in a bitmap of the rows from `base` on, the bits of those that fail. */
type SieveLoop = (input: Batch, base: number, bitmap: Int32Array) => void;

/** The sieves that suit one shape of batch, applied in the order in which a recent sample found them most selective. */
export class Sieves {
  private loops: readonly SieveLoop[] | undefined;
  private active: readonly SieveLoop[] = [];
  private rowsUntilSample = 0;

  constructor(
    private readonly sieves: readonly Sieve[],
    private readonly inputColumns: readonly ColumnRef[],
    private readonly context: FunctionContext,
  ) {}

  select(input: Batch, base: number, length: number): Selection {
    const everything = { base, rows: EVERY_ROW, count: length };
    if (length < MIN_ROWS) return everything;
    if (this.rowsUntilSample <= 0) this.sample(input, base, length);
    this.rowsUntilSample -= length;
    if (this.active.length === 0) return everything;

    const bitmap = new Int32Array((length + 31) >> 5).fill(-1);
    if (length % 32 !== 0) bitmap[length >> 5] = ~(-1 << length);
    for (const loop of this.active) loop(input, base, bitmap);
    const rows = positionsIn(bitmap);
    return { base, rows, count: rows.length };
  }

  private sample(input: Batch, base: number, length: number): void {
    this.loops ??= this.sieves.filter((sieve) => this.suits(sieve, input)).map((sieve) => this.generate(sieve, input));
    const passRate = (loop: SieveLoop): number => {
      const bitmap = new Int32Array(length >> 5);
      for (let word = 0; word < SAMPLE_WORDS; word++) bitmap[Math.floor((word * bitmap.length) / SAMPLE_WORDS)] = -1;
      loop(input, base, bitmap);
      return bitsIn(bitmap) / (32 * SAMPLE_WORDS);
    };
    this.active = this.loops
      .map((loop) => ({ loop, rate: passRate(loop) }))
      .filter(({ rate }) => rate <= MAX_PASS_RATE)
      .sort((a, b) => a.rate - b.rate)
      .map(({ loop }) => loop);
    this.rowsUntilSample = ROWS_BETWEEN_SAMPLES;
  }

  /** Only numbers and dictionary codes of the input itself are cheap enough to test twice. */
  private suits(sieve: Sieve, input: Batch): boolean {
    return sieve.columns.every(({ id }) => {
      const encoding = input.columns[this.inputColumns.findIndex((column) => column.id === id)]?.encoding;
      return encoding === "number" || encoding === "dictionary";
    });
  }

  private generate(sieve: Sieve, sample: Batch): SieveLoop {
    const row = new RowCode(this.context);
    const { writer } = row;
    const testRows = (loop: string, position: string): void => {
      row.loop(loop);
      writer.line(`const position = ${position}, row = (start + position) | 0;`);
      row.addSource({ batch: sample, isInput: true, position: "row" }, this.inputColumns);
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
}

function bitsIn(bitmap: Int32Array): number {
  let count = 0;
  for (let word = 0; word < bitmap.length; word++) count += countBits(bitmap[word]);
  return count;
}

function positionsIn(bitmap: Int32Array): Uint16Array {
  const positions = new Uint16Array(bitsIn(bitmap));
  for (let word = 0, count = 0; word < bitmap.length; word++) {
    for (let bits = bitmap[word]; bits !== 0; bits &= (bits - 1) | 0) positions[count++] = 32 * word + lowestBit(bits);
  }
  return positions;
}
