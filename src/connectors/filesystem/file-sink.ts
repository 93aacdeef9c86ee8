import { randomInt } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DataError, JobError, messageOf, SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import type { ConnectorTable, Overwrite, PlanningContext, TableSink } from "../connector.js";
import { extensionOf, NULL_PARTITION, PATH, requiredOption, resolvePath } from "./file-options.js";
import { type FileTable, fileTableOf } from "./file-table.js";
import type { SinkSpec, StagedFile } from "./file-writer.js";
import { isHidden } from "./list-files.js";
import { folderNamer } from "./partitions.js";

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
  const staging = join(root, `.staging-${id}`);
  const spec: SinkSpec = { table, staging };
  let published = false;
  return {
    connector: "filesystem",
    spec: spec as unknown as Json,
    // Only here is it made, so a writer that was given up for dead and wakes after the job has nowhere to write.
    async begin() {
      await mkdir(staging, { recursive: true }).catch((error: unknown) => {
        throw new DataError(`Cannot write table ${table.name}: ${messageOf(error)}`);
      });
    },
    commit(prepared) {
      const files = worthPublishing((prepared as StagedFile[][]).flat(), staging);
      const replaced = overwrite === null ? [] : replacedPartitions(table, overwrite, files);
      const nameOf = (index: number): string => `part-${id}-${String(index).padStart(5, "0")}.${extensionOf(table)}`;
      moveAll([
        ...replaced.flatMap((partition) => visibleEntries(join(root, partition))).map(setAside(staging)),
        ...files.map(({ name, partition }, index) => ({
          from: join(staging, name),
          to: join(root, partition, nameOf(index)),
        })),
      ]);
      published = true;
      return Promise.resolve();
    },
    async cleanUp() {
      await rm(staging, { recursive: true, force: true, maxRetries: 3 });
      if (!published) removeEmptyFolders(root, existing);
    },
  };
}

/** `existing` is the table's directory, or else the nearest one above it. */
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
  return { fileTable, root, existing };
}

interface Move {
  readonly from: string;
  readonly to: string;
}

function firstExisting(path: string): string {
  return existsSync(path) ? path : firstExisting(dirname(path));
}

function worthPublishing(files: readonly StagedFile[], staging: string): StagedFile[] {
  const filled = files.filter(({ rows }) => rows > 0);
  return filled.length > 0 ? filled : files.filter(({ name }) => statSync(join(staging, name)).size > 0);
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

function visibleEntries(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => !isHidden(name)).map((name) => join(folder, name));
}

/** Replaced files are only deleted with the staging directory, so they can be put back until then. */
function setAside(staging: string): (path: string, index: number) => Move {
  return (path, index) => ({ from: path, to: join(staging, `replaced-${index}`) });
}

/** Makes all of the moves or none. It is synchronous, so no other statement of this process sees it half done. */
function moveAll(moves: readonly Move[]): void {
  const done: Move[] = [];
  try {
    for (const move of moves) {
      mkdirSync(dirname(move.to), { recursive: true });
      renameSync(move.from, move.to);
      done.push(move);
    }
  } catch (error) {
    for (const { from, to } of done.reverse()) renameSync(to, from);
    throw new JobError(`Cannot publish the output, so the table is unchanged: ${messageOf(error)}`);
  }
}

function removeEmptyFolders(innermost: string, keep: string): void {
  try {
    for (let folder = innermost; folder !== keep; folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // It was never made, or something else has been put in it since.
  }
}
