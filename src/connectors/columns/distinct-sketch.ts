import { scramble } from "../../data/hash.js";

const INDEX_BITS = 12;
const REGISTERS = 1 << INDEX_BITS;

/** A HyperLogLog sketch, which counts distinct values to within about 2%. */
export type DistinctSketch = Uint8Array;

export function emptySketch(): DistinctSketch {
  return new Uint8Array(REGISTERS);
}

/** Adds a value that has been folded to 32 bits. */
export function addFold(sketch: DistinctSketch, fold: number): void {
  const hash = scramble(~fold) << 1;
  const register = hash >>> (32 - INDEX_BITS);
  const rank = Math.clz32((hash << INDEX_BITS) | (1 << (INDEX_BITS - 1))) + 1;
  if (rank > sketch[register]) sketch[register] = rank;
}

export function mergeSketches(a: DistinctSketch, b: DistinctSketch): DistinctSketch {
  const merged = emptySketch();
  for (let register = 0; register < REGISTERS; register++) merged[register] = Math.max(a[register], b[register]);
  return merged;
}

export function estimateDistinct(sketch: DistinctSketch): number {
  let sum = 0;
  let unused = 0;
  for (let register = 0; register < REGISTERS; register++) {
    sum += 1 / (1 << sketch[register]);
    if (sketch[register] === 0) unused++;
  }
  const estimate = ((0.7213 / (1 + 1.079 / REGISTERS)) * REGISTERS * REGISTERS) / sum;
  // The raw estimate is biased while registers are still unused, and counting those is more accurate.
  return Math.round(estimate < 3 * REGISTERS && unused > 0 ? REGISTERS * Math.log(REGISTERS / unused) : estimate);
}
