import { rm } from "node:fs/promises";
import { join } from "node:path";
import { appendTo } from "../../common/local-files.js";
import { type Batch, byteSizeOf } from "../../data/batch.js";
import type { ConnectorTable, SinkWriter, SlotContext } from "../connector.js";
import type { FileEncoder } from "../formats/format.js";
import type { FileTable } from "./file-table.js";
import { type Partitioner, partitioner } from "./partitioner.js";

export interface SinkSpec {
  readonly table: ConnectorTable;
  /** A hidden directory inside the table's, which makes publishing a rename within one file system. */
  readonly staging: string;
}

/** A finished file in the staging directory. */
export interface StagedFile {
  readonly name: string;
  /** Its partition's directory, relative to the table's. */
  readonly partition: string;
  readonly rows: number;
  readonly bytes: number;
}

interface OpenFile extends StagedFile {
  readonly encoder: FileEncoder;
  rows: number;
  bytes: number;
}

/** Encoders hold rows back, so with many partitions open, all files are finished after this much input. */
export const MAX_HELD_BYTES = 256 * 2 ** 20;
export const FEW_FILES = 8;

/** Writes one attempt's rows: a file for each partition. No descriptor stays open, however many there are. */
export class FileWriter implements SinkWriter {
  private readonly open = new Map<string, OpenFile>();
  private readonly created: OpenFile[] = [];
  private readonly partsOf: Partitioner;
  private heldBytes = 0;

  constructor(
    private readonly spec: SinkSpec,
    private readonly fileTable: FileTable,
    private readonly context: SlotContext,
  ) {
    this.partsOf = partitioner(spec.table, fileTable);
  }

  async write(batch: Batch): Promise<void> {
    for (const [partition, rows] of this.partsOf(batch)) await this.append(partition, rows);
    this.heldBytes += byteSizeOf(batch);
    if (this.open.size > FEW_FILES && this.heldBytes > MAX_HELD_BYTES) await this.finishFiles();
  }

  async prepare(): Promise<StagedFile[]> {
    // An empty result still leaves a file that tells its columns.
    if (this.spec.table.partitionKeys.length === 0 && this.context.subtask === 0) this.fileFor("");
    await this.finishFiles();
    return this.created.map(({ name, partition, rows, bytes }) => ({ name, partition, rows, bytes }));
  }

  async abort(): Promise<void> {
    for (const { name } of this.created) await rm(join(this.spec.staging, name), { force: true });
  }

  private async append(partition: string, batch: Batch): Promise<void> {
    const file = this.fileFor(partition);
    file.rows += batch.length;
    await this.store(file, file.encoder.encode(batch));
  }

  private fileFor(partition: string): OpenFile {
    let file = this.open.get(partition);
    if (file === undefined) {
      const name = `subtask-${this.context.subtask}-attempt-${this.context.attempt}-${this.created.length}`;
      file = { name, partition, rows: 0, bytes: 0, encoder: this.fileTable.format.encoder(this.fileTable.schema) };
      this.open.set(partition, file);
      this.created.push(file);
    }
    return file;
  }

  private async finishFiles(): Promise<void> {
    for (const file of this.open.values()) await this.store(file, file.encoder.finish());
    this.open.clear();
    this.heldBytes = 0;
  }

  private async store(file: OpenFile, pieces: Iterable<Uint8Array>): Promise<void> {
    for (const piece of pieces) {
      await appendTo(join(this.spec.staging, file.name), piece);
      file.bytes += piece.length;
    }
  }
}
