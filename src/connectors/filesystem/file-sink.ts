import { randomInt } from "node:crypto";
import { existsSync, readdirSync, rmdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { DataError, JobError, messageOf, SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { removeLeftovers } from "../../common/leftovers.js";
import { makeFolder, syncFile, syncFolder } from "../../common/local-files.js";
import type { ConnectorTable, Overwrite, PlanningContext, TableSink } from "../connector.js";
import { extensionOf, NULL_PARTITION, PATH, requiredOption, resolvePath } from "./file-options.js";
import { type FileTable, fileTableOf } from "./file-table.js";
import type { SinkSpec, StagedFile } from "./file-writer.js";
import { isHidden } from "./list-files.js";
import { folderNamer } from "./partitions.js";
import { type Move, moveAll, removeStaging, settledNames, stagingFolder } from "./staging.js";

/** What the names of a stream's unpublished files start with. */
export const STAGED_PREFIX = ".staged-";

let lastWriteMs = 0;

export async function fileSink(
  table: ConnectorTable,
  context: PlanningContext,
  overwrite: Overwrite,
): Promise<TableSink> {
  const { root, existing } = await writableTable(table, context);
  // Names sort by statement, then by subtask, so reading the files in order gives the rows in order.
  lastWriteMs = Math.max(Date.now(), lastWriteMs + 1);
  const id = `${lastWriteMs}-${String(randomInt(1e9)).padStart(9, "0")}`;
  const staging = stagingFolder(root, id);
  const spec: SinkSpec = { table, staging };
  let published = false;
  return {
    connector: "filesystem",
    spec: spec as unknown as Json,
    // Only here is it made, so a writer that was given up for dead and wakes after the job has nowhere to write.
    async begin() {
      await makeFolder(staging).catch((error: unknown) => {
        throw new DataError(`Cannot write table ${table.name}: ${messageOf(error)}`);
      });
    },
    async commit(prepared) {
      const files = worthPublishing((prepared as StagedFile[][]).flat());
      for (const file of files) expectWhole(staging, file);
      // The old files may go only once the new ones would outlast a power cut.
      if (overwrite !== null) for (const { name } of files) await syncFile(join(staging, name));
      settledNames(root);
      const replaced = overwrite === null ? [] : replacedPartitions(table, overwrite, files);
      const nameOf = (index: number): string => `part-${id}-${String(index).padStart(5, "0")}.${extensionOf(table)}`;
      moveAll(staging, [
        ...replaced.flatMap((partition) => visibleEntries(root, partition)).map(setAside),
        ...files.map(({ name, partition }, index): Move => ({
          staged: name,
          visible: join(partition, nameOf(index)),
          direction: "in",
        })),
      ]);
      published = true;
      // The rows are published either way, so a failure here is not the statement's.
      for (const partition of replaced) await syncFolder(join(root, partition)).catch(() => undefined);
    },
    async cleanUp() {
      await removeStaging(staging);
      if (!published) removeEmptyFolders(root, existing);
    },
  };
}

/** `existing` is the table's directory, or else the nearest one above it. Clears away what killed writers left. */
export async function writableTable(
  table: ConnectorTable,
  context: PlanningContext,
): Promise<{ fileTable: FileTable; root: string; existing: string }> {
  const fileTable = await fileTableOf(table);
  if (fileTable.schema.fields.length === 0)
    throw new SqlError(`Table ${table.name} needs a column that is not a partition key.`);
  const root = resolvePath(requiredOption(table, PATH), context.directory);
  const existing = firstExisting(root);
  if (!statSync(existing).isDirectory()) {
    throw new SqlError(`Cannot write table ${table.name}: it needs a directory, but ${existing} is a file.`);
  }
  if (existing === root) {
    settledNames(root);
    await removeLeftovers(root, STAGED_PREFIX);
  }
  return { fileTable, root, existing };
}

function firstExisting(path: string): string {
  return existsSync(path) ? path : firstExisting(dirname(path));
}

function worthPublishing(files: readonly StagedFile[]): StagedFile[] {
  const filled = files.filter(({ rows }) => rows > 0);
  return filled.length > 0 ? filled : files.filter(({ bytes }) => bytes > 0);
}

function expectWhole(staging: string, { name, bytes }: StagedFile): void {
  const path = join(staging, name);
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === bytes) return;
  const fate = size === undefined ? "is gone" : `has ${size} bytes instead of ${bytes}`;
  throw new JobError(`Cannot publish the output, so the table is unchanged: ${path} ${fate}.`);
}

/** As in Flink: the partitions that receive rows, and one that the statement names in full even if it receives none. */
function replacedPartitions(table: ConnectorTable, fixed: NonNullable<Overwrite>, files: StagedFile[]): string[] {
  const { columns, partitionKeys, options } = table;
  if (!partitionKeys.every((key) => Object.hasOwn(fixed, key)))
    return [...new Set(files.map((file) => file.partition))];
  const folderOf = (key: string): string =>
    folderNamer(
      columns.find(({ name }) => name === key)!,
      NULL_PARTITION.read(options),
    )(fixed[key]);
  return [partitionKeys.map(folderOf).join("/")];
}

function visibleEntries(root: string, partition: string): string[] {
  const folder = join(root, partition);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => !isHidden(name)).map((name) => join(partition, name));
}

/** Replaced files are only deleted with the staging directory, so they can be put back until then. */
function setAside(visible: string, index: number): Move {
  return { staged: `replaced-${index}`, visible, direction: "out" };
}

function removeEmptyFolders(innermost: string, keep: string): void {
  try {
    for (let folder = innermost; folder !== keep; folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // It was never made, or something else has been put in it since.
  }
}
