import { appendFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Batch, byteSizeOf } from "../../data/batch.js";
import { gatherBatch } from "../../data/gather.js";
import { readValue } from "../../data/read.js";
import type { Value } from "../../data/value.js";
import type { ConnectorTable, SinkWriter, SlotContext } from "../connector.js";
import type { FileEncoder } from "../formats/format.js";
import { NULL_PARTITION } from "./file-options.js";
import type { FileTable } from "./file-table.js";
import { folderNamer } from "./partitions.js";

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
}

interface OpenFile extends StagedFile {
  readonly encoder: FileEncoder;
  rows: number;
}

/** Encoders hold rows back, so with many partitions open, all files are finished after this much input. */
const MAX_HELD_BYTES = 256 * 2 ** 20;
const FEW_FILES = 8;

/** Writes one attempt's rows: a file for each partition. No descriptor stays open, however many there are. */
export class FileWriter implements SinkWriter {
  private readonly open = new Map<string, OpenFile>();
  private readonly created: OpenFile[] = [];
  private readonly keys: readonly { index: number; folderOf: (value: Value) => string }[];
  private heldBytes = 0;

  constructor(
    private readonly spec: SinkSpec,
    private readonly fileTable: FileTable,
    private readonly context: SlotContext,
  ) {
    const { columns, partitionKeys, options } = spec.table;
    this.keys = partitionKeys.map((key) => {
      const index = columns.findIndex(({ name }) => name === key);
      return { index, folderOf: folderNamer(columns[index], NULL_PARTITION.read(options)) };
    });
  }

  async write(batch: Batch): Promise<void> {
    const columns = batch.columns.filter((_, index) => this.fileTable.origins[index].kind === "field");
    const fields = { length: batch.length, columns };
    if (this.keys.length === 0) return this.append("", fields);
    for (const [partition, rows] of this.rowsByPartition(batch)) {
      const part = gatherBatch(fields, Int32Array.from(rows));
      await this.append(partition, part);
    }
    this.heldBytes += byteSizeOf(fields);
    if (this.open.size > FEW_FILES && this.heldBytes > MAX_HELD_BYTES) await this.finishFiles();
  }

  async prepare(): Promise<StagedFile[]> {
    // An empty result still leaves a file that tells its columns.
    if (this.keys.length === 0 && this.context.subtask === 0) this.fileFor("");
    await this.finishFiles();
    return this.created.map(({ name, partition, rows }) => ({ name, partition, rows }));
  }

  async abort(): Promise<void> {
    for (const { name } of this.created) await rm(join(this.spec.staging, name), { force: true });
  }

  private rowsByPartition({ length, columns }: Batch): Map<string, number[]> {
    const groups = new Map<string, number[]>();
    const folders = this.keys.map(() => new Map<Value, string>());
    for (let row = 0; row < length; row++) {
      let partition = "";
      this.keys.forEach(({ index, folderOf }, key) => {
        const value = readValue(columns[index], this.spec.table.columns[index].type, row);
        if (!folders[key].has(value)) folders[key].set(value, folderOf(value));
        partition += (key === 0 ? "" : "/") + folders[key].get(value)!;
      });
      if (groups.get(partition)?.push(row) === undefined) groups.set(partition, [row]);
    }
    return groups;
  }

  private async append(partition: string, batch: Batch): Promise<void> {
    if (batch.length === 0) return;
    const file = this.fileFor(partition);
    file.rows += batch.length;
    await this.store(file, file.encoder.encode(batch));
  }

  private fileFor(partition: string): OpenFile {
    let file = this.open.get(partition);
    if (file === undefined) {
      const name = `subtask-${this.context.subtask}-attempt-${this.context.attempt}-${this.created.length}`;
      file = { name, partition, rows: 0, encoder: this.fileTable.format.encoder(this.fileTable.schema) };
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

  private async store({ name }: StagedFile, pieces: Iterable<Uint8Array>): Promise<void> {
    for (const piece of pieces) await appendFile(join(this.spec.staging, name), piece);
  }
}
