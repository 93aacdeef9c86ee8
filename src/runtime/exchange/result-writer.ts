import { closeSync, existsSync, openSync, renameSync, rmSync, writeSync, writevSync } from "node:fs";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { JobError, messageOf } from "../../common/errors.js";
import { makeFolderNow, withPath } from "../../common/local-files.js";
import { type Batch, BATCH_ROWS, byteSizeOf } from "../../data/batch.js";
import { concatBatches } from "../../data/concat.js";
import type { SqlType } from "../../data/types.js";
import { temporaryDirectories } from "../../options/runtime-options.js";
import { encodeFrame } from "./encode-frame.js";
import {
  ALL_ROWS,
  type FilledSubpartition,
  type ResultFile,
  type StoredRows,
  type Subpartition,
} from "./result-file.js";

/** A batch with this many rows is worth a frame of its own. Smaller ones wait for company. */
const FRAME_ROWS = BATCH_ROWS / 4;
const MAX_WAITING_BYTES = 8 * 2 ** 20;
/** What a waiting column costs beside its buffers. */
const COLUMN_OVERHEAD_BYTES = 256;
const WRITE_BYTES = 2 ** 20;

interface Pending extends Subpartition {
  readonly types: readonly SqlType[];
  batches: Batch[];
  rows: number;
  bytes: number;
  /** Of its frames so far. */
  writtenBytes: number;
}

/** Writes one attempt's result file, in bounded memory. Nothing has the file's name until `publish`. */
export class ResultWriter {
  /** Of the frames so far. */
  byteLength = 0;
  private readonly subpartitions: Pending[] = [];
  private waitingBytes = 0;
  private readonly index: number[] = [];
  private unwritten: Uint8Array[] = [];
  private unwrittenBytes = 0;
  private descriptor: number | null = null;
  private readonly draftPath: string;

  /** The disk is not touched before there are `bufferBytes` to write. */
  constructor(
    private readonly path: string,
    private readonly bufferBytes = WRITE_BYTES,
  ) {
    this.draftPath = `${path}.draft`;
  }

  /** The subpartitions that have rows. */
  get filled(): FilledSubpartition[] {
    return this.subpartitions.map(({ edge, index, writtenBytes }) => ({ edge, index, bytes: writtenBytes }));
  }

  /** Returns the function that appends to an edge's subpartitions. One without rows costs nothing. */
  openEdge(edge: number, types: readonly SqlType[]): (index: number, batch: Batch) => void {
    const opened = new Map<number, Pending>();
    return (index, batch) => {
      let pending = opened.get(index);
      if (pending === undefined) {
        pending = { edge, index, types, batches: [], rows: 0, bytes: 0, writtenBytes: 0 };
        opened.set(index, pending);
        this.subpartitions.push(pending);
      }
      this.append(pending, batch);
    };
  }

  /** Returns the function that appends the rows for `store`. */
  openRows(types: readonly SqlType[]): (batch: Batch) => void {
    const append = this.openEdge(ALL_ROWS.edge, types);
    return (batch) => append(ALL_ROWS.index, batch);
  }

  /** `null` if there were no rows, in which case there is no file to lose. */
  publish(): ResultFile | null {
    this.flushAll();
    if (this.byteLength === 0) return null;
    const index = new Uint8Array(Float64Array.from(this.index).buffer);
    this.unwritten.push(index);
    this.write();
    this.close();
    // No fsync: the file need not outlive the machine, and the checksums catch a bad write.
    this.writing(() => renameSync(this.draftPath, this.path));
    return { path: this.path, index: { offset: this.byteLength, length: index.length, crc: crc32(index) } };
  }

  /** Ends a writer that was opened by `openRows`. */
  store(): StoredRows {
    this.flushAll();
    const file = this.descriptor === null ? null : this.publish();
    return file === null ? { kind: "inline", frames: this.unwritten } : { kind: "file", file };
  }

  /** Removes whatever is unpublished. */
  discard(): void {
    if (this.descriptor === null) return;
    this.close();
    rmSync(this.draftPath, { force: true });
  }

  private append(pending: Pending, batch: Batch): void {
    if (batch.length >= FRAME_ROWS) {
      this.flush(pending);
      return this.addFrame(pending, batch);
    }
    const bytes = byteSizeOf(batch) + COLUMN_OVERHEAD_BYTES * batch.columns.length;
    pending.batches.push(batch);
    pending.rows += batch.length;
    pending.bytes += bytes;
    this.waitingBytes += bytes;
    if (this.waitingBytes >= MAX_WAITING_BYTES) this.flushAll();
    else if (pending.rows >= BATCH_ROWS) this.flush(pending);
  }

  private flushAll(): void {
    for (const pending of this.subpartitions) this.flush(pending);
  }

  private flush(pending: Pending): void {
    const { batches, types } = pending;
    if (batches.length === 0) return;
    this.waitingBytes -= pending.bytes;
    pending.batches = [];
    pending.rows = pending.bytes = 0;
    this.addFrame(pending, batches.length === 1 ? batches[0] : concatBatches(batches, types));
  }

  private addFrame(pending: Pending, batch: Batch): void {
    const frame = encodeFrame(batch);
    pending.writtenBytes += frame.length;
    this.index.push(pending.edge, pending.index, this.byteLength, frame.length, crc32(frame));
    this.byteLength += frame.length;
    this.unwritten.push(frame);
    this.unwrittenBytes += frame.length;
    if (this.unwrittenBytes >= this.bufferBytes) this.write();
  }

  private write(): void {
    this.writing(() => {
      const descriptor = (this.descriptor ??= createFile(this.draftPath));
      let written = writevSync(descriptor, this.unwritten);
      for (const chunk of this.unwritten) {
        while (written < chunk.length) written += writeSync(descriptor, chunk, written);
        written -= chunk.length;
      }
    });
    this.unwritten = [];
    this.unwrittenBytes = 0;
  }

  private close(): void {
    if (this.descriptor !== null) closeSync(this.descriptor);
    this.descriptor = null;
  }

  private writing(action: () => void): void {
    try {
      action();
    } catch (error) {
      const problem = messageOf(withPath(error, this.path));
      throw new JobError(`Cannot persist a result (${problem}). '${temporaryDirectories.key}' says where.`);
    }
  }
}

export function createFile(path: string): number {
  const directory = dirname(path);
  if (!existsSync(directory)) {
    makeFolderNow(dirname(directory));
    makeFolderNow(directory, 0o700);
  }
  return openSync(path, "wx");
}
