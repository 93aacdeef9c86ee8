import type { Batch } from "../../../data/batch.js";
import { SIEVE_BITMAP, TRAYS, workbench } from "../../../data/workbench.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { FunctionContext } from "../../../functions/definition.js";
import { kernelLoop } from "./kernel-loops.js";
import { generateSieveLoop, type Sieve, type SieveLoop, withAllRows } from "./sieve.js";

/** Rows of a batch, as distances from `base`. */
export interface Selection {
  readonly base: number;
  readonly rows: Uint16Array;
  readonly count: number;
}

/** So many values of a column stay in the processor's cache. */
export const MAX_SELECTED_ROWS = 2 ** 15;

const EVERY_ROW = new Uint16Array(MAX_SELECTED_ROWS).map((_, row) => row);
const MIN_ROWS = 1024;
/** Of 32 rows each. */
const SAMPLE_WORDS = 24;
const ROWS_BETWEEN_SAMPLES = 2 ** 20;
/** A sieve that passes more than this is not worth a pass over the rows. */
const MAX_PASS_RATE = 0.75;
/** With a smaller share of the rows left, the fused loop drops them sooner than another sieve. */
const MIN_SHARE_LEFT = 1 / 40;

/** The sieves that suit one shape of batch, applied in the order in which a recent sample found them most selective. */
export class Sieves {
  private loops: readonly SieveLoop[] | undefined;
  private active: readonly SieveLoop[] = [];
  private rowsUntilSample = 0;
  private rows = new Uint16Array(0);

  constructor(
    private readonly sieves: readonly Sieve[],
    private readonly inputColumns: readonly ColumnRef[],
    private readonly context: FunctionContext,
  ) {}

  /** The result holds until the next call. */
  select(input: Batch, base: number, length: number): Selection {
    const everything = { base, rows: EVERY_ROW, count: length };
    if (length < MIN_ROWS || this.sieves.length === 0) return everything;
    if (this.rowsUntilSample <= 0) this.sample(input, base, length);
    this.rowsUntilSample -= length;
    if (this.active.length === 0) return everything;

    const bitmap = withAllRows(bitmapOf((length + 31) >> 5), length);
    for (const loop of this.active) if (countRows(bitmap) >= MIN_SHARE_LEFT * length) loop(input, base, bitmap);
    const { kernels, bytes } = workbench();
    const count = kernels.listRows(bitmap.byteOffset, bitmap.length, TRAYS.left);
    if (this.rows.length < count) this.rows = new Uint16Array(length);
    this.rows.set(new Uint16Array(bytes.buffer, TRAYS.left, count));
    return { base, rows: this.rows, count };
  }

  private sample(input: Batch, base: number, length: number): void {
    this.loops ??= this.sieves.flatMap((sieve) => this.loopFor(sieve, input) ?? []);
    const passRate = (loop: SieveLoop): number => {
      const bitmap = bitmapOf(length >> 5).fill(0);
      for (let word = 0; word < SAMPLE_WORDS; word++) bitmap[Math.floor((word * bitmap.length) / SAMPLE_WORDS)] = -1;
      loop(input, base, bitmap);
      return countRows(bitmap) / (32 * SAMPLE_WORDS);
    };
    this.active = this.loops
      .map((loop) => ({ loop, rate: passRate(loop) }))
      .filter(({ rate }) => rate <= MAX_PASS_RATE)
      .sort((a, b) => a.rate - b.rate)
      .map(({ loop }) => loop);
    this.rowsUntilSample = ROWS_BETWEEN_SAMPLES;
  }

  /** Only numbers and dictionary codes of the input itself are cheap enough to test twice. */
  private loopFor(sieve: Sieve, sample: Batch): SieveLoop | undefined {
    const at = sieve.columns.map(({ id }) => this.inputColumns.findIndex((column) => column.id === id));
    if (!at.every((index) => ["number", "dictionary"].includes(sample.columns[index]?.encoding))) return undefined;
    const generate = (): SieveLoop => generateSieveLoop(sieve, sample, this.inputColumns, this.context);
    return kernelLoop(sieve.integerTest, at, sample, generate) ?? generate();
  }
}

function bitmapOf(words: number): Int32Array {
  return new Int32Array(workbench().bytes.buffer, SIEVE_BITMAP, words);
}

function countRows(bitmap: Int32Array): number {
  return workbench().kernels.countRows(bitmap.byteOffset, bitmap.length);
}
