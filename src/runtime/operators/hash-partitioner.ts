import type { Batch } from "../../data/batch.js";
import { gatherBatch } from "../../data/gather.js";
import { GOLDEN_RATIO, hashRows, scramble } from "../../data/hash.js";
import { keyGroupOf, ownerOf } from "../../data/key-groups.js";
import type { SqlType } from "../../data/types.js";
import { NO_ROWS } from "./operator.js";

/** Splits a batch into one per consumer, some perhaps empty, by the hash of the columns at `keys` or its key group. */
export function hashPartitioner(
  types: readonly SqlType[],
  keys: readonly number[],
  count: number,
  keyGroups?: number,
): (batch: Batch) => Batch[] {
  if (count === 1) return (batch) => [batch];
  return (batch) => split(batch, hashesOf(batch, types, keys), count, keyGroups);
}

/** The same for rows that have already been split: each `salt` from 1 on spreads them anew. */
export function saltedPartitioner(
  types: readonly SqlType[],
  keys: readonly number[],
  count: number,
  salt: number,
): (batch: Batch) => Batch[] {
  if (count === 1) return (batch) => [batch];
  return (batch) => {
    const hashes = hashesOf(batch, types, keys);
    for (let row = 0; row < hashes.length; row++) hashes[row] ^= Math.imul(salt, GOLDEN_RATIO);
    return split(batch, hashes, count);
  };
}

function hashesOf(batch: Batch, types: readonly SqlType[], keys: readonly number[]): Int32Array {
  const [keyColumns, keyTypes] = [keys.map((key) => batch.columns[key]), keys.map((key) => types[key])];
  return hashRows(keyColumns, keyTypes, batch.length);
}

function split(batch: Batch, hashes: Int32Array, count: number, keyGroups?: number): Batch[] {
  const { rows, ends } = groupByConsumer(hashes, count, keyGroups);
  return Array.from(ends, (end, consumer) => {
    const start = ends[consumer - 1] ?? 0;
    if (keyGroups !== undefined && end - start === batch.length) return batch;
    return start === end ? NO_ROWS : gatherBatch(batch, rows.subarray(start, end));
  });
}

/** A counting sort of the rows. `hashes` is used up. */
function groupByConsumer(
  hashes: Int32Array,
  count: number,
  keyGroups?: number,
): { rows: Int32Array; ends: Int32Array } {
  const sizes = keyGroups === undefined ? replaceByConsumers(hashes, count) : replaceByOwners(hashes, count, keyGroups);
  let total = 0;
  const cursors = sizes.map((size) => (total += size) - size);
  return { rows: scatter(hashes, cursors), ends: cursors };
}

/** Returns how many rows each consumer gets. */
function replaceByConsumers(hashes: Int32Array, count: number): Int32Array {
  const sizes = new Int32Array(count);
  for (let row = 0; row < hashes.length; row++) sizes[(hashes[row] = scramble(hashes[row]) % count)]++;
  return sizes;
}

function replaceByOwners(hashes: Int32Array, count: number, keyGroups: number): Int32Array {
  const sizes = new Int32Array(count);
  for (let row = 0; row < hashes.length; row++) {
    sizes[(hashes[row] = ownerOf(keyGroupOf(hashes[row], keyGroups), keyGroups, count))]++;
  }
  return sizes;
}

function scatter(consumers: Int32Array, cursors: Int32Array): Int32Array {
  const rows = new Int32Array(consumers.length);
  for (let row = 0; row < rows.length; row++) rows[cursors[consumers[row]]++] = row;
  return rows;
}
