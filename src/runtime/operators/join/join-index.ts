import { type Column, isValid, type NumberArray, type Validity } from "../../../data/batch.js";
import { countBits } from "../../../data/bits.js";
import { hashRows } from "../../../data/hash.js";
import type { Lease } from "../../../data/memory.js";
import { type SqlType, storageOf, typesOf } from "../../../data/types.js";
import { buildKeyFilters, type KeyFilter } from "./key-filter.js";

/** Finds the build rows that may match a key. They form a chain: `heads[bucket]`, then `next[row]`, until -1. */
export type JoinIndex = Chains & (RangeIndex | SortedIndex | KeySet | HashIndex | { readonly kind: "one-chain" });

interface Chains {
  readonly heads: Int32Array;
  readonly next: Int32Array;
  readonly longestChain: number;
}

/**
 * For an integer key whose values lie close together. It needs no hashing and no comparing of that key, and sorted
 * probes walk through memory in order.
 */
interface RangeIndex extends KeyBitmap {
  readonly kind: "range";
  /** With these, a key's bucket is its word's entry plus the bits set before its own there. Without, it is `key - min`. */
  readonly bitsBeforeWord: Int32Array | null;
}

/** The same where the rows come in the order of a unique key, as they often do. A key's rank is then its row. */
interface SortedIndex extends KeyBitmap {
  readonly kind: "sorted";
  /** Right for the words that have a bit set. */
  readonly bitsBeforeWord: Int32Array;
}

/** The same for a join that only asks whether a key is present. One row stands for all matches. */
interface KeySet extends KeyBitmap {
  readonly kind: "set";
}

export interface KeyBitmap {
  /** Which of the join's keys is indexed. */
  readonly key: number;
  readonly min: number;
  readonly max: number;
  /** Bit `key - min` says whether a key is present. */
  readonly bits: Int32Array;
}

/** The bucket is `hash >>> shift`. */
interface HashIndex {
  readonly kind: "hash";
  readonly shift: number;
  readonly filters: readonly KeyFilter[];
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

export function buildJoinIndex(keys: readonly BuildKey[], rows: number, findsRows: boolean, memory: Lease): JoinIndex {
  const index = chooseIndex(keys, rows, findsRows);
  for (const part of Object.values(index)) if (part instanceof Int32Array) memory.hold(part.byteLength);
  if (index.kind === "hash") for (const { bits } of index.filters) memory.hold(bits.byteLength);
  return index;
}

function chooseIndex(keys: readonly BuildKey[], rows: number, findsRows: boolean): JoinIndex {
  if (keys.length === 0 || rows === 0) return { kind: "one-chain", ...link(new Int32Array(rows), 1) };
  for (let key = 0; key < keys.length; key++) {
    const index = indexRange(keys, key, rows, findsRows || keys.length > 1);
    if (index !== undefined && (keys.length === 1 || index.longestChain <= MAX_CHAIN_OF_PARTIAL_KEY)) return index;
  }
  return indexHashes(keys, rows);
}

function indexHashes(keys: readonly BuildKey[], rows: number): JoinIndex {
  const shift = Math.min(Math.clz32(2 * rows - 1), 32 - MIN_HASH_BITS);
  const columns = keys.map((key) => key.column);
  const types = typesOf(keys);
  const buckets = hashRows(columns, types, rows);
  shiftAll(buckets, shift);
  dropNullKeys(buckets, keys);
  return { kind: "hash", shift, filters: buildKeyFilters(keys, rows), ...link(buckets, 2 ** (32 - shift)) };
}

function indexRange(keys: readonly BuildKey[], key: number, rows: number, findsRows: boolean): JoinIndex | undefined {
  const { column, type, nullsEqual } = keys[key];
  if (column.encoding !== "number" || storageOf(type) !== "exact") return undefined;
  if (nullsEqual && column.validity !== null) return undefined;
  const { values, validity } = column;
  const step = keys.every((each) => each.column.validity === null) ? leastStep(values) : -1;
  const [min, max] = step >= 0 ? [values[0], values[rows - 1]] : boundsOf(values, validity);
  const range = max - min + 1;
  if (range < 1 || range >= 2 ** 31 || range > Math.max(SMALL_RANGE, MAX_BITS_PER_ROW * rows)) return undefined;

  if (step >= 0 && findsRows && range > 2 * rows) {
    const [bits, bitsBeforeWord] = [new Int32Array((range + 31) >>> 5), new Int32Array((range + 31) >>> 5)];
    const [bitmap, next] = [{ key, min, max, bits, bitsBeforeWord }, new Int32Array(rows)];
    if (step > 0) {
      fillSortedIndex(values, min, bits, bitsBeforeWord);
      return { kind: "sorted", ...bitmap, heads: new Int32Array(0), next: next.fill(-1), longestChain: 1 };
    }
    const heads = new Int32Array(rows);
    const longestChain = fillRuns(values, min, bits, bitsBeforeWord, heads, next);
    return { kind: "range", ...bitmap, heads, next, longestChain };
  }
  const offsets = offsetsFrom(min, values);
  dropNullKeys(offsets, keys);
  const found = { kind: "range", key, min, max, bits: bitmapOf(offsets, range) } as const;
  if (!findsRows) return { ...found, kind: "set", ...link(new Int32Array(1), 1) };
  if (range <= 2 * rows) return { ...found, bitsBeforeWord: null, ...link(offsets, range) };
  const bitsBeforeWord = runningBitCounts(found.bits);
  replaceByRanks(offsets, found.bits, bitsBeforeWord);
  return { ...found, bitsBeforeWord, ...link(offsets, rows) };
}

function dropNullKeys(buckets: Int32Array, keys: readonly BuildKey[]): void {
  for (const { column, nullsEqual } of keys)
    if (!nullsEqual && column.validity !== null) dropNulls(buckets, column.validity);
}

/** Chains the rows of each bucket in their own order. `buckets` is used up. */
function link(buckets: Int32Array, bucketCount: number): Chains {
  const heads = new Int32Array(bucketCount).fill(-1);
  const next = new Int32Array(buckets.length);
  return { heads, next, longestChain: fillChains(buckets, heads, next) };
}

// Each loop below has a function to itself. V8 optimises a long loop while it runs, and gives the optimised code up on
// reaching whatever follows the loop, on every call.

/** 1 if the values ascend, 0 if they ascend or repeat, and otherwise -1. */
function leastStep(values: NumberArray): number {
  let step = 1;
  for (let row = 1; row < values.length; row++) {
    if (values[row - 1] > values[row]) return -1;
    if (step > 0 && values[row - 1] === values[row]) step = 0;
  }
  return step;
}

function boundsOf(values: NumberArray, validity: Validity): Float64Array {
  const bounds = Float64Array.of(Infinity, -Infinity);
  for (let row = 0; row < values.length; row++) {
    if (validity !== null && !isValid(validity, row)) continue;
    const value = values[row];
    if (value < bounds[0]) bounds[0] = value;
    if (value > bounds[1]) bounds[1] = value;
  }
  return bounds;
}

function fillSortedIndex(values: NumberArray, min: number, bits: Int32Array, bitsBeforeWord: Int32Array): void {
  for (let row = values.length - 1; row >= 0; row--) {
    const offset = (values[row] - min) | 0;
    bits[offset >> 5] |= 1 << offset;
    bitsBeforeWord[offset >> 5] = row;
  }
}

/** Where equal keys lie together and in order, one pass without branches links them. Returns the longest run's length. */
function fillRuns(
  values: NumberArray,
  min: number,
  bits: Int32Array,
  bitsBeforeWord: Int32Array,
  heads: Int32Array,
  next: Int32Array,
): number {
  let longest = 0;
  for (let row = values.length - 1, bucket = values.length, later = 2 ** 31 - 1, length = 0; row >= 0; row--) {
    const offset = (values[row] - min) | 0;
    const endsRun = (offset - later) >>> 31;
    later = offset;
    bucket -= endsRun;
    bits[offset >> 5] |= 1 << offset;
    bitsBeforeWord[offset >> 5] = bucket;
    heads[bucket] = row;
    next[row] = (row + 1) | (0 - endsRun);
    length = (length & (endsRun - 1)) + 1;
    if (length > longest) longest = length;
  }
  return longest;
}

function offsetsFrom(min: number, values: NumberArray): Int32Array {
  const offsets = new Int32Array(values.length);
  for (let row = 0; row < offsets.length; row++) offsets[row] = values[row] - min;
  return offsets;
}

function shiftAll(hashes: Int32Array, shift: number): void {
  for (let row = 0; row < hashes.length; row++) hashes[row] >>>= shift;
}

function dropNulls(buckets: Int32Array, validity: Validity): void {
  for (let row = 0; row < buckets.length; row++) if (!isValid(validity, row)) buckets[row] = NO_BUCKET;
}

function bitmapOf(offsets: Int32Array, range: number): Int32Array {
  const bits = new Int32Array((range + 31) >>> 5);
  for (let row = 0; row < offsets.length; row++) {
    const offset = offsets[row];
    if (offset !== NO_BUCKET) bits[offset >> 5] |= 1 << offset;
  }
  return bits;
}

function runningBitCounts(bits: Int32Array): Int32Array {
  const counts = new Int32Array(bits.length);
  for (let word = 0, total = 0; word < bits.length; word++) {
    counts[word] = total;
    total = (total + countBits(bits[word])) | 0;
  }
  return counts;
}

function replaceByRanks(offsets: Int32Array, bits: Int32Array, bitsBeforeWord: Int32Array): void {
  for (let row = 0; row < offsets.length; row++) {
    const offset = offsets[row];
    if (offset !== NO_BUCKET)
      offsets[row] = bitsBeforeWord[offset >> 5] + countBits(bits[offset >> 5] & ~(-1 << offset));
  }
}

/** Returns the length of the longest chain. Each row's bucket is overwritten by the length of the chain from it on. */
function fillChains(buckets: Int32Array, heads: Int32Array, next: Int32Array): number {
  let longest = 0;
  for (let row = buckets.length - 1; row >= 0; row--) {
    const bucket = buckets[row];
    if (bucket === NO_BUCKET) continue;
    const head = heads[bucket];
    const length = head < 0 ? 1 : buckets[head] + 1;
    next[row] = head;
    heads[bucket] = row;
    buckets[row] = length;
    if (length > longest) longest = length;
  }
  return longest;
}
