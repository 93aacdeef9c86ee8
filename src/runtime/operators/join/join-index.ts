import { type Column, isValid, type NumberColumn } from "../../../data/batch.js";
import { countBits } from "../../../data/bits.js";
import { hashRows } from "../../../data/hash.js";
import type { Lease } from "../../../data/memory.js";
import { type SqlType, storageOf } from "../../../data/types.js";

/** Finds the build rows that may match a key. They form a chain: `heads[bucket]`, then `next[row]`, until -1. */
export type JoinIndex = Chains & (RangeIndex | HashIndex | { readonly kind: "one-chain" });

interface Chains {
  readonly heads: Int32Array;
  readonly next: Int32Array;
  readonly longestChain: number;
}

/**
 * For an integer key whose values lie close together. It needs no hashing and no comparing of that key, and sorted
 * probes walk through memory in order.
 */
interface RangeIndex {
  readonly kind: "range";
  /** Which of the join's keys is indexed. */
  readonly key: number;
  readonly min: number;
  readonly max: number;
  /** Without this, the bucket is `key - min`. */
  readonly sparse: SparseRange | null;
}

/** Bit `key - min` says whether a key is present, and its bucket is the number of bits set before it. */
interface SparseRange {
  readonly bits: Int32Array;
  readonly bitsBeforeWord: Int32Array;
}

/** The bucket is `hash >>> shift`. */
interface HashIndex {
  readonly kind: "hash";
  readonly shift: number;
}

export interface BuildKey {
  readonly column: Column;
  readonly type: SqlType;
  readonly nullsEqual: boolean;
}

/** The bucket of a row that can match nothing. */
const NO_BUCKET = -1;
/** A bitmap of this many bits is worth its memory whatever the number of rows. */
const SMALL_RANGE = 2 ** 23;
const MAX_BITS_PER_ROW = 256;
/** One key of several may serve as the index if it alone narrows a probe down to this many rows. */
const MAX_CHAIN_OF_PARTIAL_KEY = 8;
/** A roomy table makes a miss, which is the common case with a small build side, easy to predict. */
const MIN_HASH_BITS = 12;

export function buildJoinIndex(keys: readonly BuildKey[], rows: number, memory: Lease): JoinIndex {
  const index = chooseIndex(keys, rows);
  const sparse = index.kind === "range" ? index.sparse : null;
  memory.hold(index.heads.byteLength + index.next.byteLength + 2 * (sparse?.bits.byteLength ?? 0));
  return index;
}

function chooseIndex(keys: readonly BuildKey[], rows: number): JoinIndex {
  if (keys.length === 0 || rows === 0) return { kind: "one-chain", ...link(new Int32Array(rows), 1) };
  for (let key = 0; key < keys.length; key++) {
    const index = indexRange(keys, key, rows);
    if (index !== undefined && (keys.length === 1 || index.longestChain <= MAX_CHAIN_OF_PARTIAL_KEY)) return index;
  }
  return indexHashes(keys, rows);
}

function indexHashes(keys: readonly BuildKey[], rows: number): JoinIndex {
  const shift = Math.min(Math.clz32(2 * rows - 1), 32 - MIN_HASH_BITS);
  const columns = keys.map((key) => key.column);
  const types = keys.map((key) => key.type);
  const buckets = hashRows(columns, types, rows);
  for (let row = 0; row < rows; row++) buckets[row] >>>= shift;
  dropNullKeys(buckets, keys);
  return { kind: "hash", shift, ...link(buckets, 2 ** (32 - shift)) };
}

function indexRange(keys: readonly BuildKey[], key: number, rows: number): JoinIndex | undefined {
  const { column, type, nullsEqual } = keys[key];
  if (column.encoding !== "number" || storageOf(type) !== "exact") return undefined;
  if (nullsEqual && column.validity !== null) return undefined;
  const [min, max] = extent(column);
  const range = max - min + 1;
  if (range < 1 || range >= 2 ** 31 || range > Math.max(SMALL_RANGE, MAX_BITS_PER_ROW * rows)) return undefined;

  const { values } = column;
  const buckets = new Int32Array(rows);
  for (let row = 0; row < rows; row++) buckets[row] = values[row] - min;
  dropNullKeys(buckets, keys);
  if (range <= 2 * rows) return { kind: "range", key, min, max, sparse: null, ...link(buckets, range) };
  const sparse = rankInPlace(buckets, range);
  return { kind: "range", key, min, max, sparse, ...link(buckets, rows) };
}

function extent({ values, validity }: NumberColumn): [min: number, max: number] {
  let min = Infinity;
  let max = -Infinity;
  for (let row = 0; row < values.length; row++) {
    if (!isValid(validity, row)) continue;
    if (values[row] < min) min = values[row];
    if (values[row] > max) max = values[row];
  }
  return [min, max];
}

/** Replaces each offset by its rank among the offsets present. */
function rankInPlace(offsets: Int32Array, range: number): SparseRange {
  const bits = new Int32Array((range + 31) >>> 5);
  for (let row = 0; row < offsets.length; row++) {
    if (offsets[row] !== NO_BUCKET) bits[offsets[row] >> 5] |= 1 << offsets[row];
  }
  const bitsBeforeWord = new Int32Array(bits.length);
  for (let word = 0, total = 0; word < bits.length; word++) {
    bitsBeforeWord[word] = total;
    total += countBits(bits[word]);
  }
  for (let row = 0; row < offsets.length; row++) {
    const offset = offsets[row];
    if (offset !== NO_BUCKET)
      offsets[row] = bitsBeforeWord[offset >> 5] + countBits(bits[offset >> 5] & ~(-1 << offset));
  }
  return { bits, bitsBeforeWord };
}

function dropNullKeys(buckets: Int32Array, keys: readonly BuildKey[]): void {
  for (const { column, nullsEqual } of keys) {
    if (nullsEqual || column.validity === null) continue;
    for (let row = 0; row < buckets.length; row++) if (!isValid(column.validity, row)) buckets[row] = NO_BUCKET;
  }
}

/** Chains the rows of each bucket in their own order. `buckets` is used up. */
function link(buckets: Int32Array, bucketCount: number): Chains {
  const heads = new Int32Array(bucketCount).fill(-1);
  const next = new Int32Array(buckets.length);
  const chainLengths = buckets;
  let longestChain = 0;
  for (let row = buckets.length - 1; row >= 0; row--) {
    const bucket = buckets[row];
    if (bucket === NO_BUCKET) continue;
    const head = heads[bucket];
    next[row] = head;
    heads[bucket] = row;
    chainLengths[row] = head < 0 ? 1 : chainLengths[head] + 1;
    if (chainLengths[row] > longestChain) longestChain = chainLengths[row];
  }
  return { heads, next, longestChain };
}
