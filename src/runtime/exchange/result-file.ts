import { closeSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { JobError, messageOf } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import type { JobEdge } from "../../planner/job-graph.js";
import { decodeFrame } from "./decode-frame.js";

/** A checksummed range of a file. */
export interface Extent {
  readonly offset: number;
  readonly length: number;
  readonly crc: number;
}

/**
 * What one attempt persisted: frames, then an index with five doubles for each (edge, subpartition, offset, length and
 * CRC-32). The index's own checksum travels here, so that not even another valid result can pass for this one.
 */
export interface ResultFile {
  readonly path: string;
  readonly index: Extent;
  /** The registration of the task manager on whose disk it is, unless that is in the job manager's process. */
  readonly holder?: string;
}

const INDEX_FIELDS = 5;

/** The rows that one edge has for one consumer. */
export interface Subpartition {
  readonly edge: number;
  readonly index: number;
  /** A reader may want several, from `index` on. */
  readonly count?: number;
}

export interface FilledSubpartition extends Subpartition {
  readonly bytes: number;
}

/** A blocking edge whose consumers all get the same rows from a producer stores them once. */
export function hasOneSubpartition({ distribution }: JobEdge): boolean {
  return distribution.kind === "forward" || distribution.kind === "broadcast";
}

/** Rows for a single reader, which only go to disk when there are many. */
export type StoredRows =
  | { readonly kind: "inline"; readonly frames: readonly Uint8Array[] }
  | { readonly kind: "file"; readonly file: ResultFile };

/** The only subpartition of `StoredRows`. */
export const ALL_ROWS: Subpartition = { edge: -1, index: 0 };

export class UnreadableResultError extends JobError {
  constructor(
    readonly path: string,
    readonly problem: string,
  ) {
    super(`The persisted result ${path} ${problem}.`);
  }
}

/** Reads one frame at a time, and checks each before it is used. */
export function* readSubpartition({ path, index }: ResultFile, wanted: Subpartition): Iterable<Batch> {
  const descriptor = reading(path, () => openSync(path, "r"));
  try {
    const read = (extent: Extent): Uint8Array => checked(path, extent, readExtent(descriptor, path, extent));
    for (const extent of extentsOf(read(index), wanted)) yield decodeFrame(read(extent));
  } finally {
    closeSync(descriptor);
  }
}

/** For a reader in another process, which checks them itself. */
export function readExtents(path: string, extents: readonly Extent[]): Uint8Array[] {
  const descriptor = reading(path, () => openSync(path, "r"));
  try {
    return extents.map((extent) => readExtent(descriptor, path, extent));
  } finally {
    closeSync(descriptor);
  }
}

/** Where the wanted frames are, according to a file's index. */
export function extentsOf(index: Uint8Array, wanted: Subpartition): Extent[] {
  const entries = new Float64Array(index.buffer, index.byteOffset, index.length / Float64Array.BYTES_PER_ELEMENT);
  const extents: Extent[] = [];
  for (let at = 0; at < entries.length; at += INDEX_FIELDS) {
    if (entries[at] !== wanted.edge || !isWithin(entries[at + 1], wanted)) continue;
    extents.push({ offset: entries[at + 2], length: entries[at + 3], crc: entries[at + 4] });
  }
  return extents;
}

function isWithin(subpartition: number, { index, count = 1 }: Subpartition): boolean {
  return subpartition >= index && subpartition < index + count;
}

export function checked(path: string, { crc }: Extent, bytes: Uint8Array): Uint8Array {
  if (crc32(bytes) !== crc) throw new UnreadableResultError(path, "is corrupt");
  return bytes;
}

export function* readStoredRows(rows: StoredRows): Iterable<Batch> {
  if (rows.kind === "file") yield* readSubpartition(rows.file, ALL_ROWS);
  else for (const frame of rows.frames) yield decodeFrame(frame);
}

function readExtent(descriptor: number, path: string, { offset, length }: Extent): Uint8Array {
  const bytes = new Uint8Array(Buffer.allocUnsafeSlow(length).buffer);
  for (let filled = 0; filled < length;) {
    const count = reading(path, () => readSync(descriptor, bytes, filled, length - filled, offset + filled));
    if (count === 0) throw new UnreadableResultError(path, "is truncated");
    filled += count;
  }
  return bytes;
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new UnreadableResultError(path, isMissing ? "is missing" : `cannot be read (${messageOf(error)})`);
  }
}
