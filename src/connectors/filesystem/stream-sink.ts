import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DataError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { ownerSuffix } from "../../common/leftovers.js";
import { makeFolder, syncFolder, unlessMissing } from "../../common/local-files.js";
import { checkpointing } from "../../options/runtime-options.js";
import type { ConnectorTable, PlanningContext } from "../connector.js";
import type { StreamSink, WriterId } from "../stream-connector.js";
import { STAGED_PREFIX, writableTable } from "./file-sink.js";

export interface StreamSinkSpec {
  readonly table: ConnectorTable;
  readonly root: string;
  /** Without checkpoints no later run owns the staged files, so they are named after this process and end with it. */
  readonly stagedSuffix: string;
}

/** Stored in checkpoints. The paths are whole, so the file still goes to its place after the script has been edited. */
export type PendingFile = { readonly staged: string; readonly published: string; readonly bytes: number };

export async function fileStreamSink(table: ConnectorTable, context: PlanningContext): Promise<StreamSink> {
  const { root, fileTable } = await writableTable(table, context);
  const hasCheckpoints = checkpointing.directory.read(context.settings) !== undefined;
  const spec: StreamSinkSpec = { table, root, stagedSuffix: hasCheckpoints ? "" : ownerSuffix() };
  return {
    connector: "filesystem",
    spec: spec as unknown as Json,
    accepts: fileTable.format.changelog ? "retract" : "insert-only",
    guarantee: "exactly-once",
    canCommitAtEnd: true,
    async commit(prepared) {
      const files = (prepared as PendingFile[][]).flat();
      for (const file of files) await publish(file);
      // The next checkpoint forgets these files, so their names must be safe by then.
      for (const folder of new Set(files.flatMap(foldersOf))) await syncFolder(folder);
    },
    async discard(writers) {
      if (writers.length === 0 || !existsSync(root)) return;
      const prefixes = writers.map(stagedPrefix);
      for (const name of await readdir(root)) {
        if (prefixes.some((prefix) => name.startsWith(prefix))) await rm(join(root, name), { force: true });
      }
    },
    close: () => Promise.resolve(),
  };
}

/** A job's name may be any text. */
export function jobTag(job: string): string {
  return createHash("sha256").update(job).digest("hex").slice(0, 16);
}

/** Staged files lie in the table's own directory, which makes publishing a rename within one file system. */
export function stagedPrefix({ job, attempt, subtask }: WriterId): string {
  return `${STAGED_PREFIX}${jobTag(job)}-attempt-${attempt}-subtask-${subtask}-`;
}

async function publish({ staged, published, bytes }: PendingFile): Promise<void> {
  const size = await sizeOf(staged);
  if (size === bytes) {
    await makeFolder(dirname(published));
    return rename(staged, published);
  }
  if (size === undefined && (await sizeOf(published)) !== undefined) return;
  const fate = size === undefined ? "is gone" : `has ${size} bytes instead of ${bytes}`;
  throw new DataError(
    `Output is lost: ${staged} ${fate}, and ${published}, which it was to become, does not exist. ` +
      "If either was moved, put it back. Otherwise start over with --fresh.",
  );
}

/** Only a file that is certainly absent counts as such. Other failures are worth another try. */
async function sizeOf(path: string): Promise<number | undefined> {
  return (await unlessMissing(stat(path)))?.size;
}

/** From the file's partition up to the table's directory. */
function foldersOf({ staged, published }: PendingFile): string[] {
  const folders = [dirname(published)];
  while (folders[0].length > dirname(staged).length) folders.unshift(dirname(folders[0]));
  return folders;
}
