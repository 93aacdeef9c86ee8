import { rm } from "node:fs/promises";
import { join } from "node:path";
import { DataError, messageOf } from "../../common/errors.js";
import { appendTo, makeFolder, syncFile, syncFolder } from "../../common/local-files.js";
import { type Batch, byteSizeOf } from "../../data/batch.js";
import { sliceBatch } from "../../data/slice.js";
import type { FileEncoder } from "../formats/format.js";
import type { StreamWriter, WriterId } from "../stream-connector.js";
import { extensionOf, ROLL_AGE, ROLL_IDLE, ROLL_SIZE } from "./file-options.js";
import { type FileTable, fileTableOf } from "./file-table.js";
import { FEW_FILES, MAX_HELD_BYTES } from "./file-writer.js";
import { type Partitioner, partitioner } from "./partitioner.js";
import { jobTag, type PendingFile, stagedPrefix, type StreamSinkSpec } from "./stream-sink.js";

interface OpenFile {
  readonly partition: string;
  readonly staged: string;
  readonly published: string;
  readonly encoder: FileEncoder;
  readonly openedMs: number;
  writtenMs: number;
  rows: number;
  bytes: number;
}

export async function rollingWriter(spec: StreamSinkSpec, writer: WriterId): Promise<StreamWriter> {
  try {
    await makeFolder(spec.root);
  } catch (error) {
    throw new DataError(`Cannot write table ${spec.table.name}: ${messageOf(error)}`);
  }
  return new RollingWriter(spec, await fileTableOf(spec.table), writer);
}

/** Keeps a file open for each partition, until it is large or old enough, or a checkpoint comes. */
class RollingWriter implements StreamWriter {
  private readonly open = new Map<string, OpenFile>();
  private readonly finished: PendingFile[] = [];
  private readonly partsOf: Partitioner;
  private readonly limits: { readonly bytes: number; readonly ageMs: number; readonly idleMs: number };
  private created = 0;
  private heldBytes = 0;
  /** Never goes back, so that the names of a writer's files sort in the order of their rows. */
  private nowMs = 0;

  constructor(
    private readonly spec: StreamSinkSpec,
    private readonly fileTable: FileTable,
    private readonly id: WriterId,
  ) {
    const { options } = spec.table;
    this.partsOf = partitioner(spec.table, fileTable);
    this.limits = { bytes: ROLL_SIZE.read(options), ageMs: ROLL_AGE.read(options), idleMs: ROLL_IDLE.read(options) };
  }

  async write(batch: Batch): Promise<void> {
    this.nowMs = Math.max(this.nowMs, Date.now());
    for (const [partition, rows] of this.partsOf(batch)) {
      const file = this.open.get(partition);
      if (file !== undefined && this.isStale(file)) await this.finish(file);
      await this.append(partition, rows);
    }
    this.heldBytes += byteSizeOf(batch);
    if (this.open.size > FEW_FILES && this.heldBytes > MAX_HELD_BYTES) await this.finishAll();
  }

  async prepare(): Promise<PendingFile[]> {
    await this.finishAll();
    if (this.finished.length > 0) await syncFolder(this.spec.root);
    return this.finished.splice(0);
  }

  async close(): Promise<void> {
    for (const { staged } of [...this.finished, ...this.open.values()]) await rm(staged, { force: true });
  }

  private isStale({ openedMs, writtenMs }: OpenFile): boolean {
    return this.nowMs - openedMs >= this.limits.ageMs || this.nowMs - writtenMs >= this.limits.idleMs;
  }

  private async append(partition: string, batch: Batch): Promise<void> {
    for (let start = 0; start < batch.length;) {
      const file = this.open.get(partition) ?? this.create(partition);
      const end = Math.min(batch.length, start + this.roomIn(file));
      await this.store(file, file.encoder.encode(sliceBatch(batch, start, end)));
      file.rows += end - start;
      file.writtenMs = this.nowMs;
      start = end;
      if (sizeOf(file) >= this.limits.bytes) await this.finish(file);
    }
  }

  /** How many rows to add before looking at the size again: half of those that seem to fit, and at most as many again. */
  private roomIn(file: OpenFile): number {
    if (file.encoder.heldBytes === undefined) return Infinity;
    const fitting = (file.rows * (this.limits.bytes - sizeOf(file))) / Math.max(1, sizeOf(file));
    return Math.max(1, Math.min(file.rows, Math.floor(fitting / 2)));
  }

  private create(partition: string): OpenFile {
    const { spec, id, nowMs } = this;
    const number = this.created++;
    const name = `part-${nowMs}-${jobTag(id.job)}-${id.attempt}-${id.subtask}-${number}.${extensionOf(spec.table)}`;
    const file: OpenFile = {
      partition,
      staged: join(spec.root, `${stagedPrefix(id)}${nowMs}-${number}${spec.stagedSuffix}`),
      published: join(spec.root, partition, name),
      encoder: this.fileTable.format.encoder(this.fileTable.schema),
      ...{ openedMs: nowMs, writtenMs: nowMs, rows: 0, bytes: 0 },
    };
    this.open.set(partition, file);
    return file;
  }

  private async finishAll(): Promise<void> {
    for (const file of this.open.values()) await this.finish(file);
    this.heldBytes = 0;
  }

  private async finish(file: OpenFile): Promise<void> {
    await this.store(file, file.encoder.finish());
    await syncFile(file.staged);
    this.open.delete(file.partition);
    this.finished.push({ staged: file.staged, published: file.published, bytes: file.bytes });
  }

  private async store(file: OpenFile, pieces: Iterable<Uint8Array>): Promise<void> {
    for (const piece of pieces) {
      await appendTo(file.staged, piece);
      file.bytes += piece.length;
    }
  }
}

function sizeOf({ bytes, encoder }: OpenFile): number {
  return bytes + (encoder.heldBytes?.() ?? 0);
}
