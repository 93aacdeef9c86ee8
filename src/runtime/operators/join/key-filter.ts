import type { NumberArray } from "../../../data/batch.js";
import { mix } from "../../../data/hash.js";
import { storageOf } from "../../../data/types.js";
import { MAX_SHELVED_BYTES } from "../../../data/workbench.js";
import { NEVER } from "../../../expr/code/operand.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { Sieve } from "../../codegen/sieves/sieve.js";
import type { BuildKey } from "./join-index.js";

/**
 * A Bloom filter over an integer key whose values lie too far apart for a bit each. A key sets bit `hash >>> shift`, and
 * the bit of the same byte that the hash's next three bits name, so one read tests both.
 */
export interface KeyFilter {
  /** Which of the join's keys it is for. */
  readonly key: number;
  readonly shift: number;
  readonly bits: Int32Array;
}

/** At most one absent key in thirty then passes. */
const BITS_PER_ROW = 16;
const MIN_BITS = 2 ** 17;
const MAX_FILTERS = 2;

export function buildKeyFilters(keys: readonly BuildKey[], rows: number): KeyFilter[] {
  const size = Math.min(Math.max(BITS_PER_ROW * rows, MIN_BITS), 8 * MAX_SHELVED_BYTES);
  const shift = Math.clz32(size - 1);
  const filters: KeyFilter[] = [];
  keys.forEach(({ column, type, nullsEqual }, key) => {
    if (column.encoding !== "number" || storageOf(type) !== "exact" || nullsEqual) return;
    if (filters.length < MAX_FILTERS) filters.push({ key, shift, bits: hashedBits(column.values, shift) });
  });
  return filters;
}

export function keyFilterSieve({ shift, bits }: KeyFilter, probe: ColumnRef): Sieve {
  return {
    columns: [probe],
    integerTest: { kind: "hashed", shift, bits },
    write({ writer, compiler, skip }) {
      const key = compiler.compile(probe);
      if (key.isNull !== NEVER) writer.line(`if (${key.isNull}) ${skip}`);
      const hash = writer.constant(`mix(0, ${key.value} | 0) >>> ${writer.bind(shift - 3, "shift")}`, "hash");
      const word = writer.constant(`${writer.bind(bits, "bits")}[${hash} >> 8]`, "word");
      return `((${word} >> (${hash} >> 3)) & (${word} >> (((${hash} >> 3) & 24) | (${hash} & 7))) & 1)`;
    },
  };
}

function hashedBits(values: NumberArray, shift: number): Int32Array {
  const bits = new Int32Array(2 ** (27 - shift));
  for (let row = 0; row < values.length; row++) {
    const hash = mix(0, values[row] | 0) >>> (shift - 3);
    bits[hash >> 8] |= (1 << (hash >> 3)) | (1 << (((hash >> 3) & 24) | (hash & 7)));
  }
  return bits;
}
